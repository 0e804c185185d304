"""The settings of a habit that is a table or a network."""

from typing import Literal

from pydantic import Field

from habitus.control.settings import Dormancy, Recency, ReplayRate, ReplaySettings, Share, StepSize

_BY_OBSERVATION = "As for skills. The default [suits the observation](habs.md#the-habit)"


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
    guidance: float = Field(
        default=0.15,
        ge=0,
        description="For a network: what always following a better plan pays, in largest rewards",
    )
    caution: float = Field(
        default=0.1,
        ge=0,
        le=100,
        description="How firmly it keeps to a log's actions. For a table, any above 0 is alike",
    )
    log_share: Share = Field(
        default=0.25, description="For a network: share of replayed runs that come from a log"
    )
    log_trace: Share = Field(
        default=0.5,
        description="For a network: share of λ kept where a log's action is not the best",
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
