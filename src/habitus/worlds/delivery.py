"""Carrying objects to drop zones: the rules of both the Maze and the Cleaner."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.snapshot import inconsistent, require_within
from habitus.worlds.floor import DIRECTIONS, Floor
from habitus.worlds.grid import NEARBY_SIZE, OWN_FIELDS, Grid, nearby_fields, unit_box

ACTIONS = (*DIRECTIONS, "pickup", "drop")
PICKUP, DROP = 4, 5
CARGO, DELIVERY_FIELDS = OWN_FIELDS, OWN_FIELDS + 1
SENSORS_SIZE = 3 + NEARBY_SIZE
EMPTY = -1


class Delivery(Grid):
    """A drop in a zone unloads everything and pays 1 an object. The last delivery ends the episode.

    The first `lying` entries of `objects` are the cells that hold one, and `holds` is the reverse.
    """

    saved: ClassVar[tuple[str, ...]] = (*Grid.saved, "objects", "lying", "cargo", "delivered")

    def __init__(
        self, floor: Floor, scattered: int, capacity: int, drop_anywhere: bool, max_steps: int
    ) -> None:
        """With `scattered` = 0 the objects start where the map says, else that many at random."""
        zones = floor.marked("D", "drop zone")
        super().__init__(floor, zones, np.arange(floor.cells), max_steps)
        self.scattered, self.capacity, self.drop_anywhere = scattered > 0, capacity, drop_anywhere
        self.homes = np.flatnonzero(~self.on_target) if scattered else floor.marked("O", "object")
        if scattered > len(self.homes):
            raise InputError(
                f"{scattered} objects do not fit on {len(self.homes)} cells outside the drop "
                "zones. Use fewer objects or a larger map."
            )
        self.objects = self.homes[: scattered or None].copy()
        self.holds = np.full(floor.cells, EMPTY)
        self.lying, self.cargo, self.delivered = 0, 0, 0

    def restored(self) -> None:
        super().restored()
        require_within("an object's cell", self.objects, 0, self.floor.cells)
        require_within("the cargo", self.cargo, 0, self.capacity + 1)
        require_within("the objects", self.lying, 0, len(self.objects) - self.cargo + 1)
        if len(np.unique(self.object_cells())) < self.lying:
            raise inconsistent("two objects share a cell")
        self.holds[:] = EMPTY
        self.holds[self.object_cells()] = np.arange(self.lying)

    def fields(self) -> list[Any]:
        return [*super().fields(), ("cargo", spaces.Discrete(self.capacity + 1))]

    def sensor_fields(self) -> list[Any]:
        """`status` is how full the agent is, and whether it is on an object and in a zone."""
        return [("status", unit_box(3)), *nearby_fields()]

    def object_cells(self) -> Array:
        return self.objects[: self.lying]

    @kernel
    def lay_out(self) -> None:
        self.place_agent()
        while self.lying:
            self._lift(self.objects[0])
        self.cargo, self.delivered = 0, 0
        while self.lying < len(self.objects):
            home = self.random.below(len(self.homes)) if self.scattered else self.lying
            if self.holds[self.homes[home]] == EMPTY:
                self._lay(self.homes[home])

    @kernel
    def step(self, action: int) -> float:
        unloaded, on_object = 0, self.holds[self.cell] != EMPTY
        if action < PICKUP:
            self.cell = self.floor.moves[self.cell, action]
        elif action == PICKUP:
            if on_object and self.cargo < self.capacity:
                self._lift(self.cell)
                self.cargo += 1
        elif self.on_target[self.cell]:
            unloaded, self.cargo = self.cargo, 0
        elif self.drop_anywhere and self.cargo and not on_object:
            self._lay(self.cell)
            self.cargo -= 1
        self.delivered += unloaded
        self.tick(self.delivered == len(self.objects))
        return float(unloaded)

    @kernel
    def observe_load(self, reading: Array) -> None:
        self.observe_place(reading)
        reading[CARGO] = self.cargo

    @kernel
    def observe_sensors(self, out: Array) -> None:
        out[0] = np.float32(self.cargo / self.capacity)
        out[1], out[2] = self.holds[self.cell] != EMPTY, self.on_target[self.cell]
        self.observe_nearby(self.objects[: self.lying], out[3:])

    @kernel
    def _lay(self, cell: int) -> None:
        self.objects[self.lying], self.holds[cell] = cell, self.lying
        self.lying += 1

    @kernel
    def _lift(self, cell: int) -> None:
        self.lying -= 1
        index, last = self.holds[cell], self.objects[self.lying]
        self.objects[index], self.holds[last] = last, index
        self.holds[cell] = EMPTY
