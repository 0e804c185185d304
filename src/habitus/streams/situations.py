"""Each signal from the situation: a horde over tiles of a few signals each, and of the clock."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.columns import Columns, Field
from habitus.features.tiles import Tiles, Tiling, tilings
from habitus.horde.learner import GvfLearner
from habitus.horde.question import Question
from habitus.streams.history import MEAN, TREND, History
from habitus.streams.questions import Questions

LAMBDA = 0.9

_DAY, _WEEK = 86_400.0, 604_800.0
_REACH = 2.0
"""Deviations from the mean that tiles tell apart."""
_LARGEST = 1e15
"""The horde squares its errors in float32, so it skips larger cumulants."""


def _grid_count(signals: int) -> int:
    return min(48, 8 + 4 * signals)


def _signal_grids(stages: Sequence[int]) -> list[Tiling]:
    """Each stage keeps the earlier ones' grids, and draws its own from all the signals so far."""
    # Saved weights belong to these tiles, and NumPy keeps only this generator's stream fixed.
    draws = np.random.RandomState(0)
    grids: list[Tiling] = []
    for signals in stages:
        # A few signals' levels say too little without their trends.
        pool = np.r_[:signals, stages[-1] : stages[-1] + (signals if signals < 8 else 0)]
        for _ in range(len(grids), _grid_count(signals)):
            grids.append(Tiling(draws.permutation(pool)[:4].tolist(), 2, draws.rand()))
    return grids


class Situation(Part):
    """`active` holds this row's tiles, and `before` the last row's.

    `stages` has the number of signals at first, and after each time that more joined.
    """

    saved = ("active",)
    constants: ClassVar = {
        "situation_reach": _REACH,
        "first_situation_grid": str(tuple(_signal_grids([4])[0])),
    }

    def __init__(self, stages: Sequence[int], clocked: bool) -> None:
        signals = stages[-1]
        reach = Field.of(("levels and trends",), [2 * signals], "real", -_REACH, _REACH)
        columns = Columns([reach, Field.of(("clock",), [2], "real", 0, 1)])
        grids = _signal_grids(stages)
        if clocked:
            day, week = columns.view(["clock"])[:, None]
            first = _grid_count(stages[0])
            grids[first:first] = tilings(day, 6, 24) + tilings(week, 6, 7 * 24)
        self.tiles, self.inputs = Tiles(columns, grids), np.zeros(len(columns))
        self.active, self.before = np.zeros((2, len(grids)), np.int32)

    def owns(self) -> Sections:
        return {self.tiles: "tiles"}

    def restored(self) -> None:
        require_within("a remembered tile", self.active, 0, self.tiles.size)

    @kernel
    def observe(self, history: History, time: float) -> None:
        inputs, signals = self.inputs, len(history.rows)
        for signal in range(signals):
            inputs[signal] = history.scaled[MEAN, signal]
            inputs[signals + signal] = history.scaled[TREND, signal]
        inputs[-2], inputs[-1] = time % _DAY / _DAY, time % _WEEK / _WEEK
        for grid in range(len(self.active)):
            self.before[grid] = self.active[grid]
        self.tiles.apply(inputs, self.active, False)


class TileHorde(Part):
    """Learns what some other prediction misses. Write that one's TD errors into `cumulants`.

    Their discounted sum is its error, and `values` gets the estimate of that.
    """

    def __init__(
        self, situation: Situation, signals: int, questions: int, rule: str, step_size: float
    ) -> None:
        features = situation.tiles.size if questions else 1
        alpha = step_size / len(situation.active)
        asked = [Question(lam=LAMBDA)] * max(questions, 1)
        self.learner = GvfLearner(features, signals, asked, True, rule, alpha)
        # Each question has its own cumulants, so they go in as the outcomes of a sure stop.
        self.learner.transition.stop[:] = 1
        self.learner.transition.outcomes, self.values = np.zeros(
            (2, len(asked), signals), np.float32
        )
        self.cumulants, self.nothing = np.zeros((questions, signals)), np.zeros(signals, np.float32)

    def owns(self) -> Sections:
        return {self.learner: ""}

    @kernel
    def update(self, situation: Situation, questions: Questions) -> None:
        seen = self.learner.transition
        for question in range(questions.count):
            seen.gamma[question] = questions.gamma[question]
            # A ratio above 1 would multiply a step that is already as large as is safe.
            seen.rho[question] = min(questions.rho[question], 1.0)
            cumulants, outcomes = self.cumulants[question], seen.outcomes[question]
            for signal in range(len(cumulants)):
                outcomes[signal] = (
                    cumulants[signal] if abs(cumulants[signal]) < _LARGEST else np.nan
                )
        self.learner.update(situation.before, self.nothing, situation.active, self.values)
