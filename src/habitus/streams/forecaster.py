"""The compiled step that serves a file, standard input and a live loop alike."""

from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.streams.history import History
from habitus.streams.horizons import Horizon
from habitus.streams.levels import Levels
from habitus.streams.on_policy import OnPolicyEnsemble
from habitus.streams.situations import Situation
from habitus.streams.steady import Steady
from habitus.streams.support import Support
from habitus.streams.surprise import Surprise
from habitus.streams.what_if import WhatIf

# The columns of `run`'s context and of its remarks. The remarks end with each action's
# experience, and then with whether each what-if question is supported.
TIME, LOCAL_TIME, ACTION, PROBABILITY = range(4)
SURPRISE, CULPRIT, EXPERIENCE = range(3)


class Forecaster(Part):
    """Checks nothing: `Predictor` is the validated interface."""

    saved = ("rows", "time", "elapsed")

    def __init__(
        self, stages: Sequence[int], horizons: Sequence[Horizon], actions: int, clocked: bool
    ) -> None:
        signals = stages[-1]
        self.steady, self.history = Steady(signals), History(signals)
        self.levels, self.situation = Levels(stages), Situation(stages, clocked)
        self.on_policy = OnPolicyEnsemble(self.history, self.levels, self.situation, horizons)
        self.what_if = WhatIf(self.levels, self.situation, signals, horizons, actions)
        self.surprise = Surprise(signals, len(horizons))
        self.support = Support(actions, len(horizons))
        self.rows, self.time, self.elapsed = 0, 0.0, 0.0

    def owns(self) -> Sections:
        return {
            self.steady: "steady",
            self.history: "history",
            self.levels: "levels",
            self.situation: "situation",
            self.on_policy: "on_policy",
            self.what_if: "what_if",
            self.surprise: "surprise",
            self.support: "support",
        }

    @kernel(nogil=True)
    def run(self, readings: Array, context: Array, predictions: Array, remarks: Array) -> None:
        """Learn from each row in turn, and fill in its predictions and remarks."""
        steady, history, levels, situation = self.steady, self.history, self.levels, self.situation
        behaviour, questions = self.what_if.behaviour, self.on_policy.questions
        for row in range(len(readings)):
            out, horizons = predictions[row], questions.count
            dt = self._observe(readings[row], context[row, TIME], context[row, LOCAL_TIME])
            self.on_policy.update(history, levels, situation, steady, dt, out[:horizons])
            if len(out) > horizons:
                self.what_if.update(levels, situation, steady, dt, out[:horizons], out[horizons:])
                self._note_support(dt, remarks[row, EXPERIENCE:])
            remarks[row, SURPRISE] = self.surprise.update(readings[row], out, questions)
            remarks[row, CULPRIT] = self.surprise.culprit
            behaviour.action = int(context[row, ACTION])
            behaviour.probability = context[row, PROBABILITY]
            self._bound(out)

    @kernel
    def _observe(self, readings: Array, time: float, local_time: float) -> float:
        """Bring the features up to date, and return the time since the last reading."""
        steady, history = self.steady, self.history
        dt = time - self.time if self.rows else 0.0
        steady.observe(readings, dt * (self.rows - 1) / self.elapsed if self.elapsed else 1.0)
        self.rows, self.time, self.elapsed = self.rows + 1, time, self.elapsed + dt
        history.observe(steady)
        self.levels.observe(history, steady)
        self.situation.observe(history, local_time)
        return dt

    @kernel
    def _bound(self, out: Array) -> None:
        """No prediction before a signal's first reading, and none below 0 until a reading is."""
        counts, lowest = self.steady.counts[0], self.steady.bounds[0]
        for row in out:
            for signal in range(len(row)):
                value = 0.0 if row[signal] < 0 <= lowest[signal] else row[signal]
                row[signal] = value if counts[signal] else np.nan

    @kernel
    def _note_support(self, dt: float, out: Array) -> None:
        behaviour, support = self.what_if.behaviour, self.support
        actions = len(support.taken)
        behaviour.experience(self.situation.active, out[:actions])
        # Nothing shows that the action was kept up through a gap in the log.
        step = min(dt, self.elapsed / max(self.rows - 1, 1))
        support.update(behaviour.action, step, out, self.what_if.questions)
        for question in range(len(support.answers)):
            out[actions + question] = support.answers[question]
