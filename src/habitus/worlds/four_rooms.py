"""The four rooms of Sutton, Precup and Singh (1999): slippery moves and +1 at the goal."""

from typing import Any

import numpy as np
from pydantic import Field

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.worlds import presets
from habitus.worlds.floor import DIRECTIONS, Floor
from habitus.worlds.grid import OWN_FIELDS, Grid, nearby_fields
from habitus.worlds.world import World, WorldOptions

GAMMA = 0.9


class FourRoomsOptions(WorldOptions):
    slip: float = Field(1 / 3, ge=0, le=0.7, description="Chance of one of the three other moves")


class FourRoomsCore(Grid):
    def __init__(self, floor: Floor, options: FourRoomsOptions) -> None:
        goals = floor.marked("G", "goal")
        others = np.setdiff1d(np.arange(floor.cells), goals)
        if not len(others):
            raise InputError("The map has no floor beside its goal. Add some with '.'.")
        super().__init__(floor, goals, others, options.max_steps)
        self.slip, self.no_objects = options.slip, self.object_cells()
        self.best_returns = self._best_returns()

    def _best_returns(self) -> Array:
        values = np.zeros(self.floor.cells)
        for _ in range(2000):
            after = np.where(self.on_target, 1, GAMMA * values)[self.floor.moves]
            chosen = (1 - self.slip * 4 / 3) * after.max(axis=1) + self.slip / 3 * after.sum(axis=1)
            if np.allclose(chosen, values, rtol=1e-9, atol=0):
                break
            values = chosen
        return np.maximum(values, np.finfo(float).tiny)

    def fields(self) -> list[Any]:
        return [*super().fields(), *nearby_fields()]

    @kernel
    def reset(self) -> None:
        self.place_agent()

    @kernel
    def step(self, action: int) -> float:
        if self.random.uniform() < self.slip:
            action = (action + 1 + self.random.below(3)) % 4
        self.cell = self.floor.moves[self.cell, action]
        self.tick(self.on_target[self.cell])
        return 1.0 if self.terminated else 0.0

    @kernel
    def observe(self, reading: Array, width: int) -> None:
        self.observe_place(reading)
        if width > OWN_FIELDS:
            self.observe_nearby(self.no_objects, reading[OWN_FIELDS:])

    @kernel
    def score(self) -> float:
        """The discounted return ÷ the optimal policy's mean from that start, so 1 on average."""
        return self.terminated * GAMMA ** (self.steps - 1) / self.best_returns[self.start]


class FourRooms(World):
    name, marks, action_names = "four-rooms", "GS", tuple(DIRECTIONS)
    Options, presets = FourRoomsOptions, presets.FOUR_ROOMS

    def build(self, floor: Floor) -> FourRoomsCore:
        return FourRoomsCore(floor, self.options)
