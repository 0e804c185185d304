"""A map's geometry: numbered floor cells, the moves between them, and areas."""

import numpy as np
from scipy import ndimage

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part

DIRECTIONS = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}


class Floor(Part):
    """Areas are square tiles split into connected parts. A drop zone or goal is an area too."""

    def __init__(self, marks: Array, tile: int) -> None:
        self.text = marks.tolist()
        self.height, self.width = marks.shape
        self.positions = np.argwhere(marks != "#").copy(order="C")
        self.cells = len(self.positions)
        self.numbers = np.full(marks.shape, -1)
        self.numbers[marks != "#"] = np.arange(self.cells)

        bordered = np.pad(self.numbers, 1, constant_values=-1)
        ahead = [bordered[tuple((self.positions + 1 + step).T)] for step in DIRECTIONS.values()]
        self.moves = np.stack([np.where(to < 0, np.arange(self.cells), to) for to in ahead], axis=1)

        self.areas = _areas(marks, tile)[marks != "#"]
        sizes = np.bincount(self.areas)
        centroids = np.stack(
            [np.bincount(self.areas, axis) / sizes for axis in self.positions.T], 1
        )
        self.centres = (centroids / tile).astype(np.float32)
        offsets = (self.positions - centroids[self.areas]) / (tile / 2)
        self.within = np.clip(offsets, -1, 1).astype(np.float32)
        self.frontier = np.zeros(self.cells, np.int64)

    def marked(self, mark: str, needed: str = "") -> Array:
        """The cells that hold `mark`. If the world needs one, `needed` says what it is."""
        cells = self.numbers[np.array(self.text) == mark]
        if needed and not len(cells):
            raise InputError(f"The map has no {needed}. Mark one with {mark!r}.")
        return cells

    def distances_from(self, cells: Array) -> Array:
        """Steps from each cell to the nearest of `cells`."""
        distances = np.zeros(self.cells, np.int64)
        self.spread(cells, distances)
        return distances

    @kernel
    def spread(self, sources: Array, distances: Array) -> None:
        distances[:] = -1
        frontier, done, found = self.frontier, 0, 0
        for cell in sources:
            distances[cell], frontier[found] = 0, cell
            found += 1
        while done < found:
            for cell in self.moves[frontier[done]]:
                if distances[cell] < 0:
                    distances[cell], frontier[found] = distances[frontier[done]] + 1, cell
                    found += 1
            done += 1


def _areas(marks: Array, tile: int) -> Array:
    # A gap between tiles stops the labels from crossing their borders.
    rows, columns = (np.arange(side) + np.arange(side) // tile for side in marks.shape)
    spaced = np.zeros((rows[-1] + 1, columns[-1] + 1), bool)
    spaced[np.ix_(rows, columns)] = ~np.isin(marks, list("#DG"))
    parts, count = ndimage.label(spaced)
    zones, _ = ndimage.label(np.isin(marks, list("DG")))
    return np.where(zones > 0, count + zones, parts[np.ix_(rows, columns)]) - 1
