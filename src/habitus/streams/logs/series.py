"""A series is one sensor's column. Those that hold numbers become the signals."""

from collections import defaultdict

import numpy as np

from habitus.core.part import Array
from habitus.streams.logs.markers import Extremes
from habitus.streams.logs.rows import LINE, SENSOR, Block
from habitus.streams.logs.sources import Cells
from habitus.streams.logs.text import MAX_COLUMNS

JOINT = "\x1f"
"""Between the cells of several key or action columns."""


class Series:
    """Those past the limit share the last number, and are never a signal."""

    def __init__(self) -> None:
        self.sensors, self.columns = dict[str, int](), list[str]()
        self.all: list[tuple[int, str]] = []
        """Each one's sensor and column."""
        self.places = np.full(MAX_COLUMNS + 1, -1)
        """Each one's number among the signals, or -1."""
        self.first_texts: dict[int, tuple[str, int]] = {}
        """Each one's first cell that is no number, and its line."""
        self.extremes, self._by_sensor = (
            Extremes(MAX_COLUMNS + 1),
            defaultdict[int, list[int]](list),
        )

    def of(self, block: Block) -> Array:
        """Each reading's series."""
        sensors, rows = np.unique(block.context[:, SENSOR].astype(int), return_inverse=True)
        width = block.readings.shape[1]
        for sensor in sensors:
            for column in self.columns[len(self._by_sensor[sensor]) : width]:
                self._by_sensor[sensor].append(min(len(self.all), MAX_COLUMNS))
                if len(self.all) <= MAX_COLUMNS:
                    self.all.append((sensor, column))
        return np.array([self._by_sensor[sensor][:width] for sensor in sensors], np.int64)[rows]

    def count(self, cells: Cells, block: Block) -> tuple[Array, Array]:
        """Note what the rows hold, and return each reading's series and whether it is a marker."""
        series, marked = self.of(block), np.zeros(block.readings.shape, bool)
        rows, columns = np.nonzero(np.isinf(block.readings) & (self.extremes.texts[series] == 0))
        for one, first in zip(*np.unique(series[rows, columns], return_index=True), strict=True):
            row = np.searchsorted(cells.lines, line := int(block.context[rows[first], LINE]))
            self.first_texts[one] = cells.cell(row, self.columns[columns[first]]), line
        self.extremes.add(block.readings.ravel(), series.ravel(), marked.ravel())
        return series, marked

    def names(self, value: list[str], whole: bool = False) -> list[str]:
        """From the `whole` keys, or those that it takes to tell sensors apart, and the column."""
        keys = [key.split(JOINT) for key in self.sensors]
        for place in [] if whole else range(-len(keys[0]), 0):
            rest = [key[:place] + key[place:][1:] for key in keys]
            keys = rest if len({*map(tuple, rest)}) == len(keys) else keys
        labels = ["/".join(filter(None, key)) for key in keys]
        names = []
        for sensor, column in self.all:
            label = labels[sensor]
            names.append(f"{label}/{column}" if label and column not in value else label or column)
        return names
