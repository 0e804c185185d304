"""Choosing an action from its values. A masked action has the value −∞."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random


@kernel
def greedy(values: Array) -> int:
    """The first of the best actions."""
    best = 0
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best = action
    return best


@kernel
def highest(values: Array) -> float:
    best = values[0]
    for value in values:
        best = max(best, value)
    return best


@kernel(reorder=True)
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, within 1e-5 and at a third of the cost. It is 0 from 2⁻¹⁰²³ down."""
    power = min(x * 1.4426950408889634, 1023.0)  # log₂ e
    whole = int(power + 0.5)
    y = (whole - power) * 0.6931471805599453  # ln 2
    series = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * (1 / 120)))))
    return series * np.int64((1023 - whole) << 52).view(np.float64)


@kernel
def normalise(weights: Array) -> bool:
    """Make them sum to 1, and return whether any is above 0."""
    total = 0.0
    for weight in weights:
        total += weight
    for i in range(len(weights)):
        weights[i] /= total or 1.0
    return total > 0


@kernel
def sample(probabilities: Array, random: Random) -> int:
    # Counting, since a search would branch unpredictably. The margin absorbs rounding.
    point, reached, index = random.uniform() * (1 - 1e-9), 0.0, 0
    for probability in probabilities:
        reached += probability
        index += reached <= point
    return min(index, len(probabilities) - 1)


class Explorer(Part):
    """Boltzmann exploration mixed with ε uniform choices. Temperature 0 gives ε-greedy.

    A `relative` temperature is a share of the best value, for values that shrink with the
    distance to a reward.
    """

    def __init__(self, actions: int, epsilon: float, temperature: float, relative: bool) -> None:
        self.epsilon, self.temperature, self.relative = epsilon, temperature, relative
        self.policy = np.zeros(actions)

    @kernel
    def choose(self, values: Array, random: Random) -> int:
        """Draw an action, leaving every action's probability in `policy`."""
        self.weigh(values)
        return sample(self.policy, random)

    @kernel
    def weigh(self, values: Array) -> None:
        policy, best = self.policy, highest(values)
        temperature = self.temperature * abs(best) if self.relative else self.temperature
        sharpness, total, allowed = min(1 / temperature, 1e300), 0.0, 0
        for action in range(len(values)):
            policy[action] = decay((best - values[action]) * sharpness)
            total += policy[action]
            allowed += values[action] > -math.inf
        share, floor = (1 - self.epsilon) / total, self.epsilon / allowed
        for action in range(len(values)):
            policy[action] = share * policy[action] + floor * (values[action] > -math.inf)
