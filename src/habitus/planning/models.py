"""Option models (Sutton, Precup and Singh, 1999), learned off-policy and intra-option.

Each option is one question of a horde. If it runs from s for K steps and ends with the outcome z:

    REWARD  r₁ + γr₂ + … + γᴷ⁻¹r_K        ENDED         γᴷ, if the episode ended instead
    STEPS   1 + γ + … + γᴷ⁻¹              OUTCOMES + z  γᴷ
"""

from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.features.basis import Basis
from habitus.options.choices import Choices
from habitus.planning.predictors import Predictors
from habitus.planning.settings import ModelSettings

REWARD, STEPS, ENDED, OUTCOMES = range(4)


@kernel(reorder=True, long_loops=True)
def _weighted(chances: Array, worth: Array) -> tuple[float32, float32]:
    total = mass = float32(0)
    for outcome in range(len(worth)):
        chance = max(chances[outcome], float32(0))
        total += chance * worth[outcome]
        mass += chance
    return total, mass


class OptionModels(Part):
    def __init__(
        self, choices: Choices, basis: Basis, outcomes: int, gamma: float, settings: ModelSettings
    ) -> None:
        self.choices, self.gamma, self.last_end = choices, gamma, ENDED
        self.predictors = Predictors(len(choices.stop), basis, OUTCOMES + outcomes, settings)

    @kernel
    def set_targets(self, reward: float, end: int, terminated: bool) -> None:
        """Prepare `predictors.learn`, for δ = r + γβ·outcome + γ(1 − β)·w·x′ − w·x.

        `end` is the signal that marks the outcome just reached.
        """
        seen, choices = self.predictors.seen, self.choices
        for option in range(len(choices.stop)):
            stop = 1.0 if terminated else choices.stop[option]
            seen.rho[option] = choices.ratio[option]
            seen.gamma[option], seen.stop[option] = self.gamma * (1 - stop), self.gamma * stop
        seen.outcomes[0, self.last_end], self.last_end = 0, end
        seen.signals[REWARD], seen.signals[STEPS], seen.outcomes[0, end] = reward, 1, 1

    @kernel
    def look_ahead(self, option: int, x: Array, worth: Array) -> tuple[float, float]:
        """The reward on the way plus the outcome's discounted `worth`, and how much is known.

        SparseLinear start at 0, so a model covers a share of the option's futures that grows to 1.
        """
        self.predictors.predict(option, x)
        model = self.predictors.prediction
        onward, mass = _weighted(model[OUTCOMES:], worth)
        # A noisy model must not promise more than certainty, or planning would diverge.
        known = max((1 - self.gamma) * model[STEPS] + model[ENDED] + mass, mass / self.gamma)
        return (model[REWARD] + onward) / max(known, 1.0), min(float(known), 1.0)
