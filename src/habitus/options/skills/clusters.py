"""Each skill's characteristic behaviour, organised by competition."""

import math

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within


class Clusters(Part):
    """One centre in behaviour space for each skill. The first `used` of them exist so far."""

    saved = ("centres", "used")

    def __init__(self, centres: Array, used: int, rate: float) -> None:
        self.centres, self.used, self.rate = centres, used, rate

    def restored(self) -> None:
        require_within("the number of skills", self.used, 0, len(self.centres) + 1)

    @kernel
    def found(self, behaviour: Array) -> int:
        """Start a cluster at `behaviour`, and return its skill."""
        for i in range(len(behaviour)):
            self.centres[self.used, i] = behaviour[i]
        self.used += 1
        return self.used - 1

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
    def opposite(self, behaviour: Array, within: float) -> int:
        """The skill most like the reverse of `behaviour`, if its squared distance is `within`."""
        winner = NO_ACTION
        for skill in range(self.used):
            distance = 0.0
            for i in range(len(behaviour)):
                distance += (behaviour[i] + self.centres[skill, i]) ** 2
            if distance < within:
                winner, within = skill, distance
        return winner

    @kernel
    def move(self, skill: int, behaviour: Array) -> None:
        for i in range(len(behaviour)):
            self.centres[skill, i] += self.rate * (behaviour[i] - self.centres[skill, i])
