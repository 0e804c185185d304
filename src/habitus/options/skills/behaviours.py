"""Ways to describe what a skill did as a vector."""

import math
from typing import Protocol

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import scramble


class BehaviourCode(Protocol):
    size: int

    def __init__(self, columns: int) -> None: ...

    def describe(self, before: Array, after: Array, behaviour: Array) -> None:
        """A kernel that fills `behaviour`, `size` numbers, from the measured columns' values."""


@kernel
def to_unit_length(vector: Array) -> None:
    squared_length = 0.0
    for value in vector:
        squared_length += value**2
    if squared_length > 0:
        for i in range(len(vector)):
            vector[i] /= math.sqrt(squared_length)


class Direction(Part):
    """The slides' difference vector, at unit length."""

    def __init__(self, columns: int) -> None:
        self.size = columns

    @kernel
    def describe(self, before: Array, after: Array, behaviour: Array) -> None:
        for i in range(len(after)):
            behaviour[i] = after[i] - before[i]
        to_unit_length(behaviour[: len(after)])


class Arrival(Part):
    """The direction, and a signature of the values that the changed columns arrived at.

    It suits categories: picking up item 5 and item 6 have one direction but are two skills.
    """

    def __init__(self, columns: int) -> None:
        self.direction, self.size = Direction(columns), columns + 32

    @kernel
    def describe(self, before: Array, after: Array, behaviour: Array) -> None:
        self.direction.describe(before, after, behaviour)
        signature = behaviour[len(after) :]
        signature[:] = 0
        for i in range(len(after)):
            if after[i] != before[i]:
                bits = scramble(np.float64(after[i] + 0.0).view(np.uint64) + np.uint64(i + 1))
                for j in range(len(signature)):
                    signature[j] += 0.5 if (bits >> np.uint64(j)) & np.uint64(1) else -0.5
        to_unit_length(behaviour)


BEHAVIOURS: dict[str, type[BehaviourCode]] = {"direction": Direction, "arrival": Arrival}
