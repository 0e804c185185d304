"""The settings of one layer of skills."""

from pydantic import Field

from habitus.control.settings import LearnerSettings, ReplaySettings


class SkillSettings(LearnerSettings):
    """A learner's settings, for the subpolicies, and how they end, cluster and are rewarded."""

    count: int = Field(default=8, ge=1, le=256, description="Number of subpolicies")
    timeout: int = Field(
        default=20, ge=1, le=10**9, description="Steps after which a subpolicy fails"
    )
    mismatch_reward: float = Field(
        default=-0.3, description="κr: the behaviour was another skill's"
    )
    timeout_reward: float = Field(default=0.0, description="κf: no new abstract state was reached")
    cluster_rate: float = Field(
        default=0.05, gt=0, le=1, description="How far a winning centre moves"
    )
    cluster_spread: float = Field(
        default=0.1, ge=0, description="Standard deviation of the first centres"
    )


class GrowingSkillSettings(ReplaySettings):
    """Replay settings, for the network that skills share, and how skills are founded and end."""

    most: int = Field(
        default=15, ge=0, le=255, description="The most skills there can be; 0 switches them off"
    )
    novelty: float = Field(
        default=0.8, gt=0, description="Squared distance from every centre that founds a skill"
    )
    cluster_rate: float = Field(
        default=0.05, gt=0, le=1, description="How far a winning centre moves"
    )
    timeout: int | None = Field(
        default=None,
        ge=1,
        le=10**9,
        description="By default 4 times the median stay in an abstract state, from 20 to 500",
    )
    mismatch_reward: float = Field(
        default=-0.1, description="κr: the behaviour was another skill's"
    )
    boredom: float = Field(
        default=1.0, ge=0, description="Cost of repeating itself, as a share of the values' spread"
    )
    frozen: bool = Field(default=False, description="Keep adopted skills as they are")
