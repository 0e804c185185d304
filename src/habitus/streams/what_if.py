"""Each signal's future under "keep doing this action", learned off-policy."""

import math
from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.streams.behaviour import Behaviour
from habitus.streams.horizons import Horizon
from habitus.streams.levels import Levels
from habitus.streams.questions import Questions
from habitus.streams.regression import Regression
from habitus.streams.situations import Situation, TileHorde
from habitus.streams.steady import Steady

RIDGE = 1.0
"""Short runs of an action give a long horizon's matrix little weight, which more would swamp."""
LAMBDA = 0.97
STEP_SIZE = 0.1
CAUTION = 2.0
REACH = 2.0
"""How far an answer may lie outside the range of the readings so far, in units of that range."""

_JITTER_RATE = 0.02


class WhatIf(Part):
    """A linear answer, and a horde's correction of it as far as that has proved to help.

    What would have happened is never seen, so no blend could be scored against it. The share of
    the correction is a one-feature least-squares TD estimate, less `CAUTION` standard errors.
    An action's effect also shrinks to nothing as its own standard error grows past it.
    """

    saved = ("corrections", "sums", "jitter", "updates")

    def __init__(
        self,
        levels: Levels,
        situation: Situation,
        signals: int,
        horizons: Sequence[Horizon],
        actions: int,
    ) -> None:
        self.questions = Questions(horizons, actions)
        count = self.questions.count
        self.behaviour = Behaviour(actions, len(levels.x), situation.tiles.size)
        self.linear = Regression(levels, signals, count, RIDGE, LAMBDA)
        self.horde = TileHorde(situation, signals, count, "tdrc", STEP_SIZE)
        self.corrections, self.sums = np.zeros((count, signals)), np.zeros((count, signals, 3))
        self.jitter, self.updates = np.zeros((count, signals)), np.zeros(count)

    def owns(self) -> Sections:
        return {
            self.questions: "",
            self.behaviour: "behaviour",
            self.linear: "regression",
            self.horde: "horde",
        }

    @kernel
    def update(
        self,
        levels: Levels,
        situation: Situation,
        steady: Steady,
        dt: float,
        usual: Array,
        out: Array,
    ) -> None:
        """`usual` has each horizon's predictions under the log's own behaviour."""
        questions, linear, horde = self.questions, self.linear, self.horde
        rho = self.behaviour.weigh(levels.before, situation.before)
        questions.advance(dt, self.behaviour.action, rho)
        # Traces carry no ratios, which is sound only if the choice depends on nothing hidden.
        linear.lam = 0.0 if self.behaviour.probability else LAMBDA
        linear.update(levels, steady, questions)
        for question in range(questions.count):
            for signal in range(out.shape[1]):
                error = linear.errors[question, signal]
                horde.cumulants[question, signal] = error if steady.usable[signal] else np.nan
        horde.update(situation, questions)
        for question in range(questions.count):
            self.updates[question] += questions.rho[question] > 0
            for signal in range(out.shape[1]):
                correction = self._correction(question, signal, steady.usable[signal])
                offset = linear.offsets[question, signal] + correction
                base = usual[question % len(usual), signal]
                effect = steady.anchor[signal] + offset - base
                square, variance = effect * effect, self._variance(question, signal)
                answer = base + (effect * square / (square + variance) if square else 0.0)
                low, high = steady.bounds[0, signal], steady.bounds[1, signal]
                margin = REACH * (high - low)
                out[question, signal] = min(max(answer, low - margin), high + margin)

    @kernel
    def _variance(self, question: int, signal: int) -> float:
        """An estimate from n updates, each of which moves it by s, has a variance of n·s²."""
        if self.questions.rho[question]:
            moved = self.linear.errors[question, signal] ** 2 * self.linear.sways[question]
            self.jitter[question, signal] += _JITTER_RATE * (moved - self.jitter[question, signal])
        return self.updates[question] * self.jitter[question, signal]

    @kernel
    def _correction(self, question: int, signal: int, usable: float) -> float:
        before, now = self.corrections[question, signal], self.horde.values[question, signal]
        self.corrections[question, signal], sums = now, self.sums[question, signal]
        weighted = usable * self.questions.rho[question] * before
        evidence = weighted * self.linear.errors[question, signal]
        sums[0] += evidence
        sums[1] += evidence * evidence
        sums[2] += weighted * (before - self.questions.gamma[question] * now)
        proved = sums[0] - CAUTION * math.sqrt(sums[1])
        return now * proved / max(sums[2], proved) if proved > 0 else 0.0
