"""The experience engine: options, models and planning behind one flat policy."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np

from habitus.agents.agent import DEFAULT, ViewArgument
from habitus.agents.engine.build import ActorBuilder
from habitus.agents.engine.settings import ActorSettings, EngineSettings
from habitus.agents.environments import EnvArgument
from habitus.agents.opaca.agent import ActorAgent, Opaca, OpacaSettings, build_policy
from habitus.agents.unified.agent import UnifiedAgent
from habitus.agents.unified.assembly import OptionsArgument
from habitus.agents.unified.build import Builder
from habitus.agents.unified.settings import UnifiedSettings
from habitus.agents.unified.step import Step
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.locks import locked
from habitus.core.random import Random
from habitus.core.settings import dotted
from habitus.core.snapshot import restore, snapshot
from habitus.habits.actor import ActorHabit, FlatPolicy

_WITH_SKILLS = {"skills.most": UnifiedSettings.parse().skills.most, "options": 0}
_WITH_NETWORK = _WITH_SKILLS | {"exploring_share": UnifiedSettings.parse().exploring_share}


class Engine(UnifiedAgent[EngineSettings], ActorAgent[EngineSettings, Step]):
    """On every step it learns about every option and plans, but acts from its habit alone."""

    name, Settings = "engine", EngineSettings
    tunable: ClassVar[dict[str, Any]] = {
        **Opaca.tunable,
        "planning.budget": (1.0, 100.0),
        "planning.optimism": [0.0, 0.01, 1.0],
        "models.step_size": (0.02, 0.5),
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        abstraction: ViewArgument = DEFAULT,
        features: ViewArgument = DEFAULT,
        options: OptionsArgument = DEFAULT,
        gamma: float = DEFAULT,
        approximator: Literal["auto", "table", "linear", "raw", "network"] = DEFAULT,
        planning: Mapping[str, object] = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            abstraction: Fields of the observation, or a function of it, whose changes the engine
                organises into skills. With `None` it looks for one. Left out, it plans with
                landmarks in the skills' place.
            features: What the habit sees, given in the same way.
            options: Options to plan with. They replace the skills, unless you give an abstraction
                or a network.
            gamma: The task's discount for each step.
            approximator: The habit is OPACA's actor on a "table" or on "linear" features, or is a
                "network".
            planning: Settings of Dyna, such as `{"budget": 100}`.
            settings: Any others of those that `help(Engine)` lists.
        """
        settings.update(abstraction=abstraction, features=features, options=options, gamma=gamma)
        if "network" in (approximator, dotted(settings).get("habit.approximator")):
            settings = _WITH_NETWORK | {key: x for key, x in settings.items() if x is not DEFAULT}
        super().__init__(env, seed=seed, approximator=approximator, planning=planning, **settings)

    def adapt_preset(self, preset: dict[str, Any], overridden: set[str]) -> dict[str, Any]:
        """Unless both are asked for, skills and other options exclude each other."""
        preset = super().adapt_preset(preset, overridden)
        if "abstraction" in overridden:
            return preset | _WITH_SKILLS
        return preset | {"skills.most": 0} if "options" in overridden else preset

    def builder(self, wiring: Wiring, random: Random) -> Builder:
        settings = self.settings
        if settings.approximator != "network" and settings.habit.approximator == "auto":
            return ActorBuilder(settings, wiring, self.functions, random)
        if settings.predictive_state:
            raise InputError("predictive_state needs OPACA's actor as the habit, not a network.")
        if settings.approximator == "network":
            habit = settings.habit.model_copy(update={"approximator": "network"})
            settings = settings.model_copy(update={"habit": habit})
        return Builder(settings, wiring, self.functions, random)

    @property
    def has_actor(self) -> bool:
        return isinstance(self.machine.habit, ActorHabit)

    @property
    def policy(self) -> FlatPolicy:
        if not isinstance(self.machine.habit, ActorHabit):
            raise InputError("This needs OPACA's actor, and this engine has another habit.")
        return self.machine.habit.policy

    @property
    def size(self) -> int:
        return super().size + (self.policy.size() if self.has_actor else 0)

    @locked
    def habit(self) -> "Actor | Self":
        """A copy of the flat policy and its state: no options, no planner, no other models.

        OPACA's actor comes as an `Opaca`, and a network or table as an engine without options.
        """
        if not self.has_actor:
            return self.without_options()
        kept = {name: getattr(self.settings, name) for name in OpacaSettings.model_fields}
        kept |= {
            "step_size": self.policy.learner.step_size,
            "predictions": self.settings.predictions,
        }
        settings = ActorSettings(**kept, held=len(self.settings.predictive_state))
        actor = self.bare(Actor, settings)
        restore(actor.machine, snapshot(self.policy))
        return actor


class Actor(Opaca):
    """What `Engine.habit` returns. If it learns on, the predictions in its state stay fixed."""

    name, Settings = "habit", ActorSettings
    settings: ActorSettings

    def build(self, wiring: Wiring, random: Random) -> FlatPolicy:
        picks = np.zeros((self.settings.held, 2), np.int64)  # Only learning them reads these.
        return build_policy(self.settings, wiring, random, picks, self.settings.predictions)
