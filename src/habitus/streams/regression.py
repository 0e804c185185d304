"""Each signal from all the signals, by least-squares TD(λ) (Boyan, 2002)."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.levels import Levels
from habitus.streams.questions import Questions
from habitus.streams.steady import Steady


class Regression(Part):
    """A question's signals share its trace and its inverse matrix, as they share a horde's trace.

    `offsets` holds the predictions less the latest values, and `errors` the latest TD errors.
    An error's square times `sways` is about the squared move that it gave a typical prediction.
    """

    saved = ("inverses", "weights", "traces")

    def __init__(
        self, levels: Levels, signals: int, questions: int, ridge: float, lam: float
    ) -> None:
        padded, self.lam = len(levels.x), lam
        self.inverses = np.tile(np.eye(levels.size, padded) / ridge, (questions, 1, 1))
        self.weights = np.zeros((questions, signals, padded))
        self.traces = np.zeros((questions, padded))
        self.offsets, self.errors = np.zeros((2, questions, signals))
        self.sways = np.zeros(questions)
        self.drop, self.gain, self.pull = np.zeros((3, padded))

    @kernel
    def update(self, levels: Levels, steady: Steady, questions: Questions) -> None:
        for i in range(levels.size):
            if levels.shrinks[i] != 1:
                self._change_unit(i, levels.shrinks[i])
        for question in range(questions.count):
            gamma, rho = questions.gamma[question], questions.rho[question] * levels.settled
            trace, carry = self.traces[question], self.lam * questions.carry[question]
            for i in range(len(trace)):
                trace[i] = carry * trace[i] + rho * levels.before[i]
                self.drop[i] = levels.restated[i] - gamma * levels.x[i]
            learning = rho > 0 and self._include(self.inverses[question], trace)
            here, everywhere = dot(self.gain, levels.x), self.gain[levels.size - 1]
            self.sways[question] = everywhere**2 + here**2 / levels.size
            for signal in range(len(steady.change)):
                weights, error = self.weights[question, signal], 0.0
                if learning and steady.usable[signal]:
                    error = steady.change[signal] - dot(weights, self.drop)
                self.errors[question, signal] = error
                self.offsets[question, signal] = (
                    _add_then_dot(weights, error, self.gain, levels.x)
                    if error
                    else dot(weights, levels.x)
                )

    @kernel
    def _change_unit(self, feature: int, shrink: float) -> None:
        for question in range(len(self.traces)):
            self.traces[question, feature] /= shrink
            for signal in range(self.weights.shape[1]):
                self.weights[question, signal, feature] *= shrink
            for other in range(self.inverses.shape[1]):
                self.inverses[question, feature, other] *= shrink
                self.inverses[question, other, feature] *= shrink

    @kernel
    def _include(self, inverse: Array, trace: Array) -> bool:
        """Add trace ⊗ drop to the matrix behind `inverse`, unless that would make it singular."""
        gain, pull = self.gain, self.pull
        pull[:] = 0.0
        for i in range(len(inverse)):
            gain[i] = _add_and_dot(pull, self.drop[i], inverse[i], trace)
        divisor = 1 + dot(self.drop, gain)
        if abs(divisor) < 1e-6:
            return False
        for i in range(len(inverse) - 1, -1, -1):  # The last rows read are still in the cache.
            gain[i] /= divisor
            add_to(inverse[i], -gain[i], pull)
        return True


@kernel(reorder=True)
def dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(reorder=True)
def add_to(values: Array, amount: float, row: Array) -> None:
    for i in range(len(values)):
        values[i] += amount * row[i]


@kernel(reorder=True)
def _add_then_dot(values: Array, amount: float, row: Array, other: Array) -> float:
    """`add_to`, and the new values times `other`, in one pass."""
    total = 0.0
    for i in range(len(values)):
        value = values[i] = values[i] + amount * row[i]
        total += value * other[i]
    return total


@kernel(reorder=True)
def _add_and_dot(values: Array, amount: float, row: Array, other: Array) -> float:
    """`add_to`, and the row times `other`, in one pass."""
    total = 0.0
    for i in range(len(values)):
        total += row[i] * other[i]
        values[i] += amount * row[i]
    return total
