"""Binary features. Tile coding and one-hot coding are the same thing: grids over some columns."""

import math
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.features.bounds import BURST_AT, HIGHEST, LOOSE, LOWEST, Bounds
from habitus.features.columns import Columns
from habitus.features.scaling import Scaler

# A grid with more cells than this prime shares weights between them.
_LARGEST_GRID = 32_749
_UNBOUNDED_CELLS = 1021
# An integer Box, such as 0 to 255, keeps this many lowest values apart and bins the rest as many.
_LEVELS = 16
_LARGEST_LEVEL = 2.0**63  # A cell's number is an int64.


class Tiling(NamedTuple):
    """A grid has one active cell. Whole columns count as they are; real ones are cut in `cuts`."""

    columns: Sequence[int]
    cuts: int = 1
    offset: float = 0.0


def one_hot(view: Array) -> list[Tiling]:
    return [Tiling([column]) for column in view]


def tilings(view: Array, count: int, cuts: int) -> list[Tiling]:
    """`count` grids over all of `view`, each shifted a little (Sutton and Barto, 2018, §9.5.4)."""
    return [Tiling(list(view), cuts, index / count) for index in range(count)]


class Tiles(Part):
    constants: ClassVar = {
        "largest_grid": _LARGEST_GRID,
        "unbounded_cells": _UNBOUNDED_CELLS,
        "integer_levels": _LEVELS,
    }

    def __init__(self, columns: Columns, grids: Sequence[Tiling]) -> None:
        used = np.unique([column for grid in grids for column in grid.columns]).astype(np.int64)
        reals = used[columns.kinds[used] == "real"]
        self.wholes = np.setdiff1d(used, reals)
        self.scaler = Scaler(columns, reals, centred=True)
        self.inputs = np.zeros(len(used))
        spans = (columns.high - columns.low)[self.wholes]
        binned = (
            (columns.kinds[self.wholes] == "whole") & np.isfinite(spans) & (spans >= 2 * _LEVELS)
        )
        self.lows, self.spans = np.nan_to_num(columns.low[self.wholes], neginf=0), spans
        self.squeezes = np.where(binned, _LEVELS / np.maximum(spans - _LEVELS + 1, 1), 1.0)
        self.binned, self.bounds = np.flatnonzero(binned), Bounds(columns, self.wholes[binned])
        self.stale = False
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

    def owns(self) -> Sections:
        return {self.scaler: "", self.bounds: "whole_bounds"}

    def restored(self) -> None:
        self.stale = True

    @kernel
    def _fit_bins(self) -> None:
        """Where the bounds have proved wrong, bin the range that has been seen."""
        self.stale = False
        for row in range(len(self.binned)):
            record, i = self.bounds.record[row], self.binned[row]
            if record[LOOSE] or record[BURST_AT]:
                self.lows[i] = record[LOWEST]
                self.spans[i] = max(record[HIGHEST] - record[LOWEST], 2 * _LEVELS - 1)
                self.squeezes[i] = _LEVELS / (self.spans[i] - _LEVELS + 1)

    @kernel
    def apply(self, reading: Array, active: Array, learning: bool) -> None:
        """Write each grid's active feature. A reading beyond the bounds counts as at them."""
        if (learning and self.bounds.review(reading)) or self.stale:
            self._fit_bins()
        inputs, reals = self.inputs, self.scaler.size
        self.scaler.apply(reading, inputs, learning)
        for i in range(reals):
            inputs[i] = min(max(inputs[i], -1.0), 1 - 1e-9)
        for i in range(len(self.wholes)):
            level = reading[self.wholes[i]] - self.lows[i]
            if self.spans[i] < math.inf:
                level = min(max(level, 0.0), self.spans[i])
            if not abs(level) < _LARGEST_LEVEL:
                level = np.fmod(level, _LARGEST_GRID)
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
