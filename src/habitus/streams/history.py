"""Each signal's past as moving averages and lags, scaled by what has been seen so far."""

import math
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.steady import Steady, fading_rate

RATES = (0.3, 0.1, 0.03, 0.01, 0.0)
"""Of the exponential moving averages. The last is the running mean."""

AVERAGES = len(RATES)
TREND, MEAN = 0, AVERAGES - 1
LAGS = 4
_LIMIT = 8.0


class History(Part):
    """`offsets` has a row for each average, then each lag: its distance from the latest value.

    `scaled` has the same rows in units of their own root mean square, then a row of ones.
    """

    saved = ("offsets", "squares", "rows")
    constants: ClassVar = {"average_rates": str(RATES), "lags": LAGS}

    def __init__(self, signals: int) -> None:
        self.offsets, self.squares = np.zeros((2, AVERAGES + LAGS, signals))
        self.scaled = np.ones((AVERAGES + LAGS + 1, signals))
        self.rows = np.zeros(signals)

    @kernel
    def observe(self, steady: Steady) -> None:
        offsets, rows, change, fresh = self.offsets, self.rows, steady.change, steady.fresh
        for signal in range(len(rows)):
            rows[signal] += fresh[signal]
        for average in range(AVERAGES):
            row, least = offsets[average], RATES[average]
            for signal in range(len(row)):
                rate = fresh[signal] * max(least, 1 / max(rows[signal], 1.0))
                row[signal] = (1 - rate) * (row[signal] - change[signal])
        for lag in range(LAGS - 1, -1, -1):
            row, later = offsets[AVERAGES + lag], offsets[AVERAGES + lag - 1]
            for signal in range(len(row)):
                row[signal] = (later[signal] if lag else 0.0) - change[signal]
        for place in range(len(offsets)):
            self._scale(offsets[place], self.squares[place], fresh, self.scaled[place])

    @kernel
    def _scale(self, offsets: Array, squares: Array, fresh: Array, scaled: Array) -> None:
        rows = self.rows
        for signal in range(len(offsets)):
            offset, rate = offsets[signal], fresh[signal] * fading_rate(rows[signal])
            squares[signal] += rate * (offset * offset - squares[signal])
            deviations = offset / (math.sqrt(squares[signal]) + 1e-150)
            scaled[signal] = min(max(deviations, -_LIMIT), _LIMIT)
