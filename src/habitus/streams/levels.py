"""The dense features that all signals share: every signal's level and trend, and a bias."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part
from habitus.streams.history import MEAN, TREND, History
from habitus.streams.steady import Steady

WIDEST = 95
"""More signals than this share features, since the cost grows with their square."""

_LIMIT = 16.0
"""In deviations. A clipped row is a wrong equation, and a long horizon multiplies its error."""
_SLACK = 3.0
_WARM_UP = 30


class Levels(Part):
    """`x` is this row, `before` the last, and `restated` the last by this row's mean and units.

    A TD error takes any drift of the scaling for a drift of the signal, once for each row of the
    horizon. So it compares `restated` with `x`, and a unit changes only when it is far off.
    `shrinks` then holds the factor by which each feature fell, so that a learner can follow.
    """

    saved = ("x", "trends", "units", "rows")
    constants: ClassVar = {"widest_levels": WIDEST}

    def __init__(self, stages: Sequence[int]) -> None:
        # A signal that joins later takes a free feature or none: sharing would spoil a learned one.
        signals = max(stages[0], min(stages[-1], WIDEST))
        self.width, self.share = min(signals, WIDEST), math.ceil(signals / WIDEST) ** -0.5
        self.size = 2 * self.width + 1
        whole_vectors = 32 if self.size > 48 else 4
        padded = math.ceil(self.size / whole_vectors) * whole_vectors
        self.x, self.before, self.restated = np.zeros((3, padded))
        self.shrinks = np.ones(padded)
        self.trends, self.units = np.zeros(signals), np.zeros((2, signals))
        self.rows, self.settled = 0, False

    @kernel
    def observe(self, history: History, steady: Steady) -> None:
        self.rows += 1
        self.settled = self.rows > _WARM_UP
        for i in range(len(self.x)):
            self.before[i], self.shrinks[i] = self.x[i], 1.0
            self.x[i] = self.restated[i] = i == self.size - 1
        for signal in range(len(self.trends)):
            level, trend = history.offsets[MEAN, signal], history.offsets[TREND, signal]
            self._add(
                0, signal, level + steady.change[signal], level, history.squares[MEAN, signal]
            )
            self._add(1, signal, self.trends[signal], trend, history.squares[TREND, signal])
            self.trends[signal] = trend

    @kernel
    def _add(self, kind: int, signal: int, before: float, now: float, square: float) -> None:
        spread, unit = math.sqrt(square), self.units[kind, signal]
        place, reach = kind * self.width + signal % self.width, _LIMIT * spread
        if not (self.settled and unit / _SLACK < spread < unit * _SLACK):
            # After a still larger leap, what was learned about the feature is of no use.
            if self.settled and self.share == 1 and unit / _SLACK**2 < spread < unit * _SLACK**2:
                self.shrinks[place] = spread / unit
                self.before[place] /= spread / unit
            unit = self.units[kind, signal] = spread
        if unit:
            self.restated[place] += self.share * min(max(before, -reach), reach) / unit
            self.x[place] += self.share * min(max(now, -reach), reach) / unit
