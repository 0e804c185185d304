"""Learning from the steps of another policy."""

from numbers import Real
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from habitus.agents.agent import Agent, AgentSettings
from habitus.agents.drivers import Machine, Transition
from habitus.agents.task import checked_reward
from habitus.control.chooser import NO_ACTION
from habitus.core.errors import InputError
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.features.reader import Observation
from habitus.planning.state import State

_ROOM = 256  # Watched steps for which tables grow at once.


class OffPolicyMachine(Machine, Protocol):
    state: State

    def commit(self, action: int, probability: float, least: Array) -> None:
        """Note an action that another policy chose. `least` bounds every action's probability."""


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
