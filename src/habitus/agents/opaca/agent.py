"""The off-policy actor-critic-advantage agent."""

from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from pydantic import Field

from habitus.agents.agent import Agent, AgentSettings, View
from habitus.agents.drivers import Transition
from habitus.agents.task import checked_reward
from habitus.agents.wiring import Wiring
from habitus.control.chooser import NO_ACTION
from habitus.control.settings import ActorCriticSettings
from habitus.core.errors import InputError
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.basis import Basis, squared_length
from habitus.features.states import UNSEEN
from habitus.habits.actor import FlatPolicy
from habitus.habits.predictive import PredictiveState
from habitus.planning.settings import PredictionSettings

_ROOM = 256  # Watched steps for which tables grow at once.


class OpacaSettings(ActorCriticSettings, AgentSettings):
    features: View = Field(None, description="What the agent sees; by default everything")


class Estimates(NamedTuple):
    """V(s), and A(s, ·) and π(s, ·) with an entry an action."""

    value: float
    advantages: Array
    policy: Array


class Opaca(Agent):
    """A softmax actor with a linear critic and advantages, which learns from any behaviour."""

    name = "opaca"
    views: ClassVar[tuple[str, ...]] = ("features",)
    Settings: ClassVar[Any] = OpacaSettings
    tunable: ClassVar[dict[str, Any]] = {
        "step_size": (0.01, 0.5),
        "actor_step": (0.02, 5.0),
        "epsilon": (0.002, 0.3),
        "gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
    }
    _watched: tuple[int, bytes] | None = None
    _least_probability = 1.0

    @property
    def policy(self) -> FlatPolicy:
        """All that produces behaviour."""
        return self.machine

    @property
    def size(self) -> int:
        learner = self.policy.learner
        return self.policy.basis.size() * (len(learner.policy) + len(learner.gradient))

    def build(self, wiring: Wiring, random: Random) -> Any:
        return self.build_policy(wiring, random, np.zeros((0, 2), np.int64), PredictionSettings())

    def build_policy(
        self, wiring: Wiring, random: Random, picks: Array, predictions: PredictionSettings
    ) -> FlatPolicy:
        """A flat policy whose state includes a prediction for each (option, signal) of `picks`."""
        settings, view = self.settings, wiring.view("features", self.settings.features)
        fed_back = wiring.derive("memory", len(picks) and len(picks) + len(wiring.actions))
        basis = Basis(wiring.columns, view, settings.approximator, fed_back)
        state = PredictiveState(picks, fed_back, basis, predictions)
        return FlatPolicy(basis, state, wiring.mask, settings, random)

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
        if before != self._place():
            interaction.begin()
        self._least_probability = min(self._least_probability, float(step.probability))
        least = np.full(len(self.wiring.actions), self._least_probability)
        self.policy.commit(action, float(step.probability), least)
        reading[:], mask[:] = after, allowed_after
        going_on = interaction.advance(reward, bool(step.terminated), bool(step.truncated)) >= 0
        self._watched = self._place() if going_on else (self.steps, b"")
        interaction.action = NO_ACTION  # The agent's own episode cannot go on from here.

    @locked
    def estimates(self, observation: Any, state: Any = None) -> Estimates:
        """What the critic, the advantages and the actor say. `state` is as in `predict`."""
        learner = self.policy.learner
        learner.look(self.features_of(observation, state), self.wiring.mask)
        return Estimates(learner.value, learner.advantages.copy(), learner.policy.copy())

    @locked
    def set_policy(self, observation: Any, probabilities: Any) -> Self:
        """Set the actor in one state. With `actor_step=0`, the agent then evaluates that policy."""
        wanted, learner = np.asarray(probabilities, float), self.policy.learner
        if wanted.shape != learner.policy.shape or not (
            wanted.min() >= 0 and abs(wanted.sum() - 1) < 1e-5
        ):
            raise InputError(f"Give {len(learner.policy)} probabilities that sum to 1.")
        x = self.features_of(observation, None)
        if self.policy.basis.tabular and x[0, 0] == UNSEEN:
            self.meet(observation)
            x = self.features_of(observation, None)
        logits = np.zeros(len(wanted))
        learner.actor.read(x, logits)
        change = np.log(np.maximum(wanted, 1e-15)) - logits
        learner.actor.add_outer(x, change, 1 / max(squared_length(x), 1e-9))
        return self

    def features_of(self, observation: Any, state: Any) -> Array:
        """x for an observation, without learning. The next call overwrites it."""
        policy = self.policy
        memory = np.zeros(policy.memory_size) if state is None else np.array(state, float)
        if memory.shape != (policy.memory_size,) or not np.isfinite(memory).all():
            raise InputError("state must be None or what predict returned for one observation.")
        self.reader.read(observation, None, False)
        policy.update_state(self.reader.percept.reading, memory, policy.x_spare, False)
        return policy.x_spare

    @locked
    def meet(self, observation: Any) -> None:
        """See `observation` as the start of an episode that goes no further."""
        self.make_room(1)
        self.reader.read(observation, None, True)
        self.interaction.begin()
        self.interaction.action, self._watched = NO_ACTION, None

    def make_room(self, steps: int) -> None:
        for reserve in self._growers:
            reserve(2 * steps)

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
