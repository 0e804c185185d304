"""The settings that `Habs` and `Engine` share."""

from typing import Annotated

from pydantic import BeforeValidator, Field, field_validator

from habitus.agents.agent import View
from habitus.agents.hierarchical import HierarchySettings
from habitus.agents.unified.given import MAX_OPTIONS, Description
from habitus.habits.settings import HabitSettings
from habitus.options.settings import SubtaskSettings
from habitus.options.skills.behaviours import BEHAVIOURS
from habitus.options.skills.settings import GrowingSkillSettings
from habitus.planning.settings import HighSettings, ModelSettings


def _count_or_list(value: object) -> object:
    count = len(value) if isinstance(value, list | tuple) else value
    if isinstance(count, bool) or count not in range(MAX_OPTIONS + 1):
        raise ValueError(f"give a list of options or a number of them, up to {MAX_OPTIONS:,}")
    return value


class UnifiedSettings(HierarchySettings):
    execute: bool = Field(True, description="Whether options may run, or only advise the habit")
    options: Annotated[int | tuple[Description, ...], BeforeValidator(_count_or_list)] = Field(
        0,
        description="Options beside the skills: a list, a function from the environment to one, or "
        "a number of landmarks to discover",
    )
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
        description="The plans' share of steps once the habit is better; 0 gives them no turns",
    )
    skills_from: str | None = Field(None, description="A saved agent whose skills to start with")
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
    model_features: View = Field(
        None, description="What option models see; by default what the habit sees"
    )
    outcomes: View = Field(
        None,
        description="What option models predict; [by default](options.md#models) the abstraction",
    )
    max_outcomes: int = Field(
        256, ge=2, le=10**6, description="Later outcomes count as one, called 'elsewhere'"
    )
    subtasks: SubtaskSettings = SubtaskSettings()
    models: ModelSettings = ModelSettings()

    @field_validator("behaviour_code")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        if name not in BEHAVIOURS:
            raise ValueError(f"choose from {', '.join(BEHAVIOURS)}")
        return name
