"""The settings of the default agent."""

from typing import Literal

from pydantic import Field, field_validator

from habitus.agents.agent import View
from habitus.agents.hierarchical import HierarchySettings
from habitus.control.settings import Dormancy, Recency, ReplayRate, ReplaySettings, Share, StepSize
from habitus.core.settings import Settings
from habitus.options.skills.behaviours import BEHAVIOURS
from habitus.options.skills.settings import GrowingSkillSettings

_BY_OBSERVATION = "As for skills. The default [suits the observation](habs.md#the-habit)"


class HighSettings(Settings):
    gamma: float = Field(
        default=0.99, gt=0, lt=1, description="Discount for each of the task's steps"
    )
    sweeps: int = Field(default=30, ge=1, le=10**6, description="States backed up after each skill")
    temperature: float = Field(
        default=0.02, ge=0, description="Boltzmann temperature, as a share of the best value"
    )
    forgetting: float = Field(
        default=0.05, ge=0, le=1, description="Least weight of a skill's newest outcome"
    )


class HabitSettings(ReplaySettings):
    approximator: Literal["auto", "table", "network"] = Field(
        default="auto", description="`auto`: a table for up to 16 whole numbers"
    )
    gamma: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        description="By default 0.99, or for a network on whole numbers 0.9 and adapting",
    )
    step_size: StepSize | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    averaging: StepSize | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    lam: Share | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    replay: ReplayRate | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    recency: Recency | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    dormant: Dormancy | None = Field(default=None, description=_BY_OBSERVATION)  # type: ignore[assignment]
    sweeps: int = Field(
        default=10, ge=1, le=10**6, description="For a table: states backed up after each step"
    )
    curiosity: float = Field(
        default=0.2,
        ge=0,
        description="What endless new discrete observations are worth, in largest rewards",
    )
    recall: int = Field(
        default=3,
        ge=0,
        le=16,
        description="For a network on whole numbers: inputs that tell of its last steps",
    )
    boredom: float = Field(
        default=0.05,
        ge=0,
        description="For a network: cost of repeating itself, as a share of the values' spread",
    )

    def completed(self, discrete: bool, few: bool) -> "HabitSettings":
        """These settings with each one left open chosen to suit the observation.

        Many whole numbers are usually a partial view, whose noisy returns need more averaging.
        """
        kind = 2 if discrete else 0 if few else 1
        left_open = [name for name in _SUITS if getattr(self, name) is None]
        return self.model_copy(update={name: _SUITS[name][kind] for name in left_open})


# For a few real numbers, for many, and for whole numbers.
_SUITS = {
    "gamma": (0.99, 0.99, 0.9),
    "step_size": (2e-3, 1e-3, 1e-3),
    "averaging": (0.0005, 0.003, 0.003),
    "lam": (0.9, 0.7, 0.7),
    "replay": (48.0, 12.0, 20.0),
    "recency": (2.0, 2.0, 1.0),
    "dormant": (0.003, 0.003, 0.05),
}


class HabsSettings(HierarchySettings):
    features: View = Field(None, description="What the habit sees; by default everything")
    greedy_evaluation: bool = Field(
        False, description="Make skills greedy too; the habit always is"
    )
    layers: int = Field(2, ge=2, le=5, description="Levels of the hierarchy, the top one included")
    coarsening: float = Field(
        3.0, gt=1, le=1000, description="How much wider each further layer's abstract states are"
    )
    distance: float = Field(
        0.0,
        ge=0,
        le=1e30,
        description="End skills once the abstraction has moved this far; 0 means any change",
    )
    behaviour_code: str = Field(
        "direction", description="How a change is described: `direction` or `arrival`"
    )
    exploring_share: float = Field(
        0.1,
        ge=0,
        le=1,
        description="The hierarchy's share of steps once the habit is better; 0 gives it no turns",
    )
    skills_from: str | None = Field(
        None, description="A saved `habs` agent whose skills to start with"
    )
    high: HighSettings = HighSettings()
    skills: GrowingSkillSettings = GrowingSkillSettings(
        lam=0.5,
        k=0.5,
        fades_after=40_000,
        epsilon=0,
        temperature=0.1,
        replay=8,
        memory=20_000,
        noted_share=0.5,
    )
    habit: HabitSettings = HabitSettings()

    @field_validator("behaviour_code")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        if name not in BEHAVIOURS:
            raise ValueError(f"choose from {', '.join(BEHAVIOURS)}")
        return name
