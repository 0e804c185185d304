"""Linear functions of a `Basis`'s sparse features."""

from typing import ClassVar

import numpy as np

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.features.basis import Basis
from habitus.features.choice import MAX_WEIGHTS


class SparseLinear(Part):
    """Several linear functions of x, side by side."""

    saved: ClassVar = {"": "cells"}
    growing = ("cells",)

    def __init__(self, basis: Basis, outputs: int) -> None:
        if basis.size() * outputs > MAX_WEIGHTS:
            raise InputError(
                f"A learner may have {MAX_WEIGHTS:,} weights and this one needs "
                f"{basis.size() * outputs:,}. Show it fewer features, or use fewer options."
            )
        self.basis, self.cells = basis, np.zeros((basis.size(), outputs))

    def rows_used(self, name: str) -> int:
        return self.basis.size()

    def reserve(self, steps: int) -> None:
        self.cells = grown(self.cells, self.basis.size() + steps * self.basis.tabular)

    @kernel
    def value(self, x: Array, output: int) -> float:
        total = 0.0
        for i in range(len(x)):
            total += x[i, 1] * self.cells[int(x[i, 0]), output]
        return total

    @kernel
    def read(self, x: Array, out: Array) -> None:
        for output in range(len(out)):
            out[output] = self.value(x, output)

    @kernel
    def add(self, x: Array, output: int, scale: float) -> None:
        """Add `scale` times x to one output's weights."""
        for i in range(len(x)):
            self.cells[int(x[i, 0]), output] += scale * x[i, 1]

    @kernel
    def add_outer(self, x: Array, scales: Array, factor: float) -> None:
        for output in range(len(scales)):
            self.add(x, output, factor * scales[output])
