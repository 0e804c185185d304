"""The horde's compiled learner, fed with a `Basis`'s sparse features."""

import numpy as np
from numpy import float32

from habitus.core.errors import DivergenceError, InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, ignore
from habitus.features.basis import Basis
from habitus.features.states import UNSEEN
from habitus.horde import sweeps
from habitus.horde.learner import GvfLearner
from habitus.horde.question import Question
from habitus.horde.rules import Terms
from habitus.horde.state import bytes_needed, layout
from habitus.planning.settings import HordeSettings

REWARD, STEPS, ENDED, OUTCOMES = range(4)
"""A model's signals. From `OUTCOMES` on there is one for each outcome."""

MAX_BYTES = 4 * 10**9


class _TdLearner(GvfLearner):
    _correct = ignore  # So that it is not compiled.


class Predictors(Part):
    """A question for each option. Write the step's terms into `transition`, then call `learn`."""

    def __init__(self, count: int, basis: Basis, signals: int, settings: HordeSettings) -> None:
        self.count, self.tabular, self.interleaved = count, basis.tabular, False
        self.rows = int(min(basis.most, settings.max_features)) if count else 1
        rule = "td" if basis.one_hot else "tdrc"  # Only a table is stable uncorrected.
        if (needed := bytes_needed(layout(self.rows, signals, count, rule), 0)) > MAX_BYTES:
            raise InputError(
                f"Option models may take {MAX_BYTES / 1e9:g} GB and these need {needed / 1e9:.1f}. "
                "Use fewer options, or lower models.max_features or max_outcomes."
            )
        questions = [Question(lam=settings.lam)] * max(count, 1)
        kind = _TdLearner if rule == "td" else GvfLearner
        self.horde = kind(self.rows, signals, questions, True, rule, lazy=True)
        self.transition = self.horde.transition
        self.alphas = self.transition.terms[Terms._fields.index("alpha")]
        self.set_step_size(settings.step_size)
        self.prediction = np.zeros(signals, float32)

    def owns(self) -> Sections:
        return {self.horde: "horde"}

    def interleave(self, streams: int) -> None:
        """The horde has one trace, so with several streams it is cut on every step."""
        self.interleaved = streams > 1

    def forget(self, live: int) -> None:
        horde = self.horde
        helpers = horde.helper_base, horde.helper_credit, horde.helper_overlap
        for weights in (horde.base, horde.credit, *helpers):
            # Memory that was never written stays unallocated.
            weights[:live][weights[:live] != 0] = 0

    def set_step_size(self, step_size: float) -> None:
        """It is divided by the largest x·x so far, and cut where a long trace would overshoot."""
        self.transition.normalised = True
        for term, value in (("alpha", step_size), ("longest", 1.0)):
            self.transition.terms[Terms._fields.index(term)] = value

    @kernel
    def learn(self, live: int, x: Array, x_next: Array, terminated: bool, truncated: bool) -> None:
        """For the first `live` questions."""
        if not live:
            return
        step = self.transition
        step.count, step.terminated, step.truncated = 0, terminated, truncated or self.interleaved
        for i in range(len(x)):
            self._add_feature(x[i], 1.0, 0.0)
        for i in range(len(x)):
            self._add_feature(x_next[i], 0.0, 1.0)
        step.measure()
        self.horde._step_questions(0, live, 0, self.horde.credit[:0])
        if self.horde.diverged >= 0:
            raise DivergenceError("An option's model diverged. Lower its step_size or lam.")

    @kernel
    def cut_traces(self, x: Array) -> None:
        self.transition.rho[:] = 0
        self.learn(self.count, x[:0], x[:0], False, True)

    @kernel
    def predict(self, question: int, x: Array) -> None:
        """Fill `prediction`."""
        horde, overlap = self.horde, 0.0
        sweeps.clear(self.prediction)
        for i in range(len(x)):
            if x[i, 1]:
                row = self._row(int(x[i, 0]))
                sweeps.add_to(self.prediction, float32(x[i, 1]), horde.base[question, row])
                overlap += x[i, 1] * horde.trace[question, row]
        if overlap:
            sweeps.add_to(self.prediction, float32(overlap), horde.credit[question])

    @kernel
    def predict_all(self, x: Array, out: Array) -> None:
        for question in range(len(out)):
            self.predict(question, x)
            sweeps.clear(out[question])
            sweeps.add_to(out[question], float32(1), self.prediction)

    @kernel
    def _add_feature(self, feature: Array, now: float, then: float) -> None:
        row = self._row(int(feature[0]))
        if feature[1] and not (self.tabular and row == UNSEEN):
            self.transition.add(row, now * feature[1], then * feature[1])

    @kernel
    def _row(self, feature: int) -> int:
        if feature < self.rows:
            return feature
        return UNSEEN if self.tabular else feature % self.rows
