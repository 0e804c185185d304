"""Each skill's characteristic behaviour, organised by competition."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part


class Clusters(Part):
    """One centre in behaviour space for each skill. They start near zero, committed to nothing."""

    saved = ("centres",)

    def __init__(
        self, skills: int, size: int, rate: float, spread: float, rng: np.random.Generator
    ) -> None:
        self.rate, self.used = rate, skills
        self.centres = rng.normal(0, spread, (skills, size))

    @kernel
    def distance(self, skill: int, behaviour: Array) -> float:
        """The squared Euclidean distance from a skill's centre."""
        total = 0.0
        for i in range(len(behaviour)):
            total += (behaviour[i] - self.centres[skill, i]) ** 2
        return total

    @kernel
    def nearest(self, behaviour: Array) -> int:
        winner, least = 0, math.inf
        for skill in range(self.used):
            distance = self.distance(skill, behaviour)
            if distance < least:
                winner, least = skill, distance
        return winner

    @kernel
    def move(self, skill: int, behaviour: Array) -> None:
        for i in range(len(behaviour)):
            self.centres[skill, i] += self.rate * (behaviour[i] - self.centres[skill, i])
