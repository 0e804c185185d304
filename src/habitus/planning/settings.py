"""The settings of option models and of the planners."""

from pydantic import Field

from habitus.core.settings import Settings


class HordeSettings(Settings):
    step_size: float = Field(default=0.2, ge=0, le=1, description="Divided by x·x")
    lam: float = Field(default=0.5, ge=0, le=1, description="Trace decay λ")
    max_features: int = Field(
        default=4096,
        ge=2,
        le=10**7,
        description="A table's later states get no model; further tiles share weights",
    )


class ModelSettings(HordeSettings):
    settling: float | None = Field(
        default=None, gt=0, description="An action's step is divided by √(1 + its visits ÷ this)"
    )


class PredictionSettings(HordeSettings):
    step_size: float = Field(default=0.03, ge=0, le=1, description="Divided by x·x")
    lam: float = Field(default=0.95, ge=0, le=1, description="Near 1, so that memories can form")
    gamma: float = Field(default=0.99, gt=0, lt=1, description="Their discount for each step")
    resolution: float = Field(
        default=0.5, gt=0, description="A table sees predictions rounded to multiples of this"
    )


class PlanningSettings(Settings):
    budget: float = Field(
        default=10, ge=0, le=10**6, description="Look-aheads a step; one is one model in one state"
    )
    focus: float = Field(
        default=0.3, ge=0, le=1, description="The share of them for the present state"
    )
    patience: int = Field(
        default=10, ge=0, description="Tries of an action until options no longer speak for it"
    )
    optimism: float | None = Field(
        default=None,
        description="What an untried action in a table is taken to be worth; by default a "
        "hundredth of the largest reward so far",
    )
    option_optimism: float | None = Field(
        default=None, description="The same for an option; by default it waits for its model"
    )
    forgetting: float = Field(
        default=0.002, ge=0, le=1, description="Least weight of a new outcome in an action's model"
    )
    memory: int = Field(
        default=2**14, ge=2, le=10**8, description="Recent states to plan from, in a large world"
    )
    goals: bool = Field(
        default=False,
        description="The state reached decides if an episode ends and its last reward, so a "
        "small table's models stay true when a goal moves",
    )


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
