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
def sample(weights: Array, total: float, random: Random) -> int:
    """An index drawn in proportion to `weights`, which sum to `total`."""
    remaining, chosen = random.uniform() * total, 0
    for index in range(len(weights)):
        if weights[index] > 0 and remaining >= 0:
            chosen = index
        remaining -= weights[index]
    return chosen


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
        policy, best = self.policy, values[greedy(values)]
        temperature = self.temperature * abs(best) if self.relative else self.temperature
        total, allowed = 0.0, 0
        for action in range(len(values)):
            if temperature > 0:
                policy[action] = math.exp((values[action] - best) / temperature)
            else:
                policy[action] = values[action] == best
            total += policy[action]
            allowed += values[action] > -math.inf
        share, floor = (1 - self.epsilon) / total, self.epsilon / allowed
        for action in range(len(values)):
            policy[action] = share * policy[action] + floor * (values[action] > -math.inf)
        return sample(policy, 1.0, random)
