"""Learning from the steps of another policy."""

import time
from numbers import Real
from typing import Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.agent import Agent, AgentSettings
from habitus.agents.drivers import Transition
from habitus.agents.experience.log import Log, Steps
from habitus.agents.experience.playback import OffPolicyMachine, Playback
from habitus.agents.experience.sources import Data
from habitus.agents.progress import progress_bar as show_progress
from habitus.agents.task import checked_reward
from habitus.control.chooser import NO_ACTION
from habitus.core.errors import InputError, whole_number
from habitus.core.interrupts import deferred_interrupt
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.features.reader import Observation

_ROOM = 256  # Watched steps for which tables grow at once.
_CHUNK = 512  # Logged steps between which tables grow, and Ctrl-C is heard.

_S = TypeVar("_S", bound=AgentSettings)
_M = TypeVar("_M", bound=OffPolicyMachine)


class OffPolicyAgent(Agent[_S, _M]):
    _watched: tuple[int, bytes] | None = None
    _least_probability = 1.0

    @locked
    def watch(self, step: Transition) -> None:
        """Learn from a step that another policy took. It can be another agent's watcher."""
        action, interaction = self._checked_action(step), self.interaction
        reward, ended = checked_reward(step.reward), bool(step.terminated or step.truncated)
        reading, mask = self.reader.percept.reading, self.wiring.mask
        before, self._watched = self._watched, None
        if before is None or before[0] != self.steps or not self.steps % _ROOM:
            self.make_room(_ROOM)
        # Reading the later one first refuses it before anything has changed.
        self.reader.read(step.next_observation, step.next_mask, True, ended)
        self.examples.note(step.next_observation, self.steps)
        after, allowed_after = reading.copy(), mask.copy()
        self.reader.read(step.observation, step.mask, True)
        if before != self._place() or interaction.action != NO_ACTION:
            interaction.begin()
        self._least_probability = min(self._least_probability, float(step.probability))
        least = np.full(len(self.wiring.actions), self._least_probability)
        self.machine.commit(action, float(step.probability), least)
        reading[:], mask[:] = after, allowed_after
        going_on = interaction.advance(reward, bool(step.terminated), bool(step.truncated)) >= 0
        self._watched = self._place() if going_on else (self.steps, b"")
        interaction.action = NO_ACTION  # The agent's own episode cannot go on from here.
        self.review()

    def learn_from(self, data: Data, passes: int = 1, progress_bar: bool = False) -> Self:
        """Learn from logged steps, which count in `steps`, and return the agent.

        Args:
            data: A Minari dataset or its id, or a mapping of arrays or its .npz file with the keys
                observations, actions, rewards, next_observations, terminals and timeouts.
            passes: How many times to go through it.
            progress_bar: Whether to show one, on standard error.
        """
        passes, log = whole_number("passes", passes, 1), Log(data, self.wiring)
        with self._lock:
            playback = Playback(self.interaction, self.machine)
        goal = self.steps + passes * log.length
        with self._learning, show_progress(self, goal, progress_bar) as report:
            for steps in (steps for _ in range(passes) for steps in log):
                done = 0
                while done < len(steps.actions):
                    done += self._play_chunk(playback, steps, done)
                    report()
            self.after_log()
        return self

    def after_log(self) -> None:
        """A chance to plan with all of it."""

    @locked
    def _play_chunk(self, playback: Playback, steps: Steps, first: int) -> int:
        count = min(len(steps.actions) - first, _CHUNK, self.steps_to_review())
        began = time.perf_counter()
        with deferred_interrupt():
            self.make_room(count)
            self.env_is_seeded = False  # Its environment's episodes are lost.
            playback.play(self, steps, slice(first, first + count))
            self.seconds += time.perf_counter() - began
            self.review()
        return count

    @locked
    def meet(self, observation: Observation) -> None:
        """See `observation` as the start of an episode that goes no further."""
        self.make_room(1)
        self.reader.read(observation, None, True)
        self.interaction.begin()
        self.interaction.action, self._watched = NO_ACTION, None

    def features_of(self, observation: Observation, state: ArrayLike | None) -> Array:
        """x for an observation, without learning. The next call overwrites it."""
        present = self.machine.state
        memory = np.zeros(len(present.predictive.memory))
        if state is not None and len(memory):
            given = np.array(state, float)
            if given.shape != (self.machine.memory_size,) or not np.isfinite(given).all():
                raise InputError("state must be None or what predict returned for one observation.")
            memory[:] = given[-len(memory) :]
        self.reader.read(observation, None, False)
        present.encode(self.reader.percept.reading, memory, present.x_spare, False)
        return present.x_spare

    def _place(self) -> tuple[int, bytes]:
        given = self.reader.percept.reading[: self.wiring.given]
        return self.steps, given.tobytes() + self.wiring.mask.tobytes()

    def _checked_action(self, step: Transition) -> int:
        actions = self.wiring.actions
        if not (isinstance(step.action, int | np.integer) and int(step.action) in actions):
            raise InputError(f"The actions are {actions[0]} to {actions[-1]}, not {step.action!r}.")
        if not (isinstance(step.probability, Real) and 0 < step.probability <= 1):
            raise InputError(
                f"The behaviour's probability of the action it took is {step.probability!r}. "
                "It must be above 0 and at most 1."
            )
        return int(step.action) - actions.start
