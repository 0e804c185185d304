"""Whether the log so far is enough to answer each what-if question."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.questions import Questions

ENOUGH_EXPERIENCE = 10
"""Times that an action must have been taken in such a situation."""
ENOUGH_ROWS = 100
"""Times that it must have been taken at all."""
ENOUGH_HORIZONS = 10
"""An action that was never kept up for a horizon must have been taken for this many in all."""


class Support(Part):
    """`answers` is 1 for a question whose action was taken often enough, and for long enough.

    A run's length is in rows, then in seconds.
    """

    saved = ("taken", "seconds", "runs", "longest", "answers")

    def __init__(self, actions: int, horizons: int) -> None:
        self.taken, self.seconds = np.zeros((2, actions))
        self.answers = np.zeros(actions * horizons)
        self.runs, self.longest = np.zeros((2, actions, 2))

    @kernel
    def update(self, taken: int, dt: float, experience: Array, questions: Questions) -> None:
        """The action `taken` has been kept up for `dt` more seconds."""
        horizons = len(questions.lengths)
        for action in range(len(self.taken)):
            run, longest, kept = self.runs[action], self.longest[action], action == taken
            self.taken[action] += kept
            self.seconds[action] += kept * dt
            run[0], run[1] = kept * (run[0] + 1), kept * (run[1] + dt)
            longest[0] = max(longest[0], run[0], self.taken[action] / ENOUGH_HORIZONS)
            longest[1] = max(longest[1], run[1], self.seconds[action] / ENOUGH_HORIZONS)
            tried = self.taken[action] >= ENOUGH_ROWS and experience[action] >= ENOUGH_EXPERIENCE
            for horizon in range(horizons):
                # The margin is for rounding in the times.
                reach = longest[1] * 1.001 if questions.timed[horizon] else longest[0]
                spanned = reach >= questions.lengths[horizon]
                self.answers[action * horizons + horizon] = tried and spanned
