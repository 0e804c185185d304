"""How unexpected a row is."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.questions import Questions
from habitus.streams.steady import fading_rate

LARGEST = 100.0
"""A signal that never moved before is infinitely surprising, and counts as this."""

_WARM_UP = 20
_SLOWEST_RATE = 1e-3
_MOST_COUNTED = 10.0


class Surprise(Part):
    """The root mean square of the on-policy TD errors, each in units of its usual size.

    That is about 1 on an ordinary row. `culprit` is the signal with the largest share.
    """

    saved = ("before", "usual", "counts")

    def __init__(self, signals: int, horizons: int) -> None:
        self.before, self.usual = np.zeros((2, horizons, signals))
        self.counts, self.rates, self.squares = np.zeros((3, signals))
        self.culprit = 0

    @kernel
    def update(self, readings: Array, predictions: Array, questions: Questions) -> float:
        counts, rates, squares = self.counts, self.rates, self.squares
        for signal in range(len(readings)):
            count, read = counts[signal], np.isfinite(readings[signal])
            rates[signal] = max(fading_rate(count), _SLOWEST_RATE) if read and count else 0.0
            counts[signal], squares[signal] = count + read, 0.0
        for horizon in range(len(self.before)):
            self._add(horizon, questions.gamma[horizon], readings, predictions[horizon])
        total = moving = largest = 0.0
        for signal in range(len(readings)):
            moving += rates[signal] > 0 and (self.usual[0, signal] > 0 or squares[signal] > 0)
            total += squares[signal]
            if squares[signal] > largest:
                self.culprit, largest = signal, squares[signal]
        return math.sqrt(total / (len(self.before) * max(moving, 1.0)))

    @kernel
    def _add(self, horizon: int, gamma: float, readings: Array, predictions: Array) -> None:
        before, usuals = self.before[horizon], self.usual[horizon]
        counts, rates, squares = self.counts, self.rates, self.squares
        for signal in range(len(readings)):
            value, usual, rate = readings[signal], usuals[signal], rates[signal]
            td_error = value + gamma * (predictions[signal] - value) - before[signal]
            square, warm = td_error**2 if rate else 0.0, counts[signal] > _WARM_UP + 1
            squares[signal] += min(square / usual, LARGEST**2) if warm & (square > 0) else 0.0
            counted = min(square, _MOST_COUNTED**2 * usual) if usual else square
            usuals[signal], before[signal] = usual + rate * (counted - usual), predictions[signal]
