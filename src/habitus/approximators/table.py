"""Values in a table with a row for each state seen."""

from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.features.states import TableFeatures


class Table(Part):
    """The simplest `Incremental` approximator."""

    saved: ClassVar = {"values": "cells"}
    growing = ("cells",)

    def __init__(self, features: TableFeatures, outputs: int, initial: float) -> None:
        self.features, self.initial = features, initial
        self.cells = np.full((1, outputs), initial)

    def owns(self) -> Sections:
        return {self.features: ""}

    def rows_used(self, name: str) -> int:
        return self.features.states.count

    def reserve(self, steps: int) -> None:
        self.cells = grown(self.cells, self.rows_used("cells") + steps, self.initial)

    def size(self) -> int:
        return (self.rows_used("cells") - 1) * self.cells.shape[1]

    @kernel
    def read(self, slot: int, first: int, values: Array) -> None:
        row = self.cells[self.features.rows[slot]]
        for action in range(len(values)):
            values[action] = row[first + action]

    @kernel
    def value(self, slot: int, output: int) -> float:
        return self.cells[self.features.rows[slot], output]

    @kernel
    def nudge(self, slot: int, output: int, amount: float) -> None:
        self.cells[self.features.rows[slot], output] += amount
