"""What the grid worlds share: an agent on a floor, a time limit, and the common senses."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.worlds import radar
from habitus.worlds.floor import Floor

# Where the common fields start in a reading. Cheap ones come first, so that `observe` can stop
# early for an agent that reads no more.
POSITION, AREA, CENTRE, OWN_FIELDS = 0, 2, 3, 5
NEARBY_SIZE = 2 + 3 * radar.BINS


def unit_box(*shape: int, low: float = 0) -> spaces.Box:
    return spaces.Box(low, 1, shape, np.float32)


def nearby_fields() -> list[Any]:
    return [("within", unit_box(2, low=-1)), ("radar", unit_box(*radar.SHAPE))]


class Grid(Part):
    """The compiled side of a world. Subclasses add `reset`, `step`, `observe` and `score`."""

    saved: ClassVar[tuple[str, ...]] = ("cell", "start", "steps")

    def __init__(self, floor: Floor, targets: Array, starts: Array, max_steps: int) -> None:
        self.floor, self.targets, self.max_steps = floor, targets, max_steps
        self.starts = floor.marked("S") if len(floor.marked("S")) else starts
        self.radar, self.random = radar.Radar(floor, targets, radar.NEAR), Random(0)
        self.on_target = np.isin(np.arange(floor.cells), targets)
        self.cell, self.start, self.steps = 0, 0, 0
        self.terminated, self.truncated = False, False

    def owns(self) -> Sections:
        return {self.random: "random"}

    def restored(self) -> None:
        require_within("the agent's cell", np.array([self.cell, self.start]), 0, self.floor.cells)

    def fields(self) -> list[Any]:
        floor = self.floor
        return [
            ("position", spaces.MultiDiscrete([floor.height, floor.width])),
            ("area", spaces.Discrete(len(floor.centres))),
            ("centre", spaces.Box(0, float(floor.centres.max()) + 1, (2,), np.float32)),
        ]

    def object_cells(self) -> Array:
        return np.zeros(0, np.int64)

    @kernel
    def place_agent(self) -> None:
        self.cell = self.start = self.starts[self.random.below(len(self.starts))]
        self.steps, self.terminated, self.truncated = 0, False, False

    @kernel
    def tick(self, done: bool) -> None:
        self.steps += 1
        self.terminated, self.truncated = done, not done and self.steps >= self.max_steps

    @kernel
    def observe_place(self, reading: Array) -> None:
        floor, area = self.floor, self.floor.areas[self.cell]
        reading[AREA] = area
        for axis in range(2):
            reading[POSITION + axis] = floor.positions[self.cell, axis]
            reading[CENTRE + axis] = floor.centres[area, axis]

    @kernel
    def observe_nearby(self, objects: Array, out: Array) -> None:
        for axis in range(2):
            out[axis] = self.floor.within[self.cell, axis]
        self.radar.scan(self.cell, objects, out[2:])
