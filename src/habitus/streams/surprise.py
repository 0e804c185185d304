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
        self.counts, self.culprit = np.zeros(signals), 0

    @kernel
    def update(self, readings: Array, predictions: Array, questions: Questions) -> float:
        total = moving = largest = 0.0
        for signal in range(len(readings)):
            squares = 0.0
            if np.isfinite(readings[signal]):
                squares = self._squares(signal, readings[signal], predictions, questions)
                moving += self.usual[0, signal] > 0 or squares > 0
            total += squares
            if squares > largest:
                self.culprit, largest = signal, squares
            for horizon in range(len(self.before)):
                self.before[horizon, signal] = predictions[horizon, signal]
        return math.sqrt(total / (len(self.before) * max(moving, 1.0)))

    @kernel
    def _squares(self, signal: int, value: float, predictions: Array, asked: Questions) -> float:
        count, total = self.counts[signal], 0.0
        self.counts[signal] += 1
        rate = max(fading_rate(count), _SLOWEST_RATE)
        for horizon in range(len(self.before) if count else 0):
            gamma, usual = asked.gamma[horizon], self.usual[horizon, signal]
            ahead = predictions[horizon, signal] - value
            square = (value + gamma * ahead - self.before[horizon, signal]) ** 2
            if square and count > _WARM_UP:
                total += min(square / usual, LARGEST**2)
            counted = min(square, _MOST_COUNTED**2 * usual) if usual else square
            self.usual[horizon, signal] += rate * (counted - usual)
        return total
