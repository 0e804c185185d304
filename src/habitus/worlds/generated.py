"""Random maps of rooms and doors, for the Maze."""

import numpy as np

from habitus.core.errors import InputError, whole_number
from habitus.core.part import Array
from habitus.worlds.floor import Floor
from habitus.worlds.text_map import MAX_SIDE

_SMALLEST_ROOM = 6


def generate_maze(seed: int, height: int = 36, width: int = 39) -> str:
    """Rooms by recursive division, with the object near a corner and the zone furthest from it.

    Returns the text of a map of `height` × `width` cells, for the Maze's `map`. `seed` decides it.
    """
    if max(whole_number("height", height, 10), whole_number("width", width, 10)) > MAX_SIDE:
        raise InputError(f"A map may have at most {MAX_SIDE} cells a side.")
    rng, marks = np.random.default_rng(whole_number("seed", seed)), np.full((height, width), "#")
    marks[1:-1, 1:-1] = "."
    _divide(marks, rng)

    floor = Floor(marks, tile=MAX_SIDE)
    corner = rng.choice([2, height - 3]), rng.choice([2, width - 3])
    distances = floor.distances_from(np.array([floor.numbers[corner]]))
    marks[corner] = "O"
    for row, column in floor.positions[np.argsort(-distances, kind="stable")]:
        if ((zone := marks[row - 1 : row + 2, column - 1 : column + 2]) == ".").all():
            zone[:] = "D"
            break
    return "".join("".join(row) + "\n" for row in marks)


def _divide(room: Array, rng: np.random.Generator) -> None:
    """Split a walled room across its longer side, by a wall with two doors that blocks none."""
    room = room.T if room.shape[1] > room.shape[0] else room
    rows = range(_SMALLEST_ROOM + 1, len(room) - _SMALLEST_ROOM - 1)
    if options := [row for row in rows if room[row, 0] == room[row, -1] == "#"]:
        row = rng.choice(options)
        room[row] = "#"
        for door in rng.integers(1, room.shape[1] - 2, size=2):
            room[row, door : door + 2] = "."
        _divide(room[: row + 1], rng)
        _divide(room[row:], rng)
