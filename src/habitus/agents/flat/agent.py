"""Flat learners: the baselines that a hierarchy has to beat."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from habitus.agents.agent import DEFAULT, Agent, AgentSettings, View, ViewArgument
from habitus.agents.environments import EnvArgument
from habitus.agents.wiring import Wiring
from habitus.control.build import make_learner
from habitus.control.control import Control
from habitus.control.settings import LearnerSettings
from habitus.core.errors import InputError
from habitus.core.random import Random
from habitus.features.choice import suitable_approximator
from habitus.planning.learner import make_planner


class FlatSettings(LearnerSettings, AgentSettings):
    features: View = Field(None, description="What the agent sees; by default everything")


class Flat(Agent[FlatSettings, Control]):
    """Q(λ), SARSA(λ) or Advantage learning over a table, tiles or networks."""

    name, views = "flat", ("features",)
    Settings: ClassVar[type[FlatSettings]] = FlatSettings
    tunable: ClassVar[dict[str, Any]] = {
        "step_size": (0.003, 1.0),
        "lam": (0.0, 0.95),
        "epsilon": (0.002, 0.3),
        "k": (0.1, 1.0),
        "gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
        "initial_value": [0.0, 0.1, 1.0],
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        features: ViewArgument = DEFAULT,
        approximator: Literal["auto", "table", "linear", "network"] = DEFAULT,
        gamma: float = DEFAULT,
        lam: float | None = DEFAULT,
        step_size: float | None = DEFAULT,
        epsilon: float | None = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            features: What the agent sees: fields of the observation, or a function of it.
            approximator: What holds the values; "auto" chooses one to suit the features.
            gamma: The discount γ for each step.
            lam: The trace decay λ. Like the next two, by default it suits the approximator.
            step_size: The share of an error that one update corrects.
            epsilon: The chance of a uniform choice.
            settings: Any others of those that `help(Flat)` lists.
        """
        settings.update(features=features, approximator=approximator, gamma=gamma, lam=lam)
        super().__init__(env, seed=seed, step_size=step_size, epsilon=epsilon, **settings)

    def build(self, wiring: Wiring, random: Random) -> Control:
        view = wiring.view("features", self.settings.features)
        return Control(make_learner(wiring.columns, view, wiring.mask, self.settings, random))


class FlatSweepingSettings(FlatSettings):
    approximator: Literal["auto", "table"] = Field("auto", description="`table` accepts reals too")
    rule: Literal["q"] = Field("q", description="Sweeping always backs up the best action")
    reward_scale: float = Field(1.0, ge=0, description="Multiplies rewards before learning")
    sweeps: int = Field(10, ge=1, le=10**6, description="States backed up after each step")
    forgetting: float = Field(0.0, ge=0, le=1, description="Least weight of a new outcome")


class FlatSweeping(Flat):
    """A table kept up to date by prioritized sweeping over a learned model."""

    name, Settings = "flat-sweeping", FlatSweepingSettings
    settings: FlatSweepingSettings
    tunable: ClassVar[dict[str, Any]] = {
        "sweeps": (1, 100),
        **{name: Flat.tunable[name] for name in ("epsilon", "gamma", "initial_value")},
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        features: ViewArgument = DEFAULT,
        gamma: float = DEFAULT,
        sweeps: int = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            features: The state: fields of the observation, or a function from it to integers.
            gamma: The discount γ for each step.
            sweeps: How many states are backed up after each step.
            settings: Any others of those that `help(FlatSweeping)` lists.
        """
        super().__init__(env, seed=seed, features=features, gamma=gamma, sweeps=sweeps, **settings)

    def build(self, wiring: Wiring, random: Random) -> Control:
        settings, view = self.settings, wiring.view("features", self.settings.features)
        if (
            settings.approximator == "auto"
            and suitable_approximator(wiring.columns, view) != "table"
        ):
            raise InputError(
                "Sweeping needs states that repeat, and this observation has real numbers. "
                "Pass a `features` function that returns integers, or use the agent 'flat'."
            )
        return Control(
            make_planner(view, wiring.mask, settings, random, settings.sweeps, settings.forgetting)
        )
