"""Noticing a number that stands for "missing", such as −200 or −9999."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part

_CUSTOMARY = (-200, -32768, 32767, 65535, *(s * (10**n - 1) for s in (1, -1) for n in range(3, 8)))
_KEPT = 6
"""A signal with fewer values than this is a setting or a flag, whose gaps mean little."""
_FAR, _FAR_IF_CUSTOMARY = 3.0, 0.25
"""The gap to the other values, in units of their range."""


class Extremes(Part):
    """For each series: its counts, its lowest values and lowest negatives, and their repeats."""

    def __init__(self, series: int) -> None:
        self.numbers, self.texts = np.zeros((2, series), np.int64)
        self.lowest, self.repeats = np.full((series, 2, _KEPT), np.inf), np.zeros((series, 2))

    @kernel
    def add(self, values: Array, series: Array, marked: Array) -> None:
        """`marked` is set where a value is a customary marker, judged by the values up to it."""
        for place, value in enumerate(values):
            one = series[place]
            self.texts[one] += np.isinf(value)
            self.numbers[one] += np.isfinite(value)
            for end, signed in enumerate((value, -value)):
                if -np.inf < signed < self.lowest[one, end, -1] and self._insert(one, end, signed):
                    marked[place] |= _is_customary(value) and self.is_marker(one, end)

    @kernel
    def _insert(self, one: int, end: int, value: float) -> bool:
        """Whether it is the lowest so far."""
        lowest = self.lowest[one, end]
        extreme = value <= lowest[0]
        if extreme:
            self.repeats[one, end] = self.repeats[one, end] * (value == lowest[0]) + 1
        for place in range(_KEPT):
            if value == lowest[place]:
                break
            if value < lowest[place]:
                value, lowest[place] = lowest[place], value
        return extreme

    @kernel
    def is_marker(self, one: int, end: int) -> bool:
        """Whether the lowest value, or at `end` 1 the highest, stands for "missing"."""
        lowest, repeats = self.lowest[one], self.repeats[one, end]
        last, second, varied = lowest[end, 0], lowest[end, 1], np.isfinite(lowest[0, -1])
        gap = (second - last) / abs(second + lowest[1 - end, int(varied)])
        if not _is_customary(-last if end else last):  # What fills most of a column is its rest.
            return varied and gap > _FAR and 1 < repeats < self.numbers[one] / 2
        if last <= -999 and not end:
            return second >= 0 or gap > _FAR_IF_CUSTOMARY
        return varied and gap > (_FAR_IF_CUSTOMARY if repeats > 1 else _FAR)


@kernel
def _is_customary(value: float) -> bool:
    return np.trunc(value) in _CUSTOMARY and abs(value * 10 - np.round(value * 10)) < 0.01
