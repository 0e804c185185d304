"""A whole file, checked and put in order before anything is learned from it."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from habitus.core.errors import InputError
from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import Clock
from habitus.streams.logs.decoder import Log
from habitus.streams.logs.rows import SENSOR, TIME, Block, Spool, by_time
from habitus.streams.logs.sources import Cells
from habitus.streams.logs.text import MAX_COLUMNS

_QUANTITY = re.compile(r"[$€£<>]? ?[+−-]?\d[\d.,]*( ?[%°µΩ€a-zA-Z][°a-zA-Z/²³]{0,4})?")
"""A number with a unit, which must not pass for text if it varies."""


class FileLog(Log):
    def __init__(self, path: Path, options: LogOptions) -> None:
        if not path.is_file():
            raise InputError(f"There is no file {path}. To read from a pipe, give - as the log.")
        super().__init__(path, options)
        self.path, self.fault, self.mixed = path, "", False
        chunks, reading = self._open(), None
        while reading != self._reading:  # Later rows may show that the earlier ones were misread.
            reading = self._reading
            self.spool, chunks = Spool(self._checked(chunks)), self.source.chunks()
        self._require_clear()
        if fault := self.roles.doubt or self.fault:
            raise InputError(fault)
        if options.action and not self.actions:
            raise InputError(f"The action column {options.action!r} is empty.")
        self._choose()
        if self.mixed:
            blocks = self.spool.blocks(self.roles.direction)
            self.spool = Spool(by_time(blocks, len(self.series.columns)))
        if self.roles.keys:
            self.rows = sum(len(block.context) for block in self.blocks())

    def blocks(self) -> Iterator[Block]:
        self.rows_given = 0
        for block in self.spool.blocks(1 if self.mixed else self.roles.direction):
            yield from self._wide(block, len(self.series.sensors))
        yield from self._last_row()

    @property
    def _reading(self) -> tuple[str, ...]:
        return self.source.numerals.decimal, str(self.clock), *self.roles.keys

    def _checked(self, chunks: Iterator[Cells]) -> Iterator[Block]:
        self._reset()
        self.rows, self.fault, self.mixed, self.latest = 0, "", False, np.full(MAX_COLUMNS, np.nan)
        for cells in chunks:
            above, block = self.time, self._decode(cells)
            self.series.count(cells, block)
            if self.clock and not self.fault:
                self._check_order(self.clock, cells, block, above)
            self.rows += len(cells.lines)
            yield block

    def _check_order(self, clock: Clock, cells: Cells, block: Block, above: float) -> None:
        """Each sensor's rows must be in order. If the log's as a whole are not, it is `mixed`."""
        times, sensors = block.context[:, TIME], block.context[:, SENSOR].astype(int)
        own = pd.Series(times).groupby(sensors).shift().fillna(pd.Series(self.latest[sensors]))
        self.latest[sensors], direction = times, self.roles.direction
        before, after = (own.to_numpy(), times)[::direction]
        back = before > after
        self.mixed |= bool(((np.diff(times, prepend=above) * direction < 0) & ~back).any())
        # Sorting would shuffle the two passes through an hour that repeats.
        for row in np.flatnonzero(back & (self.mixed | ~clock.repeats(before, after)))[:1]:
            self.fault = (
                f"Time runs backwards at row {self.rows + row + 1} (line {cells.lines[row]}), by "
                f"{before[row] - after[row]:g} s. If rows come from several sensors, name the "
                "column that tells which with --keys. If not, sort the log, or add --time none."
            )
            if not self.options.keys:
                self.roles.find_late_keys(cells, row)

    def _choose(self) -> None:
        """Settle the signals."""
        series, roles = self.series, self.roles
        if len(series.all) > MAX_COLUMNS:
            raise InputError(f"The log has more than {MAX_COLUMNS:,} signals. Is --keys right?")
        for one, name in enumerate(series.names(roles.value)):
            if one in series.first_texts:
                self._leave_out_text(one, name)
            elif series.extremes.numbers[one]:
                self._refuse_markers(one, name)
                self._add_signal(one, name)
            elif series.all[one][1] in self.source.header:
                self.left_out[name] = "empty"
        if len(series.sensors) == 1:
            self.left_out |= dict.fromkeys(roles.keys, "a label that never changes")
            roles.keys = []
        if not self.signals:
            raise InputError(f"The log has no column of numbers to predict. {self.notes[-1]}")

    def _leave_out_text(self, one: int, name: str) -> None:
        (cell, line), (_, column) = self.series.first_texts[one], self.series.all[one]
        first, extremes = self.roles.cells, self.series.extremes
        quantity = _QUANTITY.fullmatch(cell) and column in first.columns and first.varies(column)
        if 10 * extremes.numbers[one] >= extremes.texts[one] or (quantity and not self.roles.keys):
            raise InputError(
                f"{name!r} holds numbers, but {cell!r} on line {line} is not a plain one. "
                f"Correct it, or add --missing {cell!r} if that means missing, or leave the "
                f"column out with --ignore {column!r}."
            )
        self.left_out[name] = f"text, such as {cell[:30]!r}"

    def _refuse_markers(self, one: int, name: str) -> None:
        extremes = self.series.extremes
        for end, sign in enumerate((1, -1)):
            if not self.trusting and extremes.is_marker(one, end):
                value = f"{sign * extremes.lowest[one, end, 0] + 0:.10g}"
                raise InputError(
                    f"{name!r} reads {value} in {extremes.repeats[one, end]:,.0f} of its rows, "
                    f"far from its other values. If that marks a missing value, add --missing "
                    f"{value}. If it is real, add --missing none."
                )
