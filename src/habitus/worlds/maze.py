"""The Maze of the HABS slides: fetch one object from far away and carry it to the drop zone."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pydantic import Field

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.snapshot import require_within
from habitus.worlds import presets
from habitus.worlds.delivery import ACTIONS, DELIVERY_FIELDS, Delivery
from habitus.worlds.floor import Floor
from habitus.worlds.world import World, WorldOptions

OBJECT, OBJECT_AREA, SENSORS = range(DELIVERY_FIELDS, DELIVERY_FIELDS + 3)


class MazeOptions(WorldOptions):
    random_object: bool = Field(False, description="Start the object on a random cell")
    drop_anywhere: bool = Field(True, description="Let the object be put down outside the zone")


class MazeCore(Delivery):
    saved = (*Delivery.saved, "origin")

    def __init__(self, floor: Floor, options: MazeOptions) -> None:
        super().__init__(floor, options.random_object, 1, options.drop_anywhere, options.max_steps)
        if len(self.objects) > 1:
            raise InputError("The Maze has one object. Leave one 'O' on the map.")
        self.to_zone = floor.distances_from(self.targets)
        self.origin, self.to_origin = self.objects.copy(), np.zeros_like(self.to_zone)

    def restored(self) -> None:
        super().restored()
        require_within("the object's start", self.origin, 0, self.floor.cells)

    def fields(self) -> list[Any]:
        return [
            *super().fields(),
            ("object", spaces.Discrete(self.floor.cells + 1)),
            ("object_area", spaces.Discrete(len(self.floor.centres) + 1)),
            *self.sensor_fields(),
        ]

    @kernel
    def reset(self) -> None:
        self.lay_out()
        self.origin[0] = self.objects[0]

    @kernel
    def observe(self, reading: Array, width: int) -> None:
        """Write at least the first `width` columns. A carried object is at the highest value."""
        floor, cell = self.floor, self.objects[0]
        self.observe_load(reading)
        reading[OBJECT] = cell if self.lying else floor.cells
        reading[OBJECT_AREA] = floor.areas[cell] if self.lying else len(floor.centres)
        if width > SENSORS:
            self.observe_sensors(reading[SENSORS:])

    @kernel
    def score(self) -> float:
        """The fewest steps possible ÷ the steps taken, and 0 for a failure."""
        if not self.terminated:
            return 0.0
        self.floor.spread(self.origin, self.to_origin)
        return (self.to_origin[self.start] + 1 + self.to_zone[self.origin[0]] + 1) / self.steps


class Maze(World):
    name, marks, action_names = "maze", "DOS", ACTIONS
    Options, presets, usual_steps = MazeOptions, presets.MAZE, presets.MAZE_STEPS

    def build(self, floor: Floor) -> MazeCore:
        return MazeCore(floor, self.options)
