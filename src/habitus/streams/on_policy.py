"""Each signal's future if things go on as in the log: moving averages and learners, blended."""

from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.streams.autoregression import Autoregression
from habitus.streams.blend import SIMPLE, Blend
from habitus.streams.guard import Guard
from habitus.streams.history import AVERAGES, MEAN, History
from habitus.streams.horizons import Horizon
from habitus.streams.levels import Levels
from habitus.streams.questions import Questions
from habitus.streams.regression import Regression
from habitus.streams.situations import Situation, TileHorde
from habitus.streams.steady import Steady

RIDGE, LAMBDA = 30.0, 0.97
STEP_SIZE = 0.2


class OnPolicyEnsemble(Part):
    """The horde learns each signal twice: what the latest value misses, which suits a drifting
    signal, and what the mean misses, which suits one that keeps coming back.
    """

    saved = ("mean",)

    def __init__(
        self, history: History, levels: Levels, situation: Situation, horizons: Sequence[Horizon]
    ) -> None:
        (features, signals), count = history.scaled.shape, len(horizons)
        self.questions = Questions(horizons, 1)
        self.own = Autoregression(features, signals, count)
        self.linear = Regression(levels, signals, count, RIDGE, LAMBDA)
        self.horde = TileHorde(situation, 2 * signals, count, "td", STEP_SIZE)
        self.blend, self.mean = Blend(signals, count), np.zeros(signals)
        self.guard = Guard(signals, count)

    def owns(self) -> Sections:
        return {
            self.questions: "",
            self.own: "autoregression",
            self.linear: "regression",
            self.horde: "horde",
            self.blend: "blend",
            self.guard: "guard",
        }

    @kernel
    def update(
        self,
        history: History,
        levels: Levels,
        situation: Situation,
        steady: Steady,
        dt: float,
        out: Array,
    ) -> None:
        questions = self.questions
        questions.advance(dt, 0, 1.0)
        self.own.update(history.scaled, steady, questions)
        self.linear.update(levels, steady, questions)
        self._find_misses(history.offsets[MEAN], steady)
        self.horde.update(situation, questions)
        for horizon in range(questions.count):
            self._gather(horizon, history.offsets, self.blend.members[horizon])
        self.blend.update(steady, questions, out)
        self.guard.update(steady, questions, self.blend, out)

    @kernel
    def _find_misses(self, mean: Array, steady: Steady) -> None:
        signals = len(mean)
        for horizon in range(self.questions.count):
            gamma, cumulants = self.questions.gamma[horizon], self.horde.cumulants[horizon]
            for signal in range(signals):
                change = steady.change[signal] if steady.usable[signal] else np.nan
                cumulants[signal] = change
                cumulants[signals + signal] = change + gamma * mean[signal] - self.mean[signal]
        for signal in range(signals):
            self.mean[signal] = mean[signal]

    @kernel
    def _gather(self, horizon: int, averages: Array, members: Array) -> None:
        misses, signals = self.horde.values[horizon], len(self.mean)
        for average in range(AVERAGES):
            for signal in range(signals):
                members[1 + average, signal] = averages[average, signal]
        for signal in range(signals):
            members[SIMPLE, signal] = self.own.offsets[horizon, signal]
            members[SIMPLE + 1, signal] = self.linear.offsets[horizon, signal]
            members[SIMPLE + 2, signal] = misses[signal]
            members[SIMPLE + 3, signal] = self.mean[signal] + misses[signals + signal]
