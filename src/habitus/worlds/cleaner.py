"""The Cleaner of the HABS slides: gather scattered objects, ten at a time."""

from typing import Any

import numpy as np
from pydantic import Field

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.worlds import presets, radar
from habitus.worlds.delivery import ACTIONS, DELIVERY_FIELDS, SENSORS_SIZE, Delivery
from habitus.worlds.floor import Floor
from habitus.worlds.grid import unit_box
from habitus.worlds.world import World, WorldOptions

SENSORS, LOCATION = DELIVERY_FIELDS, DELIVERY_FIELDS + SENSORS_SIZE
FAR_RADAR = LOCATION + 2


class CleanerOptions(WorldOptions):
    tile: int = Field(9, ge=1, le=256, description="Side of the square tiles that make the areas")
    objects: int = Field(100, ge=1, description="Objects scattered, unless the map marks its own")
    capacity: int = Field(10, ge=1, le=10_000, description="Objects that the agent can carry")


class CleanerCore(Delivery):
    def __init__(self, floor: Floor, options: CleanerOptions) -> None:
        scattered = 0 if len(floor.marked("O")) else options.objects
        super().__init__(floor, scattered, options.capacity, False, options.max_steps)
        self.far_radar = radar.Radar(floor, self.targets, radar.FAR)
        self.locations = (2 * floor.positions / floor.numbers.shape - 1).astype(np.float32)

    def fields(self) -> list[Any]:
        return [
            *super().fields(),
            *self.sensor_fields(),
            ("location", unit_box(2, low=-1)),
            ("far_radar", unit_box(*radar.SHAPE)),
        ]

    @kernel
    def reset(self) -> None:
        self.lay_out()

    @kernel
    def observe(self, reading: Array, width: int) -> None:
        self.observe_load(reading)
        if width > SENSORS:
            self.observe_sensors(reading[SENSORS:])
        if width > LOCATION:
            for axis in range(2):
                reading[LOCATION + axis] = self.locations[self.cell, axis]
            self.far_radar.scan(self.cell, self.objects[: self.lying], reading[FAR_RADAR:])

    @kernel
    def score(self) -> float:
        """The number of objects delivered."""
        return float(self.delivered)


class Cleaner(World):
    name, marks, action_names = "cleaner", "DOS", ACTIONS
    Options, presets, usual_steps = CleanerOptions, presets.CLEANER, presets.CLEANER_STEPS

    def build(self, floor: Floor) -> CleanerCore:
        return CleanerCore(floor, self.options)
