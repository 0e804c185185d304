"""The settings of the default agent."""

from typing import Literal

from pydantic import Field, field_validator

from habitus.agents.agent import View
from habitus.agents.hierarchical import HierarchySettings
from habitus.core.settings import Settings
from habitus.learning.settings import ReplaySettings
from habitus.skills.behaviours import BEHAVIOURS
from habitus.skills.settings import GrowingSkillSettings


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
    wander: float = Field(
        default=0.3, ge=0, le=1, description="Chance that a curious choice is the random skill"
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
    sweeps: int = Field(
        default=10, ge=1, le=10**6, description="For a table: states backed up after each step"
    )
    curiosity: float = Field(
        default=0.02,
        ge=0,
        description="Pay for a new discrete observation, as a share of the largest reward",
    )
    boredom: float = Field(
        default=0.05,
        ge=0,
        description="For a network: cost of repeating itself, as a share of the values' spread",
    )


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
        step_size=1e-3, epsilon=0.15, temperature=0.1, replay=8, memory=20_000, noted_share=0.5
    )
    habit: HabitSettings = HabitSettings()

    @field_validator("behaviour_code")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        if name not in BEHAVIOURS:
            raise ValueError(f"choose from {', '.join(BEHAVIOURS)}")
        return name
