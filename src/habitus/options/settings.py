"""The settings of options that learn their own policies."""

from pydantic import Field

from habitus.core.settings import Settings


class SubtaskSettings(Settings):
    step_size: float = Field(default=0.2, ge=0, le=1, description="Of learned options' values")
    gamma: float = Field(default=0.95, gt=0, lt=1, description="Discount on the way to a subgoal")
