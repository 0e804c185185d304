"""Noticing a number that stands for "missing", such as −200 or −9999."""

import numpy as np

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part

CUSTOMARY = (-200, -32768, 32767, 65535, *(s * (10**n - 1) for s in (1, -1) for n in range(3, 8)))

_KEPT = 6
"""A signal with fewer values than this is a setting or a flag, whose gaps mean nothing."""
_FAR, _FAR_IF_CUSTOMARY = 3.0, 0.25
"""The gap to the other values, in units of their range."""


class Extremes(Part):
    """For each column and each end, the most extreme values and how often the very last came."""

    def __init__(self, columns: int) -> None:
        # Of the values, then of their negatives.
        self.lowest = np.full((columns, 2, _KEPT), np.inf)
        self.repeats, self.counts = np.zeros((columns, 2), np.int64), np.zeros(columns, np.int64)

    @kernel
    def add(self, values: Array) -> None:
        for row in range(len(values)):
            for column in range(values.shape[1]):
                if np.isfinite(values[row, column]):
                    self.counts[column] += 1
                    self._insert(column, 0, values[row, column])
                    self._insert(column, 1, -values[row, column])

    @kernel
    def _insert(self, column: int, end: int, value: float) -> None:
        lowest = self.lowest[column, end]
        if value <= lowest[0]:
            self.repeats[column, end] = self.repeats[column, end] * (value == lowest[0]) + 1
        if value < lowest[-1]:
            for place in range(_KEPT):
                if value == lowest[place]:
                    return
                if value < lowest[place]:
                    value, lowest[place] = lowest[place], value

    def require_none(self, names: dict[int, str], so_far: bool = False) -> None:
        """`so_far` means that more is to come, and a gap may yet fill. Only custom counts then."""
        varied = np.flatnonzero(np.isfinite(self.lowest[:, 0, -1]))
        last, second = self.lowest[varied, :, 0], self.lowest[varied, :, 1]
        gaps = (second - last) / -second.sum(axis=1, keepdims=True)
        values, repeats = last * [1, -1] + 0.0, self.repeats[varied]
        customary = np.isin(np.trunc(values), CUSTOMARY) & (values * 10 == np.round(values * 10))
        # A value that fills most of a column is its resting level.
        suspect = (gaps > _FAR) & (2 * repeats < self.counts[varied, None]) & (not so_far)
        suspect = (suspect | (customary & (gaps > _FAR_IF_CUSTOMARY))) & (repeats > 1)
        for place, end in np.argwhere(suspect):
            if varied[place] in names:
                value, (low, high) = repr(float(values[place, end])), second[place] * [1, -1]
                value = value.removesuffix(".0")
                raise InputError(
                    f"{names[varied[place]]!r} reads {value} in {repeats[place, end]:,} rows, far "
                    f"from its other values (about {low:.4g} to {high:.4g}). If that marks a "
                    f"missing value, add --missing {value}. If it is real, add --missing none."
                )
