"""HABS as published: Hierarchical Assignment of Behaviours by Self-organizing."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from habitus.agents.agent import DEFAULT, ViewArgument
from habitus.agents.environments import EnvArgument
from habitus.agents.hierarchical import Hierarchical, HierarchySettings
from habitus.agents.wiring import Wiring
from habitus.control.build import make_learner
from habitus.control.control import Control
from habitus.control.settings import LearnerSettings
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.options.skills.abstraction import Abstraction
from habitus.options.skills.clusters import Clusters
from habitus.options.skills.layer import SkillLayer
from habitus.options.skills.settings import SkillSettings

_OPTIMISM = 0.3


class Habs2007Settings(HierarchySettings):
    shorthands: ClassVar[dict[str, tuple[str, ...]]] = {"gamma": ("high.gamma",)}

    greedy_evaluation: bool = Field(
        False, description="Greedy skills can repeat a failure for ever"
    )
    high: LearnerSettings = LearnerSettings(
        approximator="table",
        gamma=0.95,
        step_size=0.2,
        lam=0,
        epsilon=0,
        temperature=0.05,
        relative_temperature=True,
        initial_value=_OPTIMISM,
    )
    skills: SkillSettings = SkillSettings(
        gamma=0.95, step_size=0.05, k=0.2, lam=0, epsilon=0, temperature=0.1
    )


def _scale_free(high: LearnerSettings) -> LearnerSettings:
    """The default optimism is a share of the largest reward. A user's own is in reward units."""
    own = high.initial_value != _OPTIMISM or (high.temperature and not high.relative_temperature)
    if own or high.reward_scale is not None:
        return high
    return high.model_copy(update={"reward_scale": "auto"})


class Habs2007(Hierarchical[Habs2007Settings, SkillLayer]):
    """A high-level policy over subpolicies that start uncommitted and organise themselves."""

    name = "habs-2007"
    Settings = Habs2007Settings
    tunable: ClassVar[dict[str, Any]] = {
        "skills.count": (4, 16),
        "skills.timeout": (5, 80),
        "skills.step_size": (0.005, 0.5),
        "skills.mismatch_reward": (-0.5, 0.0),
        "skills.temperature": (0.02, 0.3),
        "high.step_size": (0.01, 1.0),
        "high.temperature": (0.01, 0.3),
        "high.initial_value": (0.0, 1.0),
    }

    def __init__(
        self,
        env: EnvArgument,
        *,
        seed: int = 0,
        abstraction: ViewArgument = DEFAULT,
        gamma: float = DEFAULT,
        high: Mapping[str, object] = DEFAULT,
        skills: Mapping[str, object] = DEFAULT,
        **settings: Any,
    ) -> None:
        """An untrained agent. What is left out comes from the world's preset or the defaults.

        Args:
            env: A Gymnasium environment or its id, a vector of them, a built-in world or `Spaces`.
            seed: Decides every random choice in training.
            abstraction: A skill ends when this changes: fields of the observation, or a function
                of it. Only a built-in world has a default.
            gamma: The task's discount for each choice of a skill, unless `high` gives its own.
            high: Settings of the high level, such as `{"step_size": 0.1}`.
            skills: Settings of the skills, such as `{"count": 8}`.
            settings: Any others of those that `help(Habs2007)` lists.
        """
        settings.update(abstraction=abstraction, gamma=gamma, high=high, skills=skills)
        super().__init__(env, seed=seed, **settings)

    @property
    def layer(self) -> SkillLayer:
        return self.machine

    def build(self, wiring: Wiring, random: Random) -> SkillLayer:
        settings = self.settings
        if not (settings.abstraction or "abstraction" in wiring.functions):
            raise InputError(
                f"{self.name} needs an abstraction: a function from an observation to the few "
                "numbers that matter. Pass abstraction=... or --abstraction module:function."
            )
        state = wiring.view("abstraction", settings.abstraction)
        every_skill = np.ones(settings.skills.count, np.bool_)
        high_view = wiring.view("high_level", settings.high_level, state)
        high = make_learner(
            wiring.columns, high_view, every_skill, _scale_free(settings.high), random
        )

        skill_view = wiring.view("skill_features", settings.skill_features)
        abstraction = self.make_abstraction(wiring, state, skill_view)
        skills = make_learner(
            wiring.columns,
            skill_view,
            wiring.mask,
            settings.skills,
            random,
            settings.skills.count,
            abstraction.moved,
        )
        shape = settings.skills.count, len(abstraction.behaviour)
        centres = np.random.default_rng([self.seed, 1]).normal(
            0, settings.skills.cluster_spread, shape
        )
        clusters = Clusters(centres, len(centres), settings.skills.cluster_rate)
        return SkillLayer(Control(high), skills, abstraction, clusters, settings.skills)

    def make_abstraction(self, wiring: Wiring, state: Array, skill_view: Array) -> Abstraction:
        """Skills that see the whole observation also see how far its real numbers have moved."""
        by_default = skill_view is wiring.observation
        tracked = skill_view[by_default & (wiring.columns.kinds[skill_view] == "real")]
        measure = wiring.view("behaviour", self.settings.behaviour, state)
        return Abstraction(state, measure, tracked, wiring.derive("moved", len(tracked)))
