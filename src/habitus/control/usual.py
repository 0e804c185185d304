"""Telling a reward that says something from the one that nearly every step pays."""

from habitus.core.jit import kernel
from habitus.core.part import Part


class UsualReward(Part):
    """Boyer and Moore's majority vote. `informed` turns true at the first unusual reward."""

    saved = ("reward", "majority", "informed")

    def __init__(self) -> None:
        self.reward, self.majority, self.informed = 0.0, 0, False

    @kernel
    def note(self, reward: float, ended: bool) -> bool:
        """Count one reward, and return whether it is unusual."""
        if self.majority <= 0:
            self.reward = reward
        self.majority += 1 if reward == self.reward else -1
        unusual = reward != self.reward or (ended and reward != 0)
        self.informed |= unusual
        return unusual
