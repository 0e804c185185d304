"""The signals as the learners see them: gaps filled, and rare, huge jumps taken out."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part

JUMP = 20.0
"""A change of this many typical changes is a jump. After a gap it takes more."""

_MOST_COUNTED = 3 * JUMP
"""A jump enlarges the typical change by this much at most. Frequent ones so become ordinary."""


@kernel
def fading_rate(count: float) -> float:
    """Weights the nth value of an average by n³, so that an odd start is soon forgotten."""
    return 4 / (count + 3)


class Steady(Part):
    """Least squares would never recover from one glitch of a million, so it is not shown any.

    `level` is the latest reading less the jumps so far. `anchor` is what to expect next if
    nothing else is known: the latest reading, less any jump that is likely to be undone.
    """

    saved = (
        *("reading", "level", "typical", "bounds"),
        *("jump", "undone", "jumped", "counts", "ages", "fresh", "still", "finest"),
    )

    def __init__(self, signals: int) -> None:
        self.reading, self.level, self.anchor, self.change, self.typical = np.zeros((5, signals))
        # The last jump not yet undone; and the sums of squares of all, and of those undone at once.
        self.jump, self.jumped, self.undone = np.zeros((3, signals))
        # Readings, and the rows they span; rows since the last, and readings since a jump.
        self.counts, self.ages = np.zeros((2, 2, signals))
        self.fresh, self.usable = np.zeros((2, signals))
        # The rows since the reading last changed, and its smallest change so far.
        self.still, self.finest = np.zeros((2, signals))
        self.bounds = np.zeros((2, signals))  # The lowest and the highest reading.

    @kernel
    def observe(self, readings: Array, steps: float) -> None:
        """Take a row that came `steps` usual time steps after the last.

        `usable` becomes 1 for each signal whose `change` can be learned from, else 0.
        """
        for signal in range(len(readings)):
            self.change[signal], self.anchor[signal] = 0.0, self.reading[signal]
            self.ages[0, signal] += self.counts[0, signal] > 0
            self.still[signal] += 1
            if np.isfinite(readings[signal]):
                self._read(signal, readings[signal], max(steps, self.ages[0, signal], 1.0))
            # A slow sensor's value holds between its readings. An outage teaches nothing.
            count, span = self.counts[0, signal], self.counts[1, signal]
            fresh = count > 0 and self.ages[0, signal] + 1 < 1.5 * (span + 1) / count
            self.usable[signal], self.fresh[signal] = fresh * self.fresh[signal], fresh

    @kernel
    def _read(self, signal: int, value: float, wait: float) -> None:
        change, earlier = value - self.reading[signal], self.counts[0, signal]
        self.reading[signal] = self.anchor[signal] = value
        self.counts[0, signal] += 1
        self.counts[1, signal] += self.ages[0, signal]
        self.ages[0, signal] = 0
        self.ages[1, signal] += 1
        self.bounds[0, signal] = min(self.bounds[0, signal], value) if earlier else value
        self.bounds[1, signal] = max(self.bounds[1, signal], value) if earlier else value
        if not earlier:
            return
        if change:
            self.still[signal] = 0
            self.finest[signal] = min(self.finest[signal] or np.inf, abs(change))
        typical, jump, square = self.typical[signal], self.jump[signal], change * change
        counted = min(square, _MOST_COUNTED**2 * typical) if typical else square
        self.typical[signal] += fading_rate(earlier) * (counted - typical)
        if abs(change + jump) < abs(jump) / 2:
            self.undone[signal] += jump * jump * (self.ages[1, signal] == 1)
            change, self.jump[signal] = change + jump, 0.0
        elif square > (JUMP * wait) ** 2 * typical:
            if self.jumped[signal]:
                self.anchor[signal] -= change * self.undone[signal] / self.jumped[signal]
            self.jumped[signal] += square
            change, self.jump[signal], self.ages[1, signal] = 0.0, change, 0
        self.change[signal] = change
        self.level[signal] += change
