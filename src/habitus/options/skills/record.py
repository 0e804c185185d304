"""How skills have been ending, for reports and diagnosis. Nothing learns from it."""

from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within

MATCHED, MISMATCHED, TIMED_OUT = range(3)
_KEPT = 1024


class Record(Part):
    """The latest endings: who ran, how it ended, after how many steps, and with what behaviour."""

    saved = ("count", "skills", "outcomes", "lengths", "behaviours")
    constants: ClassVar = {"record_length": _KEPT}

    def __init__(self, size: int) -> None:
        self.count = 0
        self.skills, self.outcomes, self.lengths = (np.zeros(_KEPT, np.int64) for _ in range(3))
        self.behaviours = np.zeros((_KEPT, size))

    def restored(self) -> None:
        require_within("the count of endings", self.count, 0, 2**62)

    def latest(self, name: str) -> Array:
        return getattr(self, name)[: self.count]

    @kernel
    def add(self, skill: int, outcome: int, length: int, behaviour: Array) -> None:
        row = self.count % _KEPT
        self.skills[row], self.outcomes[row], self.lengths[row] = skill, outcome, length
        for i in range(len(behaviour)):
            self.behaviours[row, i] = 0.0 if outcome == TIMED_OUT else behaviour[i]
        self.count += 1
