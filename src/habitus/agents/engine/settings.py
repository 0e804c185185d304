"""The engine's settings."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from habitus.agents.agent import View
from habitus.agents.opaca.agent import OpacaSettings
from habitus.agents.unified.given import MAX_OPTIONS, Description
from habitus.options.settings import SubtaskSettings
from habitus.planning.settings import ModelSettings, PlanningSettings, PredictionSettings

MAX_PREDICTIONS = 64


def _listed(value: Any) -> Any:
    return value.split(";") if isinstance(value, str) else value


def _count_or_list(value: Any) -> Any:
    count = len(value) if isinstance(value, list | tuple) else value
    if isinstance(count, bool) or count not in range(MAX_OPTIONS + 1):
        raise ValueError(f"give a list of options or a number of them, up to {MAX_OPTIONS:,}")
    return value


class EngineSettings(OpacaSettings):
    step_size: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        le=0.5,
        description="Of OPACA's update from a real step. By default 0 in a table with planning, "
        "whose backups make the same update without the noise, and otherwise 0.3",
    )
    options: Annotated[int | tuple[Description, ...], BeforeValidator(_count_or_list)] = Field(
        8,
        description="How many options to discover; or a list of options, or a function from the "
        "environment to one",
    )
    model_features: View = Field(
        None, description="What option models see; by default what the policy sees"
    )
    outcomes: View = Field(
        None, description="What option models predict; by default `features`, cut coarsely"
    )
    max_outcomes: int = Field(
        1024, ge=2, le=10**6, description="Later outcomes count as one, called 'elsewhere'"
    )
    predictive_state: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        (),
        max_length=MAX_PREDICTIONS,
        description="Predictions that the policy sees, each OPTION:reward, OPTION:steps, "
        "OPTION:ended or OPTION:an outcome's values",
    )
    subtasks: SubtaskSettings = Field(SubtaskSettings(), description="Options that learn")
    models: ModelSettings = Field(ModelSettings(), description="The models that planning uses")
    predictions: PredictionSettings = Field(
        PredictionSettings(), description="The models that the state uses"
    )
    planning: PlanningSettings = Field(PlanningSettings(), description="Dyna's")


class HabitSettings(OpacaSettings):
    held: int = Field(0, ge=0, le=MAX_PREDICTIONS, description="Predictions in its state")
    predictions: PredictionSettings = Field(PredictionSettings(), description="As in the engine")
