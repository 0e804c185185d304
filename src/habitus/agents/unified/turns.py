"""Sharing the steps between the habit and the plans over options."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part
from habitus.core.random import Random
from habitus.core.snapshot import require_within

CURIOUS, PLANNED, HABITUAL = range(3)
LONGEST_TURN = 1000
_DISCOUNT = 0.9995  # Of two turns with the same rewards, the quicker earns more.


class Turns(Part):
    """A turn, an episode or 1,000 steps, is for novelty, for the plan's reward or for the habit.

    Plans get half the steps while they earn as much as the habit, and then the `least_share`.
    """

    saved = ("mode", "age", "earned", "counts", "earnings", "debt")
    episodic = ("mode", "age", "earned")

    def __init__(self, least_share: float, random: Random) -> None:
        self.least_share, self.random = least_share, random
        self.mode, self.age, self.earned, self.debt = CURIOUS, 0, 0.0, 0.0
        self.counts, self.earnings = np.zeros(3), np.zeros(3)
        self.streams, self.exploring = 1, 0

    def interleave(self, streams: int) -> None:
        self.streams, self.exploring = streams, streams * (self.mode != HABITUAL)

    def restored(self) -> None:
        require_within("the mode", self.mode, 0, len(self.earnings))

    @kernel
    def note(self, reward: float) -> None:
        if reward:
            self.earned += reward * _DISCOUNT ** float(self.age)
        self.age += 1

    @kernel
    def habit_is_outdone(self) -> bool:
        return self.counts[PLANNED] > 0 and self.earnings[PLANNED] > self.earnings[HABITUAL]

    @kernel
    def begin(self) -> None:
        mode, earnings = self.mode, self.earnings
        if self.age:
            self.counts[mode] += 1
            # A short average follows early learning. Later, a long one keeps luck from deciding.
            turns = max(self.counts[mode], 1)
            earnings[mode] += (self.earned - earnings[mode]) / min(turns, 10 + turns / 10, 200)
        ahead = earnings[HABITUAL] > max(earnings[CURIOUS], earnings[PLANNED])
        share = self.least_share if ahead or not self.least_share else 0.5
        self.debt += self.age * (share - (mode != HABITUAL))
        self.age, self.earned = 0, 0.0
        explores = self.debt > 0
        if self.streams > 1:  # The debt lags by a turn, so all streams would swing together.
            self.exploring -= mode != HABITUAL
            explores = self.exploring + (not explores) < share * self.streams
            self.exploring += explores
        self.mode = self.random.below(2) if explores else HABITUAL
