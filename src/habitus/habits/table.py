"""A habit that is a table, kept up to date by prioritized sweeping."""

import numpy as np

from habitus.control.exploration import greedy, normalise
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown, ignore
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.planning.learner import SweepingLearner


class TableHabit(Part):
    """It tries each action of a known state once.

    Where no reward has reached, its values are all alike, and it does what the plan over options
    last `advised` there.
    """

    saved = growing = ("advised",)

    def __init__(self, learner: SweepingLearner) -> None:
        self.learner, self.memory_size, self.exact = learner, 0, True
        self.policy, self.following = np.zeros(len(learner.mask)), False
        self.advised = np.zeros(1, np.int16)

    def owns(self) -> Sections:
        return {self.learner: ""}

    def rows_used(self, name: str) -> int:
        return self.learner.values.rows_used("cells")

    def reserve(self, steps: int) -> None:
        self.advised = grown(self.advised, self.rows_used("advised") + steps)

    def restored(self) -> None:
        require_within("an advised action", self.advised, 0, len(self.policy))

    @kernel
    def start(self, reading: Array) -> None:
        self.learner.begin(reading, 0)

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool) -> bool:
        learner, sweeper, state = self.learner, self.learner.sweeper, self.learner.state()
        vanished = sweeper.model.vanishes(state * len(self.policy) + learner.action, reward)
        if vanished:
            sweeper.forget_rewards()
        if not terminated:
            learner.begin(reading, 0)
        learner.record(state, reward, 0.0 if terminated else learner.gamma)
        return vanished

    @kernel
    def plan(self, reward: float, terminated: bool, truncated: bool) -> None:
        self.learner.sweeper.sweep(self.learner.sweeper.sweeps)

    trust = ignore  # Its values are exact.

    @kernel
    def think(self, look_aheads: int) -> None:
        self.learner.sweeper.sweep(look_aheads)

    @kernel
    def follow(self, advice: Array, for_reward: bool) -> None:
        for action in range(len(advice)):
            self.policy[action] = advice[action]
        self.following = True
        if for_reward:
            self.advised[self.learner.state()] = greedy(advice)

    @kernel
    def choose(self) -> int:
        learner, policy = self.learner, self.policy
        visits = learner.sweeper.model.visits[learner.state() * len(policy) :]
        if not self.following:
            for action in range(len(policy)):
                policy[action] = learner.mask[action] and not visits[action]
        self.following = False
        return learner.draw_from(policy) if normalise(policy) else learner.choose()

    @kernel
    def commit(self, action: int, probability: float, least: Array) -> None:
        self.following = False
        self.learner.commit(action, probability)

    @kernel
    def probability(self) -> float:
        return self.learner.probability

    @kernel
    def value(self) -> float:
        return self.learner.sweeper.best(self.learner.state())

    @kernel
    def knows(self, reading: Array) -> bool:
        return self.learner.knows(reading)

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        learner = self.learner
        action = learner.peek(reading, 0, True, random)
        advised = self.advised[learner.values.features.rows[learner.spare]]
        return int(np.int64(advised)) if learner.q[advised] == learner.q[action] else action
