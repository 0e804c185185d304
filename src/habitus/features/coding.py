"""The features of linear and network approximators: some binary, some real."""

from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.core.snapshot import require_within
from habitus.core.vectors import aligned_rows, padded
from habitus.features.columns import Columns
from habitus.features.scaling import Scaler
from habitus.features.tiles import Tiles, Tiling


class Coding(Part):
    """Each slot holds the `active` binary features and the `dense` ones, which end with a bias.

    Only the slots `filled` by learning are saved. A `TDLearner` keeps the last for acting.
    """

    saved, growing = ("filled", "active", "dense"), ("active", "dense")

    def __init__(self, columns: Columns, grids: Sequence[Tiling], reals: Array, slots: int) -> None:
        self.tiles, self.reals = Tiles(columns, grids), Scaler(columns, reals, centred=False)
        self.slots, self.filled = slots, 0
        self.active = np.zeros((0, len(grids)), np.int32)
        # Tiles need no bias, and one would spread every update over all states.
        self.dense = np.zeros((0, padded(len(reals) + 1) if len(reals) else 0), np.float32)
        self.restored()

    def owns(self) -> Sections:
        return {self.tiles: "tiles", self.reals: "scaler"}

    def rows_used(self, name: str) -> int:
        return self.filled

    def restored(self) -> None:
        require_within("the remembered states", self.filled, 0, self.slots + 1)
        require_within("a remembered feature", self.active, 0, self.tiles.size)
        self.resize(self.slots)

    def resize(self, slots: int) -> None:
        dense, active = aligned_rows(slots, self.dense.shape[1]), self.active[: self.filled]
        dense[: self.filled] = self.dense[: self.filled]
        self.slots, self.active, self.dense = slots, grown(active, slots), dense

    @kernel
    def encode(self, reading: Array, slot: int, learning: bool) -> None:
        if learning:
            self.filled = max(self.filled, slot + 1)
        if self.tiles.size:
            self.tiles.apply(reading, self.active[slot], learning)
        if self.reals.size:
            self.reals.apply(reading, self.dense[slot], learning)
            self.dense[slot, self.reals.size] = 1
