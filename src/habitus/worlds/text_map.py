"""Reading a map: one character a cell, `#` for a wall and `.` or a space for floor."""

import os
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy import ndimage

from habitus.core.errors import InputError
from habitus.core.part import Array

MAX_SIDE = 256
_MAX_BYTES = 1_000_000

MapSource = str | os.PathLike[str]


def built_in_map(name: str) -> str:
    return (files("habitus.worlds") / "maps" / f"{name}.txt").read_text()


def map_text(source: MapSource) -> str:
    """The map itself, given the map or, on one line, the path of a file that holds it."""
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A map is text or the path of a text file, not {type(source).__name__}.")
    if isinstance(source, str) and "\n" in source:
        return source
    try:
        if Path(source).stat().st_size > _MAX_BYTES:
            raise InputError(f"{source} is too large: a map has at most {MAX_SIDE} cells a side.")
        return Path(source).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the map {source} as UTF-8 text: {error}.") from None


def parse_map(text: str, marks: str) -> Array:
    """The map as an array of characters. `marks` are the letters that this world understands."""
    lines = [(n, line.upper()) for n, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not lines:
        raise InputError("The map is empty. Draw walls with '#' and floor with '.'.")
    indent = min(len(line) - len(line.lstrip()) for _, line in lines)
    rows = [line[indent:].rstrip().replace(" ", ".") for _, line in lines]
    if max(len(rows), *map(len, rows)) > MAX_SIDE:
        raise InputError(f"The map is too large: it may have at most {MAX_SIDE} cells a side.")
    for (number, _), row in zip(lines, rows, strict=True):
        if odd := [character for character in row if character not in "#." + marks]:
            raise InputError(
                f"Line {number} of the map holds {odd[0]!r}. Use '#' for a wall, '.' for floor "
                f"and the marks {', '.join(marks)}."
            )
        if len(row) != len(rows[0]):
            raise InputError(
                f"Line {number} of the map has {len(row)} cells and the first has {len(rows[0])}. "
                "Make all rows the same length."
            )
    cells = np.array([list(row) for row in rows])
    regions, count = ndimage.label(cells != "#")
    if count > 1:
        smallest = 1 + np.bincount(regions.ravel())[1:].argmin()
        row, column = np.argwhere(regions == smallest)[0]
        raise InputError(
            f"The floor at line {lines[row][0]}, column {indent + column + 1} of the map is walled "
            "off from the rest. Open a door or fill it with '#'."
        )
    return cells
