"""Holding the blend back as soon as what it learned stops applying."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.streams.alarm import Alarm
from habitus.streams.blend import Blend
from habitus.streams.questions import Questions
from habitus.streams.steady import Steady

OURS, LAST = range(2)

REACH = 1.5
"""How far a prediction may lie from the last value, in its largest error since an alarm."""

_FEWEST_ROWS = 3
"""In a round. One row's two errors differ too much by luck."""
_BEST_SCORE, _WORST_SCORE = -3.0, 1000.0
_RESTART_ROWS, _RESTART_ROUNDS = 2000, 40
"""An alarm must outlast both before the blend forgets. They double each time, so nights pass."""


class Guard(Part):
    """Races the blend against the last value, in rounds of one horizon. While the alarm sounds,
    the next shorter horizon's prediction is given, or else the last value.

    An error is the discounted sum of the TD errors after it. Summing those before it gives the
    same total of squares, with no wait for the future.
    """

    saved = ("before", "errors", "squares", "rounds", "reach", "waited", "restarts")

    def __init__(self, signals: int, questions: int) -> None:
        self.before, self.errors, self.squares = np.zeros((3, questions, 2, signals))
        self.rounds = np.zeros((questions, 2))  # The rows and the horizons in this round so far.
        self.reach, self.waited, self.restarts = np.zeros((3, questions, signals))
        self.alarm = Alarm(signals, questions)

    def owns(self) -> Sections:
        return {self.alarm: "alarm"}

    @kernel
    def update(self, steady: Steady, questions: Questions, blend: Blend, out: Array) -> None:
        """`out` holds the blend's predictions, and gets the ones to give."""
        for question in questions.order:
            gamma, shorter = questions.gamma[question], questions.shorter[question]
            self._measure(question, OURS, gamma, steady, out[question])
            self._measure(question, LAST, gamma, steady, steady.anchor)
            rounds = self.rounds[question]
            rounds[0], rounds[1] = rounds[0] + 1, rounds[1] + 1 - gamma
            if rounds[0] >= _FEWEST_ROWS and rounds[1] > 0.999:
                self._end_round(question, shorter, steady, blend)
                rounds[0] = rounds[1] = 0.0
            fallback = out[shorter] if shorter >= 0 else steady.anchor
            self._restrain(question, steady.anchor, fallback, out[question])

    @kernel
    def _measure(self, question: int, who: int, gamma: float, steady: Steady, now: Array) -> None:
        before, errors = self.before[question, who], self.errors[question, who]
        squares, reading, usable = self.squares[question, who], steady.reading, steady.usable
        for signal in range(len(now)):
            td_error = reading[signal] - before[signal] + gamma * (now[signal] - reading[signal])
            error = gamma * errors[signal] + usable[signal] * td_error
            before[signal], errors[signal] = now[signal], error
            squares[signal] += error * error

    @kernel
    def _end_round(self, question: int, shorter: int, steady: Steady, blend: Blend) -> None:
        squares, rows = self.squares[question], self.rounds[question, 0]
        for signal in range(squares.shape[1]):
            ours, last, at = squares[OURS, signal], squares[LAST, signal], (question, signal)
            squares[OURS, signal] = squares[LAST, signal] = 0.0
            moved = steady.still[signal] < rows
            score = _score(ours, last, 0.0 if moved else rows * steady.finest[signal] ** 2)
            led = shorter >= 0 and self.alarm.is_sure((shorter, signal))
            if not self.alarm.weigh(at, score, ours, last, rows, led):
                self.waited[at] = 0.0
            elif ours > last:
                self.reach[at] = 0.0
                self.waited[at] += moved * min(rows / _RESTART_ROWS, 1 / _RESTART_ROUNDS)
                if self.waited[at] > 2.0 ** self.restarts[at]:
                    blend.forget(question, signal)
                    self.waited[at], self.restarts[at] = 0.0, self.restarts[at] + 1

    @kernel
    def _restrain(self, question: int, anchor: Array, fallback: Array, out: Array) -> None:
        reach, until = self.reach[question], self.alarm.until[question]
        errors, squares = self.errors[question, LAST], self.squares[question, LAST]
        for signal in range(len(out)):
            far = reach[signal] = max(reach[signal], REACH * abs(errors[signal]))
            answer = fallback[signal] if squares[signal] < until[signal] else out[signal]
            out[signal] = min(max(answer, anchor[signal] - far), anchor[signal] + far)


@kernel
def _score(ours: float, last: float, resolution: float) -> float:
    """r − 1/r, where r is the ratio of the errors. The last value makes none while a sensor holds
    still, so ours then counts against a third of the sensor's `resolution`, all as squares.
    """
    score = min(max((ours - last) / (math.sqrt(ours * last) + 1e-300), _BEST_SCORE), _WORST_SCORE)
    return min(score, 3 * math.sqrt(ours / resolution)) if resolution else score
