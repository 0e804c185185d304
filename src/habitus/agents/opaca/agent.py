"""The off-policy actor-critic-advantage agent."""

from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from habitus.agents.agent import DEFAULT, AgentSettings, View, ViewArgument
from habitus.agents.environments import EnvArgument
from habitus.agents.experience.playback import OffPolicyMachine
from habitus.agents.watching import OffPolicyAgent
from habitus.agents.wiring import Wiring
from habitus.control.settings import ActorCriticSettings
from habitus.core.errors import InputError
from habitus.core.locks import locked
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.basis import Basis, squared_length
from habitus.features.reader import Observation
from habitus.features.states import UNSEEN
from habitus.habits.actor import FlatPolicy
from habitus.planning.predictive import NoPredictions, PredictiveState
from habitus.planning.settings import PredictionSettings
from habitus.planning.state import State


class OpacaSettings(ActorCriticSettings, AgentSettings):
    features: View = Field(None, description="What the agent sees; by default everything")


class Estimates(NamedTuple):
    """V(s), and A(s, ·) and π(s, ·) with an entry an action."""

    value: float
    advantages: Array
    policy: Array


_S = TypeVar("_S", bound=OpacaSettings)
_M = TypeVar("_M", bound=OffPolicyMachine)


class ActorAgent(OffPolicyAgent[_S, _M]):
    """The verbs of an agent whose habit is OPACA's actor."""

    @property
    def policy(self) -> FlatPolicy:
        """All that produces behaviour."""
        raise NotImplementedError

    @locked
    def estimates(self, observation: Observation, state: ArrayLike | None = None) -> Estimates:
        """What the critic, the advantages and the actor say. `state` is as in `predict`."""
        learner = self.policy.learner
        learner.look(self.features_of(observation, state), self.wiring.mask)
        return Estimates(learner.value, learner.advantages.copy(), learner.policy.copy())

    @locked
    def set_policy(self, observation: Observation, probabilities: ArrayLike) -> Self:
        """Set the actor in one state. With `actor_step=0`, the agent then evaluates that policy."""
        wanted, learner = np.asarray(probabilities, float), self.policy.learner
        if wanted.shape != learner.policy.shape or not (
            wanted.min() >= 0 and abs(wanted.sum() - 1) < 1e-5
        ):
            raise InputError(f"Give {len(learner.policy)} probabilities that sum to 1.")
        x = self.features_of(observation, None)
        if self.policy.state.basis.tabular and x[0, 0] == UNSEEN:
            self.meet(observation)
            x = self.features_of(observation, None)
        logits = np.zeros(len(wanted))
        learner.actor.read(x, logits)
        change = np.log(np.maximum(wanted, 1e-15)) - logits
        learner.actor.add_outer(x, change, 1 / max(squared_length(x), 1e-9))
        return self


class Opaca(ActorAgent[OpacaSettings, FlatPolicy]):
    """A softmax actor with a linear critic and advantages, which learns from any behaviour."""

    name = "opaca"
    views: ClassVar[tuple[str, ...]] = ("features",)
    Settings: ClassVar[type[OpacaSettings]] = OpacaSettings
    tunable: ClassVar[dict[str, Any]] = {
        "step_size": (0.01, 0.5),
        "actor_step": (0.02, 5.0),
        "epsilon": (0.002, 0.3),
        "gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        features: ViewArgument = DEFAULT,
        gamma: float = DEFAULT,
        step_size: float = DEFAULT,
        epsilon: float = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            features: What the agent sees: fields of the observation, or a function of it.
            gamma: The discount for each step.
            step_size: Of the critic and the advantages.
            epsilon: The chance of a uniform choice in place of the actor's.
            settings: Any others of those that `help(Opaca)` lists.
        """
        settings.update(features=features, gamma=gamma, step_size=step_size, epsilon=epsilon)
        super().__init__(env, seed=seed, **settings)

    @property
    def policy(self) -> FlatPolicy:
        return self.machine

    @property
    def size(self) -> int:
        return self.policy.size()

    def build(self, wiring: Wiring, random: Random) -> FlatPolicy:
        none = np.zeros((0, 2), np.int64)
        return build_policy(self.settings, wiring, random, none, PredictionSettings())


def build_policy(
    settings: OpacaSettings,
    wiring: Wiring,
    random: Random,
    picks: Array,
    predictions: PredictionSettings,
) -> FlatPolicy:
    """A flat policy whose state includes a prediction for each (option, signal) of `picks`."""
    view = wiring.view("features", settings.features)
    fed_back = wiring.derive("memory", len(picks) and len(picks) + len(wiring.actions))
    basis = Basis(wiring.columns, view, settings.approximator, fed_back)
    predictive = (
        PredictiveState(picks, fed_back, basis, predictions) if len(picks) else NoPredictions()
    )
    return FlatPolicy(State(basis, predictive, wiring.mask), settings, random)
