"""The features of linear and network approximators: some binary, some real."""

from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within
from habitus.features.columns import Columns
from habitus.features.scaling import Scaler
from habitus.features.tiles import Grid, Tiles
from habitus.learning.vectors import aligned_rows, padded


class Coding(Part):
    """Each slot holds the `active` binary features and the `dense` ones, which end with a bias."""

    saved = ("learned_active", "learned_dense")

    def __init__(self, columns: Columns, grids: Sequence[Grid], reals: Array, slots: int) -> None:
        self.tiles, self.reals = Tiles(columns, grids), Scaler(columns, reals, centred=False)
        self.active = np.zeros((slots, len(grids)), np.int32)
        # Tiles need no bias, and one would spread every update over all states.
        self.dense = aligned_rows(slots, padded(len(reals) + 1) if len(reals) else 0)
        self.dense[:, len(reals) : len(reals) + 1] = 1

    @property
    def learned_active(self) -> Array:
        return self.active[:-1]  # As in `Rows`, the last slot is not saved.

    @property
    def learned_dense(self) -> Array:
        return self.dense[:-1]

    def restored(self) -> None:
        require_within("a remembered feature", self.active, 0, self.tiles.size)

    @kernel
    def encode(self, reading: Array, slot: int, learning: bool) -> None:
        if self.tiles.size:
            self.tiles.apply(reading, self.active[slot], learning)
        self.reals.apply(reading, self.dense[slot], learning)
