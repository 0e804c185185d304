"""A whole file, checked and put in order before anything is learned from it."""

import pickle
import re
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from habitus.core.errors import InputError
from habitus.streams.logs import LogOptions
from habitus.streams.logs.decoder import Log
from habitus.streams.logs.rows import SENSOR, TIME, Block, reordered
from habitus.streams.logs.sources import Cells
from habitus.streams.logs.text import MAX_COLUMNS

_QUANTITY = re.compile(r"[$€£<>]? ?[+−-]?\d[\d.,]*( ?[%°µΩ€a-zA-Z][°a-zA-Z/²³]{0,4})?")
"""A number with a unit, which must not pass for text if it varies."""


class Spool:
    """Blocks that wait in a nameless temporary file, so that memory stays flat."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.file, self.count = tempfile.TemporaryFile(), 0  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        for block in blocks:
            pickle.dump(block, self.file)
            self.count += 1

    def __iter__(self) -> Iterator[Block]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))


class FileLog(Log):
    def __init__(self, path: Path, options: LogOptions) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {path}. To read from a pipe, give - as the log.")
        super().__init__(path, options)
        self.path, self.fault, self.by_sensor, chunks = path, "", False, self._open()
        spelling = None
        # Later rows may show that the earlier ones were misread.
        while spelling != (
            spelling := (self.source.numerals.decimal, str(self.clock), *self.roles.keys)
        ):
            self.spool, chunks = Spool(self._checked(chunks)), self.source.chunks()
        self._require_clear()
        if fault := self.roles.doubt or self.fault:
            raise InputError(fault)
        if options.action and not self.actions:
            raise InputError(f"The action column {options.action!r} is empty.")
        self._choose()
        if self.by_sensor or self.roles.direction < 0:
            order = self.by_sensor, self.roles.direction
            self.spool = Spool(reordered(self.spool, len(self.columns), *order))
        if self.roles.keys:
            self.rows = sum(len(block.context) for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        self.rows_given = 0
        for block in self.spool:
            yield from self._wide(block, len(self.sensors))
        yield from self._last_row()

    def _checked(self, chunks: Iterator[Cells]) -> Iterator[Block]:
        self._reset()
        self.rows, self.latest = 0, np.full(MAX_COLUMNS, np.nan)
        self.fault, self.by_sensor = "", False
        for cells in chunks:
            above, block = self.time, self._decode(cells)
            self._count(cells, block)
            self._check_order(cells, block, above)
            self.rows += len(cells.lines)
            yield block

    def _check_order(self, cells: Cells, block: Block, above: float) -> None:
        """Each sensor's rows must be in order, but a long log may hold one sensor after another."""
        times, sensors = block.context[:, TIME], block.context[:, SENSOR].astype(int)
        own = pd.Series(times).groupby(sensors).shift().fillna(pd.Series(self.latest[sensors]))
        self.latest[sensors] = times
        before, after = (own.to_numpy(), times)[:: self.roles.direction]
        back, repeats = before > after, self.roles.repeats(before, after)
        mixed = np.diff(times, prepend=above) * self.roles.direction < 0
        self.by_sensor |= bool((mixed & ~back).any())
        for row in np.flatnonzero(back & (~repeats | self.by_sensor))[:1]:
            if not (self.options.keys or self.fault):
                self.roles.find_late_keys(cells, row)
            self.fault = self.fault or (
                f"Time runs backwards at row {self.rows + row + 1} (line {cells.lines[row]}), by "
                f"{before[row] - after[row]:g} s. If rows come from several sensors, name the "
                "column that tells which with --keys. If not, sort the log, or add --time none."
            )

    def _choose(self) -> None:
        """Settle the signals, or refuse one that holds text or a marker."""
        numbers, texts, roles = self.extremes.numbers, self.extremes.texts, self.roles
        if len(self.series) > MAX_COLUMNS:
            raise InputError(f"The log has more than {MAX_COLUMNS:,} signals. Is --keys right?")
        for one, (name, (_, column)) in enumerate(zip(self._names(), self.series, strict=True)):
            cell, line = self.texts.get(one, ("", 0))
            varies = not roles.keys and column in roles.varying
            if texts[one] and (
                10 * numbers[one] >= texts[one] or (varies and _QUANTITY.fullmatch(cell))
            ):
                raise InputError(
                    f"{name!r} holds numbers, but {cell!r} on line {line} is not a plain one. "
                    f"Correct it, or add --missing {cell!r} if that means missing, or leave the "
                    f"column out with --ignore {column!r}."
                )
            if numbers[one] and not texts[one]:
                self._refuse_markers(one, name)
                self._add_signal(one, name)
            elif texts[one] or column in self.source.header:
                self.left_out[name] = f"text, such as {cell[:30]!r}" if cell else "empty"
        if len(self.sensors) == 1:
            self.left_out |= dict.fromkeys(roles.keys, "a label that never changes")
            self.sensors, roles.keys, roles.left_out = {"": 0}, [], self.left_out | roles.left_out
        if not self.signals:
            raise InputError(f"The log has no column of numbers to predict. {self.notes[-1]}")

    def _refuse_markers(self, one: int, name: str) -> None:
        for end, sign in enumerate((1, -1)):
            if not self.trusting and self.extremes.is_marker(one, end):
                value, rows = (
                    sign * self.extremes.lowest[one, end, 0],
                    self.extremes.repeats[one, end],
                )
                raise InputError(
                    f"{name!r} reads {value:.10g} in {rows:,.0f} of its rows, far from its other "
                    f"values. If that marks a missing value, add --missing {value:.10g}. If it is "
                    "real, add --missing none."
                )
