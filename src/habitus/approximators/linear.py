"""Values as weighted sums of binary and real features."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.rows import add_scaled, dot
from habitus.core.vectors import aligned_rows
from habitus.features.coding import Coding


class Linear(Part):
    """An `Incremental` approximator. It is also the first layer of `ActionNetworks`."""

    saved = ("sparse", "dense")
    section = "weights"

    def __init__(self, features: Coding, outputs: int, initial: float) -> None:
        self.features, self.initial = features, initial
        self.sparse = np.zeros((features.tiles.size, outputs), np.float32)
        self.dense = aligned_rows(outputs, features.dense.shape[1])

    def owns(self) -> Sections:
        return {self.features: "features"}

    def size(self) -> int:
        return self.sparse.size + len(self.dense) * self.features.reals.size

    @kernel
    def read(self, slot: int, first: int, values: Array) -> None:
        inputs, dense, sparse = self.features.dense[slot], self.dense, self.sparse
        for action in range(len(values)):
            values[action] = self.initial + dot(dense[first + action], inputs)
        for feature in self.features.active[slot]:
            weights = sparse[feature, first:]
            for action in range(len(values)):
                values[action] += weights[action]

    @kernel
    def value(self, slot: int, output: int) -> float:
        total = self.initial + float(dot(self.dense[output], self.features.dense[slot]))
        for feature in self.features.active[slot]:
            total += self.sparse[feature, output]
        return total

    @kernel
    def nudge(self, slot: int, output: int, amount: float) -> None:
        self.add(slot, output, amount / self.squared_length(slot))

    @kernel
    def add(self, slot: int, output: int, scale: float) -> None:
        """Add `scale` times the features to one output's weights."""
        add_scaled(self.dense[output], scale, self.features.dense[slot])
        for feature in self.features.active[slot]:
            self.sparse[feature, output] += scale

    @kernel
    def squared_length(self, slot: int) -> float:
        inputs = self.features.dense[slot]
        return float(dot(inputs, inputs)) + self.features.active.shape[1]
