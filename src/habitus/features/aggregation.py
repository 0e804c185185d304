"""The abstract states that option models predict: one binary feature for each."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.columns import Columns
from habitus.features.states import UNSEEN, States
from habitus.features.tiles import Tiles, Tiling

ELSEWHERE = UNSEEN
"""The one outcome of all that came after the first `capacity` − 1."""


class Outcomes(Part):
    """Numbers the values of some columns as they are seen. Real columns are cut coarsely."""

    saved = ("examples",)

    def __init__(self, columns: Columns, view: Array, capacity: int, cut: bool = True) -> None:
        """Unless they are to be `cut`, real columns count by their exact values."""
        real = (columns.kinds[view] == "real") & cut
        reals = view[real][: max(int(np.log2(capacity - 1)), 1)]
        cuts = int((capacity - 0.5) ** (1 / max(len(reals), 1)))
        self.tiles = Tiles(columns, [Tiling(list(reals), cuts)] if len(reals) else [])
        self.columns, self.wholes, self.capacity = view, view[~real], capacity
        self.cell, self.key = np.zeros(1, np.int32), np.zeros(len(self.wholes) + 1)
        self.states = States(np.arange(len(self.key)))
        self.present = ELSEWHERE
        self.examples = np.zeros((capacity, len(view)))
        """The values with which each outcome was first seen."""

    def owns(self) -> Sections:
        return {self.states: "", self.tiles: "tiles"}

    def mostly_zero(self) -> dict[str, tuple[int, ...]]:
        return {"examples": (self.states.count,)}

    def restored(self) -> None:
        require_within("the number of outcomes", self.states.count, 1, self.capacity + 1)

    def forget(self) -> None:
        self.states.count, self.states.buckets[:] = 1, UNSEEN

    def register(self, values: Array) -> int:
        """The number of the outcome in which the columns have `values`."""
        reading = np.zeros(self.columns.max() + 1)
        reading[self.columns] = values
        self.states.reserve(1)
        return self.find(reading, True)

    @kernel
    def find(self, reading: Array, learning: bool) -> int:
        for i in range(len(self.wholes)):
            self.key[i] = reading[self.wholes[i]]
        if self.tiles.size:
            self.tiles.apply(reading, self.cell, learning)
            self.key[-1] = self.cell[0]
        known = self.states.count
        outcome = self.states.row(self.key, learning and known < self.capacity)
        if outcome == known:
            for i in range(len(self.columns)):
                self.examples[outcome, i] = reading[self.columns[i]]
        return outcome
