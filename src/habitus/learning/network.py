"""One small network for each action, so that actions do not interfere (as on the HABS slides)."""

from typing import Any

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.learning.linear import Linear

_INITIAL_WEIGHT = 0.1


@kernel
def softsign(x: float) -> float:
    """Shaped like tanh at a tenth of the cost. Its slope is (1 − |softsign(x)|)²."""
    return x / (1 + abs(x))


class Network(Part):
    """An approximator with `Table`'s methods and one hidden layer."""

    saved = ("weights", "biases")

    def __init__(
        self, features: Any, outputs: int, initial: float, hidden: int, rng: np.random.Generator
    ) -> None:
        self.features = features
        self.layer = Linear(features, outputs * hidden, 0.0)
        self.weights = np.zeros((outputs, hidden))
        self.biases = np.full(outputs, initial)
        self.units = np.zeros(hidden)
        for weights in (self.layer.sparse, self.layer.dense, self.weights):
            weights[...] = rng.uniform(-_INITIAL_WEIGHT, _INITIAL_WEIGHT, weights.shape)

    def size(self) -> int:
        return self.layer.size() + self.weights.size + self.biases.size

    @kernel
    def read(self, slot: int, first: int, values: Array) -> None:
        for action in range(len(values)):
            values[action] = self.value(slot, first + action)

    @kernel
    def value(self, slot: int, output: int) -> float:
        units, weights, total = self.units, self.weights[output], self.biases[output]
        self.layer.read(slot, output * len(units), units)
        for unit in range(len(units)):
            units[unit] = softsign(units[unit])
            total += weights[unit] * units[unit]
        return total

    @kernel
    def nudge(self, slot: int, output: int, amount: float) -> None:
        """Backpropagate, with the step that changes the output by `amount` to first order."""
        self.value(slot, output)
        units, weights = self.units, self.weights[output]
        inputs_length, gradient_length = self.layer.squared_length(slot), 1.0
        for unit in range(len(units)):
            slope = weights[unit] * (1 - abs(units[unit])) ** 2
            gradient_length += units[unit] ** 2 + slope**2 * inputs_length
        step = amount / gradient_length
        self.biases[output] += step
        for unit in range(len(units)):
            slope = weights[unit] * (1 - abs(units[unit])) ** 2
            self.layer.add(slot, output * len(units) + unit, step * slope)
            weights[unit] += step * units[unit]
