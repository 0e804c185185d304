"""Finding out when a Box's bounds are far wider than its readings, or too narrow for them."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.core.random import scramble
from habitus.core.snapshot import require_within
from habitus.features.columns import FEW_COLUMNS, Columns

LOWEST, HIGHEST, LAST, CHANGES, STRAYS, LOOSE, BURST_AT = range(7)

_ONE_IN, _ONE_IN_OF_MANY = 16, 256  # Sampling keeps the check cheap beside the scaling itself.
# Bounds are loose if the readings use less than this share of them. Among many columns, such as an
# image's, faint ones are usually meant to be faint.
_LEAST_USED, _LEAST_USED_OF_MANY = 1 / 10, 1 / 256
_FEWEST_CHANGES, _CHANGES_TO_EXPLORE = 4, 4000
_ROUNDING = 1e-15
_LEAST_ROOM, _ROOM_GROWTH = 1.5, 50  # Readings that use a seventh get the bounds back whole.
# Bounds burst once this share of readings overshoots them. Far ones are usually glitches.
_MARGIN, _FAR, _NEAR_SHARE, _FAR_SHARE, _GRACE = 0.05, 100, 0.02, 0.5, 200


class Bounds(Part):
    """Keeps a `record` of each column: whether its bounds are `LOOSE`, and when they burst."""

    saved, growing = ("trusted", "seen", "samples", "record"), ("record",)

    def __init__(self, columns: Columns, view: Array) -> None:
        self.columns, self.low, self.high = view, columns.low[view], columns.high[view]
        few = len(view) <= FEW_COLUMNS
        self.least_used = _LEAST_USED if few else _LEAST_USED_OF_MANY
        self.sampling = (_ONE_IN if few else _ONE_IN_OF_MANY) - 1  # As a mask of bits.
        self.trusted = not np.isfinite(self.high - self.low).any()
        self.seen, self.samples, self.record = 0, 0, np.zeros((len(view), BURST_AT + 1))

    def rows_used(self, name: str) -> int:
        return 0 if self.trusted else len(self.columns)

    def restored(self) -> None:
        self.record = grown(self.record, len(self.columns))
        require_within("a count of readings", np.array([self.seen, self.samples]), 0, 2**62)
        require_within("a burst bound", self.record[:, BURST_AT], 0, self.seen + 1)

    @kernel
    def review(self, reading: Array) -> bool:
        """Count one reading, and return whether it was sampled."""
        self.seen += 1
        if self.trusted or scramble(np.uint64(self.seen)) & np.uint64(self.sampling):
            return False
        self.samples += 1
        for i in range(len(self.columns)):
            record, value = self.record[i], reading[self.columns[i]]
            if self.samples == 1:
                record[LOWEST] = record[HIGHEST] = record[LAST] = value
            record[LOWEST] = min(record[LOWEST], value)
            record[HIGHEST] = max(record[HIGHEST], value)
            record[CHANGES] += value != record[LAST]
            record[LAST] = value
            if self._is_loose(i):
                record[LOOSE] = 1
            if not record[BURST_AT] and self._bursts(i, value):
                record[BURST_AT] = self.seen
        return True

    @kernel
    def narrowed(self, i: int) -> tuple[float, float]:
        """Bounds in the place of loose ones. They leave room, and grow back as it is used."""
        record, declared = self.record[i], self.high[i] - self.low[i]
        seen = record[HIGHEST] - record[LOWEST]
        width = min(max(_LEAST_ROOM, _ROOM_GROWTH * seen / declared) * seen, declared)
        low = (record[LOWEST] + record[HIGHEST] - width) / 2
        low = min(max(low, self.low[i]), self.high[i] - width)
        return low, low + width

    @kernel
    def _is_loose(self, i: int) -> bool:
        """An agent starts in a corner of its world, so a milder verdict takes more evidence."""
        record = self.record[i]
        used = (record[HIGHEST] - record[LOWEST]) / (self.high[i] - self.low[i])
        least = min(record[CHANGES] / _CHANGES_TO_EXPLORE, self.least_used)
        return record[CHANGES] >= _FEWEST_CHANGES and _ROUNDING < used < least

    @kernel
    def _bursts(self, i: int, value: float) -> bool:
        record, low, high = self.record[i], self.low[i], self.high[i]
        overshoot = max(low - value, value - high) / (high - low)
        if overshoot > _MARGIN:
            record[STRAYS] += 1 / (_NEAR_SHARE if overshoot < _FAR else _FAR_SHARE)
        never_within = record[LOWEST] > high or record[HIGHEST] < low
        if never_within and record[CHANGES] >= _FEWEST_CHANGES:
            return True
        return record[STRAYS] > self.samples + _GRACE
