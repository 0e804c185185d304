"""One step of experience, in the form that the learner reads."""

from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within
from habitus.horde.question import Question
from habitus.horde.rules import Terms


class GvfTransition(Part):
    """Write into `rho`, `pi`, `gamma`, `stop`, `rate`, `divergence` (one number a question),
    `outcomes`, `dt`, `terminated` and `truncated`. Each keeps its value until it is written again.

    `outcomes` has one row, or is replaced from Python by an array with a row a question.
    """

    saved = ("norm",)

    def __init__(
        self, features: int, signals: int, questions: Sequence[Question], sparse: bool
    ) -> None:
        self.sparse = sparse
        self.terms = np.array([_standing_terms(question) for question in questions]).T.copy()
        self.rho, self.pi, self.gamma, self.stop, self.rate, self.divergence = self.terms[:6]
        self.signals = np.zeros(signals, np.float32)
        self.outcomes = np.zeros((1, signals), np.float32)
        self.dt, self.terminated, self.truncated = 1.0, False, False
        # The features of x or x′, each once, with their values in both. After the `leading`
        # ones, all are 0 in x.
        self.count = self.leading = 0
        self.rows, self.places = np.arange(features, dtype=np.uint32), np.zeros(features, np.uint32)
        self.now, self.then = np.zeros((2, features), np.float32)
        self.now_now = self.now_then = self.then_then = 0.0
        self.norm, self.normalised = 1.0, False

    def set_step_size(self, step_size: float | Array | None) -> None:
        """α for all questions or for each. `None` chooses a safe α on every step."""
        alpha, longest = (0.1, 0.5) if step_size is None else (step_size, np.inf)
        self.terms[Terms._fields.index("alpha")] = alpha
        self.terms[Terms._fields.index("longest")] = longest
        self.normalised = step_size is None
        if not self.normalised:
            self.norm = 1.0

    def restored(self) -> None:
        require_within("norm", self.norm, 1, np.inf)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)  # A copy's named terms must be views of its own table.
        self.rho, self.pi, self.gamma, self.stop, self.rate, self.divergence = self.terms[:6]

    @kernel
    def observe(self, x: Array, signals: Array, x_next: Array) -> None:
        """Take the features (indices if `sparse`, else values) and the signals."""
        self.count = 0
        if self.sparse:
            for feature in x:
                self.add(int(feature), 1.0, 0.0)
            for feature in x_next:
                self.add(int(feature), 0.0, 1.0)
        else:
            now, then, self.count = self.now, self.then, len(x)
            for feature in range(len(x)):
                now[feature], then[feature] = x[feature], x_next[feature]
        kept = self.signals
        for signal in range(len(kept)):
            kept[signal] = signals[signal]
        self.measure()

    @kernel
    def add(self, feature: int, now: float, then: float) -> None:
        """Add to one feature of a sparse x and x′. Call `measure` after the last."""
        place = self.places[feature]
        if place >= self.count or self.rows[place] != feature:
            place = self.places[feature] = self.count
            self.rows[place], self.now[place], self.then[place] = feature, 0, 0
            self.count += 1
        self.now[place] += now
        self.then[place] += then

    @kernel(reorder=True)
    def measure(self) -> None:
        now_now = now_then = then_then = 0.0
        for place in range(self.count):
            now, then = np.float64(self.now[place]), np.float64(self.then[place])
            now_now += now * now
            now_then += now * then
            then_then += then * then
        self.set_overlaps(now_now, now_then, then_then)
        self.leading = self.count
        while self.leading and not self.now[self.leading - 1]:
            self.leading -= 1

    @kernel
    def set_overlaps(self, now_now: float, now_then: float, then_then: float) -> None:
        self.now_now, self.now_then, self.then_then = now_now, now_then, then_then
        if self.normalised:
            self.norm = max(self.norm, now_now)


def _standing_terms(question: Question) -> Terms:
    gamma = 1.0 if question.gamma is None else question.gamma
    timed = question.rate is not None
    return Terms(1.0, 1.0, gamma, 0.0, question.rate or 0.0, 0.0, question.lam, 0.0, 0.0, timed)
