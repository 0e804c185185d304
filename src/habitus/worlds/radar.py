"""The slides' radar: densities of walls, drop zones and objects in 8 sectors of 4 rings."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.worlds.floor import Floor

NEAR = (1.5, 3.2, 5.3, 9.7)
FAR = (4.0, 8.0, 14.0, 24.0)
RINGS, SECTORS = 4, 8
BINS = RINGS * SECTORS
SHAPE = (3, RINGS, SECTORS)
"""Channels are walls, drop zones (or the goal) and objects. Sectors run clockwise from north."""


class Radar(Part):
    """Walls and zones never move, so their densities are worked out once for every cell."""

    def __init__(self, floor: Floor, zones: Array, radii: tuple[float, ...]) -> None:
        reach = max(floor.height, floor.width, int(radii[-1]))
        down, right = np.mgrid[-reach : reach + 1, -reach : reach + 1]
        ring = np.searchsorted(radii, np.hypot(down, right))
        sector = np.rint(np.arctan2(right, -down) / (2 * np.pi) * SECTORS).astype(int) % SECTORS
        bins = np.where(
            (ring < RINGS) & ((down != 0) | (right != 0)), ring * SECTORS + sector, BINS
        )
        self.shares = (1 / np.bincount(bins.ravel())[:BINS]).astype(np.float32)

        # The bin of one cell seen from another is bins[origin + keys[other] − keys[one]].
        # Cells out of range share many spare bins: counting into one would make each count wait.
        spare = BINS + np.arange(bins.size) % BINS
        self.bins = np.where(bins.ravel() < BINS, bins.ravel(), spare).astype(np.uint8)
        self.origin = bins.size // 2
        self.keys = floor.positions @ np.array([len(bins), 1])
        self.counts = np.zeros(2 * BINS, np.int32)

        ground = np.ones((2, floor.height, floor.width), np.float32)
        ground[0], ground[1] = floor.numbers < 0, np.isin(floor.numbers, zones)
        margin = int(radii[-1])
        ground = np.stack([np.pad(ground[i], margin, constant_values=1 - i) for i in range(2)])
        seen = np.zeros((2, BINS, floor.height, floor.width), np.float32)
        for row, column in np.argwhere(bins < BINS):
            top, left = row - reach + margin, column - reach + margin
            window = ground[:, top : top + floor.height, left : left + floor.width]
            seen[:, bins[row, column]] += window
        densities = seen[:, :, floor.numbers >= 0] * self.shares[:, None]
        self.fixed = np.minimum(densities, 1).reshape(2 * BINS, -1).T.copy()

    @kernel(long_loops=True)
    def scan(self, cell: int, objects: Array, out: Array) -> None:
        """Write the view from `cell`, with `objects` the cells that hold one."""
        fixed, counts, bins, keys = self.fixed[cell], self.counts, self.bins, self.keys
        for i in range(2 * BINS):
            out[i] = fixed[i]
        counts[:] = 0
        here = self.origin - keys[cell]
        for other in objects:
            counts[bins[np.uint64(here + keys[np.uint64(other)])]] += 1
        for i in range(BINS):
            out[2 * BINS + i] = min(np.float32(counts[i]) * self.shares[i], np.float32(1))
