"""Binary features. Tile coding and one-hot coding are the same thing: grids over some columns."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.features.columns import Columns
from habitus.features.scaling import Scaler

# A grid with more cells than this prime shares weights between them.
_LARGEST_GRID = 32_749
_UNBOUNDED_CELLS = 1021


class Grid(NamedTuple):
    """A grid has one active cell. Whole columns count as they are; real ones are cut in `cuts`."""

    columns: Sequence[int]
    cuts: int = 1
    offset: float = 0.0


def one_hot(view: Array) -> list[Grid]:
    return [Grid([column]) for column in view]


def tilings(view: Array, count: int, cuts: int) -> list[Grid]:
    """`count` grids over all of `view`, each shifted a little (Sutton and Barto, 2018, §9.5.4)."""
    return [Grid(list(view), cuts, index / count) for index in range(count)]


class Tiles(Part):
    def __init__(self, columns: Columns, grids: Sequence[Grid]) -> None:
        used = np.unique([column for grid in grids for column in grid.columns]).astype(np.int64)
        reals = used[columns.kinds[used] == "real"]
        self.wholes = np.setdiff1d(used, reals)
        self.scaler = Scaler(columns, reals, centred=True)
        self.inputs = np.zeros(len(used))
        place = {column: index for index, column in enumerate([*reals, *self.wholes])}

        axes, sizes = [], []
        for grid in grids:
            cells = 1
            for rank, column in enumerate(grid.columns):
                if column in reals:
                    # Odd multiples of the offset keep the grids from lining up on the diagonal.
                    stretch, length = grid.cuts / 2, grid.cuts + 1
                    offset = stretch + (grid.offset * (2 * rank + 1)) % 1
                else:
                    stretch, length = 1, columns.high[column] - columns.low[column] + 1
                    offset = -columns.low[column] if math.isfinite(length) else 0
                axes.append((place[column], stretch, offset, cells % _LARGEST_GRID))
                cells *= int(length) if math.isfinite(length) else _UNBOUNDED_CELLS
            sizes.append(min(cells, _LARGEST_GRID))
        places, self.stretches, self.offsets, strides = np.reshape(axes, (-1, 4)).T.copy()
        self.places, self.strides = places.astype(np.int64), strides.astype(np.int64)
        self.ends = np.cumsum([len(grid.columns) for grid in grids], dtype=np.int64)
        self.sizes, self.size = np.array(sizes, np.int64), sum(sizes)

    @kernel
    def apply(self, reading: Array, active: Array, learning: bool) -> None:
        """Write each grid's active feature."""
        inputs, reals = self.inputs, self.scaler.size
        self.scaler.apply(reading, inputs, learning)
        for i in range(reals):
            inputs[i] = min(max(inputs[i], -1.0), 1 - 1e-9)
        for i in range(len(self.wholes)):
            inputs[reals + i] = reading[self.wholes[i]]
        axis, first = 0, 0
        for grid in range(len(active)):
            cell = 0
            while axis < self.ends[grid]:
                along = inputs[self.places[axis]] * self.stretches[axis] + self.offsets[axis]
                cell += math.floor(along) * self.strides[axis]
                axis += 1
            active[grid] = first + cell % self.sizes[grid]
            first += self.sizes[grid]
