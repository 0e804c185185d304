"""A grid world as an RGB image."""

import numpy as np

from habitus.core.part import Array
from habitus.worlds.grid import Grid

Colour = tuple[int, int, int]

_WALL, _FLOOR, _AREA_EDGE = (60, 66, 78), (250, 249, 245), (222, 220, 212)
_TARGET, _OBJECT = (168, 218, 181), (176, 122, 28)
AGENT = (200, 40, 50)


def cell_pixels(grid: Grid) -> int:
    return int(np.clip(480 // max(grid.floor.numbers.shape), 3, 32))


def backdrop(grid: Grid) -> Array:
    """Walls, targets and the borders between areas."""
    numbers, size = grid.floor.numbers, cell_pixels(grid)
    cells = numbers.repeat(size, 0).repeat(size, 1)
    image = np.where(grid.on_target[cells][..., None], _TARGET, _FLOOR).astype(np.uint8)
    areas = np.where(cells < 0, -1, grid.floor.areas[cells])
    image[1:][areas[1:] != areas[:-1]] = image[:, 1:][areas[:, 1:] != areas[:, :-1]] = _AREA_EDGE
    image[cells < 0] = _WALL
    return image


def draw_disc(image: Array, grid: Grid, cell: int, colour: Colour, radius: float) -> None:
    size = cell_pixels(grid)
    top, left = grid.floor.positions[cell] * size
    disc = np.hypot(*(np.indices((size, size)) - (size - 1) / 2)) <= radius * size
    image[top : top + size, left : left + size][disc] = colour


def draw_actors(image: Array, grid: Grid, agent: Colour = AGENT) -> Array:
    """A copy of `image` with the agent and the objects on it."""
    image = image.copy()
    draw_disc(image, grid, grid.cell, agent, 0.55)
    for cell in grid.object_cells():
        draw_disc(image, grid, cell, _OBJECT, 0.3)
    return image
