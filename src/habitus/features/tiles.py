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
# An integer Box, such as 0 to 255, keeps this many lowest values apart and bins the rest as many.
_LEVELS = 16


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
        spans = (columns.high - columns.low)[self.wholes]
        binned = (
            (columns.kinds[self.wholes] == "whole") & np.isfinite(spans) & (spans >= 2 * _LEVELS)
        )
        self.lows = np.nan_to_num(columns.low[self.wholes], neginf=0)
        self.squeezes = np.where(binned, _LEVELS / np.maximum(spans - _LEVELS + 1, 1), 1.0)
        lengths = dict(zip(self.wholes, np.where(binned, 2 * _LEVELS, spans + 1), strict=True))
        place = {column: index for index, column in enumerate([*reals, *self.wholes])}

        axes, sizes = [], []
        for grid in grids:
            cells = 1
            for rank, column in enumerate(grid.columns):
                if column not in lengths:
                    # Odd multiples of the offset keep the grids from lining up on the diagonal.
                    stretch, length = grid.cuts / 2, grid.cuts + 1
                    offset = stretch + (grid.offset * (2 * rank + 1)) % 1
                else:
                    stretch, length, offset = 1, lengths[column], 0
                axes.append((place[column], stretch, offset, cells % _LARGEST_GRID))
                cells *= int(length) if math.isfinite(length) else _UNBOUNDED_CELLS
            sizes.append(min(cells, _LARGEST_GRID))
        places, self.stretches, self.offsets, strides = np.reshape(axes, (-1, 4)).T.copy()
        self.places, self.strides = places.astype(np.int64), strides.astype(np.int64)
        self.ends = np.cumsum([len(grid.columns) for grid in grids], dtype=np.int64)
        self.sizes, self.size = np.array(sizes, np.int64), sum(sizes)
        self.zeros = np.cumsum(self.sizes) - self.sizes
        """Each grid's first feature. Beside a bias it says nothing, so a network may skip it."""

    @kernel
    def apply(self, reading: Array, active: Array, learning: bool) -> None:
        """Write each grid's active feature."""
        inputs, reals = self.inputs, self.scaler.size
        self.scaler.apply(reading, inputs, learning)
        for i in range(reals):
            inputs[i] = min(max(inputs[i], -1.0), 1 - 1e-9)
        for i in range(len(self.wholes)):
            level = reading[self.wholes[i]] - self.lows[i]
            inputs[reals + i] = (
                _LEVELS + (level - _LEVELS) * self.squeezes[i] if level > _LEVELS else level
            )
        axis = 0
        for grid in range(len(active)):
            cell = 0
            while axis < self.ends[grid]:
                along = inputs[self.places[axis]] * self.stretches[axis] + self.offsets[axis]
                cell += math.floor(along) * self.strides[axis]
                axis += 1
            active[grid] = self.zeros[grid] + cell % self.sizes[grid]
