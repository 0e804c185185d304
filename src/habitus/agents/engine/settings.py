"""The engine's settings."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from habitus.agents.opaca.agent import OpacaSettings
from habitus.agents.unified.settings import UnifiedSettings
from habitus.core.settings import merged
from habitus.planning.settings import PlanningSettings, PredictionSettings

MAX_PREDICTIONS = 64


def _listed(value: object) -> object:
    return value.split(";") if isinstance(value, str) else value


class EngineSettings(UnifiedSettings, OpacaSettings):
    defaults: ClassVar[dict[str, object]] = {
        "execute": False,
        "options": 8,
        "skills.most": 0,
        "exploring_share": 0.0,
        "greedy_evaluation": True,
        "max_outcomes": 1024,
    }

    approximator: Literal["auto", "table", "linear", "raw", "network"] = Field(  # type: ignore[assignment]
        "auto",
        description="Of OPACA's actor, as for `opaca`. `network` puts a network with the settings "
        "of `habit` in its place",
    )
    step_size: float | None = Field(  # type: ignore[assignment]
        None,
        ge=0,
        le=0.5,
        description="Of OPACA's update from a real step. By default 0 in a table with planning, "
        "whose backups make the same update without the noise, and otherwise 0.3",
    )
    predictive_state: Annotated[tuple[str, ...], BeforeValidator(_listed)] = Field(
        (),
        max_length=MAX_PREDICTIONS,
        description="Predictions that the policy sees, each OPTION:reward, OPTION:steps, "
        "OPTION:ended or OPTION:an outcome's values",
    )
    predictions: PredictionSettings = PredictionSettings()
    planning: PlanningSettings = PlanningSettings()

    @classmethod
    def spelt_out(cls, given: Mapping[str, object]) -> dict[str, Any]:
        gamma = given.get("gamma")
        is_shared = isinstance(gamma, float) and 0 < gamma < 1
        return merged(dict.fromkeys(("high.gamma", "habit.gamma") * is_shared, gamma), given)


class ActorSettings(OpacaSettings):
    held: int = Field(0, ge=0, le=MAX_PREDICTIONS, description="Predictions in its state")
    predictions: PredictionSettings = Field(PredictionSettings(), description="As in the engine")
