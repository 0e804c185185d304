"""Flat learners: the baselines that a hierarchy has to beat."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from habitus.agents.agent import Agent, AgentSettings, View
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


class Flat(Agent):
    """Q(λ), SARSA(λ) or Advantage learning over a table, tiles or networks."""

    name, views = "flat", ("features",)
    Settings: ClassVar[Any] = FlatSettings

    tunable: ClassVar[dict[str, Any]] = {
        "step_size": (0.003, 1.0),
        "lam": (0.0, 0.95),
        "epsilon": (0.002, 0.3),
        "k": (0.1, 1.0),
        "gamma": [0.9, 0.95, 0.98, 0.99, 0.997],
        "initial_value": [0.0, 0.1, 1.0],
    }

    def build(self, wiring: Wiring, random: Random) -> Any:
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
    tunable: ClassVar[dict[str, Any]] = {
        "sweeps": (1, 100),
        **{name: Flat.tunable[name] for name in ("epsilon", "gamma", "initial_value")},
    }

    def build(self, wiring: Wiring, random: Random) -> Any:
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
