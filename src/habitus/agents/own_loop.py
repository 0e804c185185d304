"""The user's own loop: what `learn` does between chunks of steps, a call at a time."""

import time

from numpy.typing import ArrayLike

from habitus.agents.assembly import Assembly
from habitus.features.reader import Observation

_ROOM = 256  # Calls for which tables grow at once.


class OwnLoop:
    def __init__(self, agent: Assembly) -> None:
        self.agent, self.episode, self.room = agent, agent.new_episode(), 0

    def start(self, observation: Observation, mask: ArrayLike | None) -> int:
        self._make_room()
        action = self.episode.begin(observation, mask)
        self.agent.env_is_seeded = False  # Its environment's episode is lost.
        self.episode.hold(self.agent.watchers)
        return action

    def step(
        self,
        observation: Observation,
        mask: ArrayLike | None,
        reward: float,
        terminated: bool,
        truncated: bool,
    ) -> int | None:
        agent, began = self.agent, time.perf_counter()
        self._make_room()
        is_due = agent.steps_to_review() == 1 or not self.room
        action = self.episode.advance(
            observation, mask, reward, terminated, truncated, agent.watchers
        )
        if action is not None:
            self.episode.hold(agent.watchers)
        if is_due:
            agent.review()
        agent.seconds += time.perf_counter() - began
        return action

    def _make_room(self) -> None:
        if not self.room:
            self.agent.make_room(_ROOM)
            self.room = _ROOM
        self.room -= 1
