"""Deciding that predictions have lost to the last value for longer, or by more, than is usual."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part

LEAST_LIMIT = 4.0
_GROWTH, _FADING = 2.5, 1e-3
"""A limit grows by this factor at most after a false alarm, and fades by this share a round."""
_LONGEST_ROWS, _LONGEST_ROUNDS = 1000, 10
"""An alarm was not false if the losses went on for longer than both."""
_EXCESS = 20.0
"""The most evidence kept beyond the limit. It takes some good rounds to work off."""
_LEAD = 2.5
"""What a sure alarm at the next shorter horizon adds to a score."""
_WAKING, _NEVER = 0.1, 1e300
"""A signal has woken once a round's squared errors reach this share of the regret."""


class Alarm(Part):
    """Page's cumulative sum (1954) of scores that have no units, so a fall in scale hides nothing.

    Many signals rest for a while and then jump. Predictions lose during the rest and win it all
    back, so whenever the `regret` in the signal's own units is repaid, the limit rises.
    An alarm sounds `until` the last value's squared errors in a round add up to this much, which
    means that the signal has woken. Without an alarm, that is 0.
    """

    saved = ("evidence", "limit", "peak", "regret", "age", "until")

    def __init__(self, signals: int, questions: int) -> None:
        self.evidence, self.peak, self.regret = np.zeros((3, questions, signals))
        self.age, self.until = np.zeros((2, questions, signals))
        self.limit = np.full((questions, signals), LEAST_LIMIT)

    @kernel
    def weigh(
        self, at: tuple[int, int], score: float, ours: float, last: float, rows: float, led: bool
    ) -> bool:
        """Take a round's score and squared errors, and return whether the alarm sounds.

        `led` says that the next shorter horizon, which finds out sooner, `is_sure` of its own.
        """
        limit = self.limit[at] + _FADING * (LEAST_LIMIT - self.limit[at])
        evidence = min(max(self.evidence[at] + score + _LEAD * led, 0.0), limit + _EXCESS)
        peak, regret = max(self.peak[at], evidence), self.regret[at] + ours - last
        age = self.age[at] + min(rows * (1 / _LONGEST_ROWS), 1 / _LONGEST_ROUNDS)
        waking = _NEVER if led else _WAKING * regret
        if regret <= 0 and age < 1:
            limit = max(limit, _GROWTH * min(peak, limit))
        if regret <= 0 or not evidence:
            evidence = peak = regret = age = 0.0
        elif last > waking:
            evidence = min(evidence, limit)
        self.evidence[at], self.peak[at], self.regret[at] = evidence, peak, regret
        self.limit[at], self.age[at] = limit, age
        self.until[at] = waking if evidence > limit else 0.0
        return evidence > limit

    @kernel
    def is_sure(self, at: tuple[int, int]) -> bool:
        return self.evidence[at] > self.limit[at] + _EXCESS / 2
