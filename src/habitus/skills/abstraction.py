"""When a skill has reached a new abstract state, and what it did to get there."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part


class Abstraction(Part):
    """Compares the reading with `entry`, a copy of some columns from when the state was entered.

    `state` columns define the abstract state and `measure` columns the behaviour. Skills are
    shown how far the `tracked` columns have moved, in the reading's `moved` columns.
    """

    def __init__(self, state: Array, measure: Array, tracked: Array, moved: Array) -> None:
        self.state, self.measure, self.tracked, self.moved = state, measure, tracked, moved
        self.remembered = np.concatenate([state, measure, tracked])
        self.behaviour = np.zeros(len(measure))

    @kernel
    def enter(self, reading: Array, entry: Array) -> None:
        for i in range(len(self.remembered)):
            entry[i] = reading[self.remembered[i]]
        self.track(reading, entry)

    @kernel
    def track(self, reading: Array, entry: Array) -> None:
        first = len(self.state) + len(self.measure)
        for i in range(len(self.tracked)):
            reading[self.moved[i]] = reading[self.tracked[i]] - entry[first + i]

    @kernel
    def has_changed(self, reading: Array, entry: Array) -> bool:
        changed = False
        for i in range(len(self.state)):
            changed |= reading[self.state[i]] != entry[i]
        return changed

    @kernel
    def measure_behaviour(self, reading: Array, entry: Array) -> None:
        """Set `behaviour` to the change of the measured columns, at unit length."""
        behaviour, squared_length = self.behaviour, 0.0
        for i in range(len(behaviour)):
            behaviour[i] = reading[self.measure[i]] - entry[len(self.state) + i]
            squared_length += behaviour[i] ** 2
        if squared_length > 0:
            for i in range(len(behaviour)):
                behaviour[i] /= math.sqrt(squared_length)
