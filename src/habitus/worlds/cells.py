"""A grid world as seen from each of its cells."""

from typing import Any

from habitus.worlds.world import World


def observations(world: World) -> list[Any]:
    """One a cell, in the order of `world.core.floor.positions`. Objects stay where they are."""
    core, found, cell = world.core, [], world.core.cell
    for other in range(core.floor.cells):
        core.cell = other
        found.append(world.observation())
    core.cell = cell
    return found
