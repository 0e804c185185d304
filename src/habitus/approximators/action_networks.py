"""One small network for each action, so that actions do not interfere (as on the HABS slides)."""

import numpy as np

from habitus.approximators.linear import Linear
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.features.coding import Coding

_INITIAL_WEIGHT = 0.1


@kernel(long_loops=True)
def _squash(units: Array) -> None:
    """Softsign: shaped like tanh at a tenth of the cost. At output y its slope is (1 − |y|)²."""
    for unit in range(len(units)):
        units[unit] /= 1 + abs(units[unit])


class ActionNetworks(Part):
    """An `Incremental` approximator with one hidden layer."""

    saved = ("weights", "biases")
    section = "output"

    def __init__(
        self, features: Coding, outputs: int, initial: float, hidden: int, rng: np.random.Generator
    ) -> None:
        self.features = features
        self.layer = Linear(features, outputs * hidden, 0.0)
        self.weights = np.zeros((outputs, hidden))
        self.biases = np.full(outputs, initial)
        self.units, self.single = np.zeros(outputs * hidden), np.zeros(1)
        for weights in (self.layer.sparse, self.layer.dense, self.weights):
            weights[...] = rng.uniform(-_INITIAL_WEIGHT, _INITIAL_WEIGHT, weights.shape)

    def owns(self) -> Sections:
        return {self.layer: ""}

    def size(self) -> int:
        return self.layer.size() + self.weights.size + self.biases.size

    @kernel
    def read(self, slot: int, first: int, values: Array) -> None:
        hidden = self.weights.shape[1]
        units = self.units[: len(values) * hidden]
        self.layer.read(slot, first * hidden, units)
        _squash(units)
        for action in range(len(values)):
            total = self.biases[first + action]
            for unit in range(hidden):
                total += self.weights[first + action, unit] * units[action * hidden + unit]
            values[action] = total

    @kernel
    def value(self, slot: int, output: int) -> float:
        self.read(slot, output, self.single)
        return self.single[0]

    @kernel
    def nudge(self, slot: int, output: int, amount: float) -> None:
        """Backpropagate, with the step that changes the output by `amount` to first order."""
        self.value(slot, output)
        weights = self.weights[output]
        units = self.units[: len(weights)]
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
