"""Rows of numbers, kept on disk, put in order and gathered into one for each time."""

import pickle
import sqlite3
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from habitus.core.part import Array

TIME, OFFSET, ACTION, PROBABILITY, SENSOR, LINE = range(6)
"""The columns of a block's context, which are NaN where the log does not tell."""

_CELLS_AT_ONCE = 65_536


class Block(NamedTuple):
    readings: Array
    context: Array
    stamps: Any
    """An Arrow array of each row's time as text, or of its number."""

    @property
    def times(self) -> Array | None:
        return None if np.isnan(self.context[0, TIME]) else self.context[:, TIME].copy()

    def rows(self, which: Any) -> "Block":
        if isinstance(which, slice) and which.step in (None, 1):
            return Block(*(field[which] for field in self))
        which = np.arange(len(self.context))[which]
        return Block(self.readings[which], self.context[which], self.stamps.take(which))


class Spool:
    """Blocks that wait in a nameless temporary file, so that memory stays flat."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.file, self.starts = tempfile.TemporaryFile(), list[int]()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        for block in blocks:
            self.starts.append(self.file.tell())
            pickle.dump(block, self.file)

    def blocks(self, direction: int) -> Iterator[Block]:
        for start in self.starts[::direction]:
            self.file.seek(start)
            yield pickle.load(self.file).rows(slice(None, None, direction))


def by_time(blocks: Iterable[Block], width: int) -> Iterator[Block]:
    """SQLite sorts in temporary files too. Blocks with fewer readings than `width` are filled."""
    with closing(sqlite3.connect("")) as scratch:
        scratch.execute("CREATE TABLE log (numbers, stamp, time)")
        for readings, context, stamps in blocks:
            filling = np.full((len(context), width - readings.shape[1]), np.nan)
            numbers = map(np.ndarray.tobytes, np.hstack([context, readings, filling]))
            rows = zip(numbers, stamps.to_pylist(), context[:, TIME].tolist(), strict=True)
            scratch.executemany("INSERT INTO log VALUES (?, ?, ?)", rows)
        found = scratch.execute("SELECT numbers, stamp FROM log ORDER BY time, rowid")
        while batch := found.fetchmany(_CELLS_AT_ONCE // (width + LINE)):
            packed, texts = zip(*batch, strict=True)
            table = np.frombuffer(b"".join(packed)).reshape(len(batch), -1)
            yield Block(table[:, LINE + 1 :], table[:, : LINE + 1], pa.array(texts))


class Gatherer:
    """A long log's row ends when the time moves on, or a sensor reports again, or all have."""

    def __init__(self) -> None:
        self.open, self.time, self.seen = list[Block](), np.nan, set[float]()

    def add(self, block: Block, signals: Array, width: int, sensors: float) -> list[Block]:
        """The rows that have ended. `signals` has each reading's column, or -1."""
        starts = [*map(self._starts, *np.nan_to_num(block.context[:, [TIME, SENSOR]]).T.tolist())]
        numbers, ended = np.cumsum(starts) - starts[0], self.open if starts[0] else []
        wide = np.full((numbers[-1] + 1, width + 1), np.nan)
        for (begun,) in [] if starts[0] else (each.readings for each in self.open):
            wide[0, : len(begun)] = begun
        rows, columns = np.nonzero(~np.isnan(block.readings))
        wide[numbers[rows], signals[rows, columns]] = block.readings[rows, columns]
        block = block.rows(np.unique(numbers, return_index=True)[1])._replace(readings=wide[:, :-1])
        if len(self.seen) >= sensors:
            self.open, self.time = [], np.nan
            return [*ended, block]
        self.open = [block.rows([-1])]
        return ended + [block.rows(slice(-1))] * (len(wide) > 1)

    def _starts(self, time: float, sensor: float) -> bool:
        if starts := time != self.time or sensor in self.seen:
            self.time, self.seen = time, set()
        self.seen.add(sensor)
        return starts
