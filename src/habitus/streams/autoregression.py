"""Each signal from its own past, by recursive least squares."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.questions import Questions
from habitus.streams.steady import Steady

RIDGE = 10.0


class Autoregression(Part):
    """Predicts xᵀ(Σxxᵀ + ridge)⁻¹ Σx·G, where G is the coming average less the latest value.

    G is the discounted sum of the signal's changes, so Σx·G needs only a trace and no waiting.
    All horizons share the inverse, which is symmetric, so only its upper half is kept up to date.
    Signals lie along the last axis, so every loop vectorises.
    """

    saved = ("inverse", "moments", "traces", "before")

    def __init__(self, features: int, signals: int, horizons: int) -> None:
        self.inverse = np.repeat(np.eye(features)[:, :, None] / RIDGE, signals, axis=2)
        self.moments, self.traces = np.zeros((2, horizons, features, signals))
        self.before, self.gain = np.zeros((2, features, signals))
        self.damping, self.offsets = np.zeros(signals), np.zeros((horizons, signals))

    @kernel
    def update(self, x: Array, steady: Steady, questions: Questions) -> None:
        """`offsets` gets the predictions less the latest values."""
        self._include(x, steady.fresh)
        change, usable, damping = steady.change, steady.usable, self.damping
        for horizon in range(len(self.moments)):
            carry, offsets = questions.carry[horizon], self.offsets[horizon]
            offsets[:] = 0.0
            for i in range(len(x)):
                trace, moment = self.traces[horizon, i], self.moments[horizon, i]
                before, gain = self.before[i], self.gain[i]
                for signal in range(len(trace)):
                    trace[signal] = carry * trace[signal] + usable[signal] * before[signal]
                    moment[signal] += trace[signal] * usable[signal] * change[signal]
                for signal in range(len(trace)):
                    offsets[signal] += gain[signal] * damping[signal] * moment[signal]
        for i in range(len(x)):
            for signal in range(x.shape[1]):
                self.before[i, signal] = x[i, signal]

    @kernel
    def _include(self, x: Array, fresh: Array) -> None:
        """Sherman and Morrison's update. Afterwards the new inverse times x is gain × damping."""
        damping = self.damping
        damping[:] = 1.0
        for i in range(len(x)):
            gain = self.gain[i]
            gain[:] = 0.0
            for j in range(len(x)):
                row, feature = self.inverse[min(i, j), max(i, j)], x[j]
                for signal in range(len(gain)):
                    gain[signal] += row[signal] * feature[signal]
            for signal in range(len(gain)):
                damping[signal] += gain[signal] * x[i, signal]
        for signal in range(len(damping)):
            damping[signal] = fresh[signal] / damping[signal]
        for i in range(len(x)):
            for j in range(i, len(x)):
                row, left, right = self.inverse[i, j], self.gain[i], self.gain[j]
                for signal in range(len(row)):
                    row[signal] -= left[signal] * right[signal] * damping[signal]
