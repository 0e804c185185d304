"""Bringing real columns to a common size: by their bounds, or else by what has been seen."""

import math
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.features.bounds import BURST_AT, LOOSE, Bounds
from habitus.features.columns import Columns

_DEVIATIONS = 2.5  # Of an unbounded column, that map to ±1.
_LIMIT = 3.0
_WARM_UP = 30


class Scaler(Part):
    """Maps the columns of `view` to about [−1, 1], and no reading beyond ±3.

    Unless `centred`, a column whose bounds include zero keeps its zero: absent things stay silent.
    """

    saved = ("shift", "scale", "variance")
    constants: ClassVar = {"scaled_deviations": _DEVIATIONS, "scaled_limit": _LIMIT}

    def __init__(self, columns: Columns, view: Array, centred: bool) -> None:
        low, high = columns.low[view], columns.high[view]
        bounded = np.isfinite(low) & np.isfinite(high)
        low, high = np.where(bounded, low, -1), np.where(bounded, high, 1)
        self.columns, self.size, self.bounded = view, len(view), bounded
        self.bounds, self.centred = Bounds(columns, view), centred
        self.adapting, self.adapting_count = np.zeros(len(view), np.int64), -1
        self.shift = np.where(centred | (low > 0) | (high < 0), (low + high) / 2, 0.0)
        reach = np.maximum(high - self.shift, self.shift - low)
        self.scale = 1 / np.where(reach > 0, reach, 1)
        self.variance = np.zeros(len(view))
        # Neighbouring columns are scaled in runs, which vectorise.
        self.runs = np.append(np.flatnonzero(np.diff(view, prepend=-2) != 1), len(view))

    def owns(self) -> Sections:
        return {self.bounds: "bounds"}

    def restored(self) -> None:
        self.adapting_count = -1  # They are listed before the next update.

    @kernel
    def apply(self, reading: Array, scaled: Array, learning: bool) -> None:
        if learning:
            if self.bounds.review(reading) or self.adapting_count < 0:
                self._follow_bounds()
            self._adapt(reading)
        self._rescale(reading, scaled)

    @kernel
    def _follow_bounds(self) -> None:
        """Narrow the loose ones, and list the columns that have none or have burst theirs."""
        count = 0
        for i in range(self.size):
            if self.bounds.record[i, BURST_AT] or not self.bounded[i]:
                self.adapting[count] = i
                count += 1
            elif self.bounds.record[i, LOOSE]:
                low, high = self.bounds.narrowed(i)
                keeps_zero = low <= 0 <= high and not self.centred
                self.shift[i] = 0.0 if keeps_zero else (low + high) / 2
                self.scale[i] = 1 / max(high - self.shift[i], self.shift[i] - low)
        self.adapting_count = count

    @kernel(long_loops=True)
    def _rescale(self, reading: Array, scaled: Array) -> None:
        # Unsigned indices spare Numba's check for negative ones, which would stop it vectorising.
        for run in range(len(self.runs) - 1):
            first, end = np.uint64(self.runs[run]), np.uint64(self.runs[run + 1])
            offset = np.uint64(self.columns[first]) - first
            for i in range(first, end):
                scaled[i] = (reading[offset + np.uint64(i)] - self.shift[i]) * self.scale[i]
                scaled[i] = min(max(scaled[i], np.float32(-_LIMIT)), np.float32(_LIMIT))

    @kernel
    def _adapt(self, reading: Array) -> None:
        for i in self.adapting[: self.adapting_count]:
            seen = self.bounds.seen - max(self.bounds.record[i, BURST_AT] - 1, 0)
            rate, surprise = 1 / seen, reading[self.columns[i]] - self.shift[i]
            if seen > _WARM_UP and self.variance[i] > 0:
                # One wild value must not flatten the column for good.
                reach = _LIMIT**2 / self.scale[i]
                surprise = min(max(surprise, -reach), reach)
            self.shift[i] += rate * surprise
            self.variance[i] = (1 - rate) * (self.variance[i] + rate * surprise**2)
            if self.variance[i] > 0:
                self.scale[i] = 1 / (_DEVIATIONS * math.sqrt(self.variance[i]))
