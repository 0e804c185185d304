"""The weighted average of several predictors that has done best so far, for each signal."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.history import AVERAGES
from habitus.streams.questions import Questions
from habitus.streams.steady import Steady

SIMPLE = 1 + AVERAGES
"""The first members are the latest value and the moving averages."""
MEMBERS = SIMPLE + 5
"""Then come four learners, and the next shorter horizon's blend with its move stretched."""
STRETCH = 3.0

CAUTION = 1.2
"""Standard errors by which a member must improve on the best simple one before it gets weight."""

_MEMORY_ROWS, _MEMORY_HORIZONS = 5000.0, 200.0
_SLOWEST_PERIOD = 16


class Blend(Part):
    """Least-squares TD(1) with the members' predictions as features, and weights on the simplex.

    That minimises the squared error against what then happened. All predictions are
    offsets from the latest value, so member 0 is always zero. Write the averages and the
    learners into `members`.
    """

    saved = ("matrix", "vector", "noise", "traces", "weights", "before", "steps")

    def __init__(self, signals: int, questions: int) -> None:
        self.matrix = np.zeros((questions, MEMBERS, MEMBERS, signals))
        self.noise = np.zeros((questions, SIMPLE, MEMBERS, signals))
        self.members, self.before, self.vector, self.traces, self.weights = np.zeros(
            (5, questions, MEMBERS, signals)
        )
        self.weights[:, 0] = 1
        self.steps = 0
        self.drops, self.errors = np.zeros((MEMBERS, signals)), np.zeros(signals)
        self.slopes, self.mirrored = np.zeros((2, MEMBERS))

    @kernel
    def update(self, steady: Steady, questions: Questions, out: Array) -> None:
        """Learn from the latest row, and put each question's predictions in `out`."""
        self.steps = max(self.steps, 0) + 1
        # Weights move slowly once there is data, so signals take turns.
        period = min(1 + self.steps // 200, _SLOWEST_PERIOD)
        for question in questions.order:
            shorter = questions.shorter[question]
            members = MEMBERS if shorter >= 0 else MEMBERS - 1
            if shorter >= 0:
                stretched, nearer = self.members[question, -1], out[shorter]
                for signal in range(len(nearer)):
                    stretched[signal] = STRETCH * (nearer[signal] - steady.anchor[signal])
            self._learn(question, members, steady, questions)
            for signal in range(self.steps % period, out.shape[1], period):
                self._reweigh(question, members, signal)
            self._combine(question, steady.anchor, out[question])

    @kernel
    def forget(self, question: int, signal: int) -> None:
        """Start again from the latest value."""
        for i in range(MEMBERS):
            self.matrix[question, i, :, signal] = 0.0
            self.noise[question, :, i, signal] = 0.0
            self.vector[question, i, signal] = self.traces[question, i, signal] = 0.0
            self.weights[question, i, signal] = i == 0

    @kernel
    def _learn(self, question: int, members: int, steady: Steady, questions: Questions) -> None:
        gamma = questions.gamma[question]
        memory = _MEMORY_ROWS + _MEMORY_HORIZONS / max(1 - gamma, 1e-9)
        keep = 1 - 1 / min(self.steps + 1.0, memory)
        carry, traces = keep * questions.carry[question], self.traces[question]
        usable, change, drops, errors = steady.usable, steady.change, self.drops, self.errors
        for i in range(members):
            trace, drop, vector = traces[i], drops[i], self.vector[question, i]
            before, now = self.before[question, i], self.members[question, i]
            for signal in range(len(trace)):
                trace[signal] = carry * trace[signal] + usable[signal] * before[signal]
                drop[signal] = usable[signal] * (before[signal] - gamma * now[signal])
            for signal in range(len(trace)):
                moment = trace[signal] * usable[signal] * change[signal]
                vector[signal] = keep * vector[signal] + moment
        for i in range(1, members):
            for j in range(1, members):
                row, trace, drop = self.matrix[question, i, j], traces[i], drops[j]
                for signal in range(len(row)):
                    row[signal] = keep * row[signal] + trace[signal] * drop[signal]
        for simple in range(SIMPLE):
            theirs, drop = traces[simple], drops[simple]
            for signal in range(len(errors)):
                errors[signal] = usable[signal] * change[signal] - drop[signal]
            for i in range(members):
                row, trace = self.noise[question, simple, i], traces[i]
                for signal in range(len(row) if i != simple else 0):
                    evidence = errors[signal] * (trace[signal] - theirs[signal])
                    row[signal] = keep * keep * row[signal] + evidence * evidence

    @kernel
    def _reweigh(self, question: int, members: int, signal: int) -> None:
        """Move weight from the least useful member to the most: one pairwise Frank–Wolfe step."""
        matrix, weights = self.matrix[question, :, :, signal], self.weights[question, :, signal]
        slopes, mirrored, leader, least = self.slopes, self.mirrored, 0, np.inf
        for i in range(MEMBERS):
            slopes[i], mirrored[i] = -self.vector[question, i, signal], 0.0
        for j in range(1, MEMBERS):
            for i in range(MEMBERS if weights[j] else 0):
                slopes[i] += matrix[i, j] * weights[j]
            for i in range(SIMPLE if weights[j] else 0):
                mirrored[i] += matrix[j, i] * weights[j]
        for i in range(SIMPLE):
            # Member i's squared error up to a constant, with the blend completing recent targets.
            loss = matrix[i, i] + slopes[i] - mirrored[i] - self.vector[question, i, signal]
            if loss < least:
                leader, least = i, loss
        best, worst = 0, -1
        for i in range(members):
            slopes[i] += CAUTION * math.sqrt(self.noise[question, leader, i, signal])
            if slopes[i] < slopes[best]:
                best = i
            if weights[i] > 0 and (worst < 0 or slopes[i] > slopes[worst]):
                worst = i
        curve = (
            matrix[best, best] + matrix[worst, worst] - matrix[best, worst] - matrix[worst, best]
        )
        if curve > 0:
            moved = min(weights[worst], (slopes[worst] - slopes[best]) / curve)
            weights[worst] -= moved
            weights[best] += moved

    @kernel
    def _combine(self, question: int, anchor: Array, out: Array) -> None:
        for signal in range(len(out)):
            out[signal] = anchor[signal]
        for i in range(1, MEMBERS):
            now, before = self.members[question, i], self.before[question, i]
            weights = self.weights[question, i]
            for signal in range(len(out)):
                out[signal] += weights[signal] * now[signal]
                before[signal] = now[signal]
