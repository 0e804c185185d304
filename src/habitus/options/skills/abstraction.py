"""When a skill has reached a new abstract state, and what it did to get there."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.options.skills.behaviours import BehaviourCode, Direction
from habitus.options.skills.discovery import Quantiser


class Abstraction(Part):
    """Compares the reading with `entry`, a copy of some columns from when the state was entered.

    The abstract state is new once the `state` columns are further than `distance` from there.
    `code` turns the change of the `measure` columns into a behaviour. Skills are shown how far
    the `tracked` columns have moved, in the reading's `moved` columns. A `quantiser` fills in
    any columns that are coarser copies of others.
    """

    def __init__(
        self,
        state: Array,
        measure: Array,
        tracked: Array,
        moved: Array,
        code: type[BehaviourCode] = Direction,
    ) -> None:
        self.state, self.measure, self.tracked, self.moved = state, measure, tracked, moved
        self.code, self.distance = code(len(measure)), 0.0
        self.quantiser = Quantiser(state[:0], 1, state[:0], state[:0], 0)
        self.remembered = np.concatenate([state, measure, tracked])
        self.measured, self.behaviour = np.zeros(len(measure)), np.zeros(self.code.size)

    def owns(self) -> Sections:
        return {self.quantiser: ""}

    @kernel
    def enter(self, reading: Array, entry: Array) -> None:
        self.quantiser.apply(reading)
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
        self.quantiser.apply(reading)
        squared_distance = 0.0
        for i in range(len(self.state)):
            squared_distance += (reading[self.state[i]] - entry[i]) ** 2
        return squared_distance > self.distance**2

    @kernel
    def measure_behaviour(self, reading: Array, entry: Array) -> None:
        """Set `behaviour` to what has happened since `entry`."""
        for i in range(len(self.measure)):
            self.measured[i] = reading[self.measure[i]]
        self.code.describe(entry[len(self.state) :], self.measured, self.behaviour)
