"""Each horizon under each of some policies, and the latest transition's terms for it."""

import math
from collections.abc import Sequence

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part
from habitus.streams.horizons import Horizon


def _next_shorter(horizon: Horizon, horizons: Sequence[Horizon]) -> int:
    """Its place, or −1. Rows and times cannot be compared."""
    shorter = [h for h in horizons if h.timed == horizon.timed and h.length < horizon.length]
    return horizons.index(max(shorter, key=lambda each: each.length)) if shorter else -1


class Questions(Part):
    """An eligibility trace steps as z ← λ·carry·z + ρ·x, so a policy not followed loses its own."""

    saved = ("gamma",)

    def __init__(self, horizons: Sequence[Horizon], policies: int) -> None:
        self.count = len(horizons) * policies
        self.lengths = np.array([horizon.length for horizon in horizons])
        self.timed = np.array([horizon.timed for horizon in horizons])
        self.order = np.argsort(self.lengths)
        self.shorter = np.array([_next_shorter(horizon, horizons) for horizon in horizons])
        self.gamma, self.rho, self.carry = np.zeros((3, self.count))

    @kernel
    def advance(self, dt: float, policy: int, rho: float) -> None:
        """`dt` seconds passed under `policy`, whose questions get `rho`."""
        for question in range(self.count):
            followed = question // len(self.lengths) == policy
            self.rho[question] = followed * rho
            self.carry[question] = followed * self.gamma[question]
            horizon = question % len(self.lengths)
            length = self.lengths[horizon]
            self.gamma[question] = math.exp(-dt / length) if self.timed[horizon] else 1 - 1 / length
