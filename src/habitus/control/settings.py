"""The settings of one value learner, at any level of any agent."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat

from habitus.core.settings import Settings


class LearnerSettings(Settings):
    approximator: Literal["auto", "table", "linear", "network"] = Field(
        default="auto",
        description="`auto`: a table for whole numbers, tiles for up to 6 reals, else a network",
    )
    hidden: int = Field(
        default=15, ge=1, le=1024, description="Hidden units of each action's network"
    )
    rule: Literal["q", "sarsa"] = Field(
        default="q", description="Back up the best or the chosen action"
    )
    k: float = Field(default=1.0, ge=0.001, le=1, description="Below 1 gives Advantage learning")
    step_size: float | None = Field(
        default=None, gt=0, le=1, description="The share of an error that one update corrects"
    )
    gamma: float = Field(default=0.99, ge=0, le=1, description="Discount for each decision")
    lam: float | None = Field(default=None, ge=0, le=1, description="Trace decay λ")
    epsilon: float | None = Field(
        default=None, ge=0, le=1, description="Chance of a uniform choice"
    )
    temperature: float = Field(default=0.0, ge=0, description="Boltzmann temperature; 0 is greedy")
    relative_temperature: bool = Field(
        default=False, description="Multiply it by the best value's size"
    )
    initial_value: float = Field(default=0.0, description="Every value's start; high ones explore")
    reward_scale: NonNegativeFloat | Literal["auto"] | None = Field(
        default=None,
        description="Multiplies rewards before learning; `auto` divides by the largest so far. "
        "By default `auto` where a default would depend on the rewards' size, else 1",
    )

    def completed(self, approximator: str) -> "LearnerSettings":
        """These settings with each one left open chosen to suit the approximator."""
        chosen = {
            name: value
            for name, value in _SUITS[approximator].items()
            if getattr(self, name) is None
        }
        if self.initial_value or (self.temperature and not self.relative_temperature):
            chosen["reward_scale"] = 1.0 if self.reward_scale is None else self.reward_scale
        return self.model_copy(update={"approximator": approximator, **chosen})


_SUITS: dict[str, dict[str, float | str]] = {
    "table": {"step_size": 0.2, "lam": 0.8, "epsilon": 0.05, "reward_scale": 1.0},
    "linear": {"step_size": 0.1, "lam": 0.9, "epsilon": 0.01, "reward_scale": 1.0},
    "network": {"step_size": 0.05, "lam": 0.8, "epsilon": 0.05, "reward_scale": "auto"},
}


StepSize = Annotated[float, Field(gt=0, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
ReplayRate = Annotated[float, Field(ge=0, le=1024)]
Recency = Annotated[float, Field(ge=1, le=10)]
Dormancy = Annotated[float, Field(ge=0, lt=1)]


class ReplaySettings(Settings):
    hidden: Literal[64, 128, 256, 512] = Field(
        default=64, description="Units in each of the two hidden layers"
    )
    step_size: StepSize = Field(default=1e-3, description="Adam's step size, before it fades")
    averaging: StepSize = Field(
        default=0.003, description="How fast the weights that `predict` uses follow the newest"
    )
    lam: Share = Field(default=0.7, description="λ of the replayed returns")
    k: float = Field(default=0.7, ge=0.001, le=1, description="Below 1 gives Advantage learning")
    epsilon: float = Field(default=0.01, ge=0, le=1, description="Chance of a uniform choice")
    temperature: float = Field(
        default=0.02, ge=0, description="Boltzmann temperature, as a share of the values' spread"
    )
    replay: ReplayRate = Field(
        default=20.0, description="Steps replayed for each real one, before it fades"
    )
    fades_after: int = Field(
        default=15_000,
        ge=1,
        le=10**12,
        description="Steps after which replay and step size start to fall",
    )
    memory: int = Field(default=200_000, ge=100, le=10**8, description="Steps remembered")
    gigabytes: float = Field(
        default=1.0, gt=0, le=1000, description="Fewer steps are remembered if they would take more"
    )
    recency: Recency = Field(
        default=1.0,
        description="1 replays all ages alike; 2 draws half from the newest quarter",
    )
    dormant: Dormancy = Field(
        default=0.003,
        description="A unit with this share of the mean activity is restarted",
    )
    noted_share: float = Field(
        default=0.25, ge=0, le=1, description="Share of replayed runs that end at an unusual reward"
    )


class ActorCriticSettings(Settings):
    approximator: Literal["auto", "table", "linear", "raw"] = Field(
        default="auto",
        description="`auto`: a table for whole numbers, else `linear` (tiles for up to 6 reals). "
        "`raw` takes the numbers themselves as the features",
    )
    rule: Literal["corrected", "published"] = Field(
        default="corrected",
        description="`published` has no gradient correction, so outside a table it can diverge",
    )
    gamma: float = Field(default=0.99, gt=0, le=1, description="Discount for each step")
    step_size: float = Field(
        default=0.3, ge=0, le=0.5, description="Of the critic and advantages, divided by x·x"
    )
    settling: float | None = Field(
        default=100,
        gt=0,
        description="In a table, a state's step is divided by √(1 + visits ÷ this)",
    )
    actor_step: float = Field(
        default=0.3, ge=0, le=100, description="The most that a step moves an action's logit"
    )
    epsilon: float = Field(
        default=0.1, ge=0, le=1, description="Chance of a uniform choice in place of the actor's"
    )
