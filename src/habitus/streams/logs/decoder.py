"""What reading a file and reading a pipe share: cells as numbers, and numbers as signals."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import label
from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import Clock
from habitus.streams.logs.layout import kind
from habitus.streams.logs.roles import Roles
from habitus.streams.logs.rows import (
    ACTION,
    LINE,
    OFFSET,
    PROBABILITY,
    SENSOR,
    TIME,
    Block,
    Gatherer,
)
from habitus.streams.logs.series import JOINT, Series
from habitus.streams.logs.sources import Cells, Source, for_each
from habitus.streams.logs.text import MAX_COLUMNS
from habitus.streams.predictor import MAX_ACTIONS


class Log:
    """A row's action is its place in `labels`. `left_out` gives a reason for each name."""

    def __init__(self, log: Path | IO[bytes], options: LogOptions) -> None:
        self.options, self.source = options, Source(log, options, self.complain)
        self.trusting = "none" in map(str.lower, options.missing)
        self.signals, self.labels, self.left_out = list[str](), list[str](), dict[str, str]()
        self.rows_given = 0

    def complain(self, fault: str, cure: str) -> None:
        raise InputError(f"{fault} {cure}".strip())

    @property
    def notes(self) -> list[str]:
        """What is used and what is left out."""
        roles, time = self.roles, " + ".join(self.roles.times)
        left_out = "; ".join(f"{n} ({why})" for n, why in (roles.left_out | self.left_out).items())
        return [
            *self.source.notes,
            f"Time: {time} ({roles.clock})." if time else "Time: none, so rows count.",
            *([f"The sensor is told by {', '.join(roles.keys)}."] if roles.keys else []),
            f"Signals ({len(self.signals)}): {', '.join(self.signals)}.",
            *([f"Actions: {', '.join(self.actions)}."] if self.actions else []),
            f"Left out: {left_out or 'nothing'}.",
        ]

    @property
    def actions(self) -> list[str]:
        """Those to ask about."""
        return self.labels if self.options.action_values else sorted(self.labels)

    def _open(self) -> Iterator[Cells]:
        """Settle the roles from the first chunk."""
        if (first := next(chunks := self.source.chunks(), None)) is None:
            raise InputError("The log has no rows.")
        self.roles = Roles(first, not self.source.header[0], self.options)
        self.clock, width = self.roles.clock, len(self.roles.actions)
        listed = self.options.action_values
        for parts in [each.split("/", width - 1) for each in listed.split(",")] if listed else []:
            if len(parts) != width or (action := self._action(parts)) is None:
                raise InputError(f"--action-values lists actions such as {'/'.join('1' * width)}.")
            self.labels.append(action)
        return chain([first], chunks)

    def _reset(self) -> None:
        self.series, self.gatherer, self.time = Series(), Gatherer(), np.nan

    def _decode(self, cells: Cells) -> Block:
        """A row that cannot be used has no sensor."""
        roles, context = self.roles, np.full((len(cells.lines), LINE + 1), np.nan)
        self.series.columns, context[:, LINE] = roles.others(cells), cells.lines
        keys = cells.text(roles.keys, JOINT) if roles.keys else None
        context[:, SENSOR] = self._sensor("") if keys is None else for_each(keys, self._sensor)
        if roles.actions:
            context[:, ACTION] = for_each(cells.text(roles.actions, JOINT), self._action_number)
        for name in roles.probability:
            chances = context[:, PROBABILITY] = cells.numbers([name])[:, 0]
            for row in np.flatnonzero((chances <= 0) | (chances > 1)):
                context[row, PROBABILITY] = np.nan
                fault = f"The probability on line {cells.lines[row]} is {cells.cell(row, name)!r}."
                self.complain(fault, "That of the action taken must be above 0 and at most 1.")
        stamps = (
            self._read_times(self.clock, cells, context) if self.clock else pa.array(cells.lines)
        )
        return Block(cells.numbers(self.series.columns), context, stamps)

    def _read_times(self, clock: Clock, cells: Cells, context: Array) -> Any:
        """Return the stamps. A row with no time takes the last one's."""
        times, context[:, OFFSET] = clock.read(cells)
        known = np.append(self.time, times[finite := np.isfinite(times)])
        context[:, TIME], self.time = known[np.cumsum(finite)], known[-1]
        for row in np.flatnonzero(np.isinf(times) | np.isnan(context[:, TIME])):
            context[row, SENSOR], cell = np.nan, cells.cell(row, *self.roles.times)
            self.complain(
                f"The time {cell!r} on line {cells.lines[row]} cannot be read.",
                "If the line is a total or a note, remove it. If not, give the time's form, such "
                "as --date-format '%d.%m.%Y %H:%M', or its --timezone, or another column with "
                "--time, or --time none.",
            )
        return clock.stamps(cells, context[:, TIME])

    def _sensor(self, key: str) -> float:
        sensors = self.series.sensors
        if len(sensors) == 1 and not (key.strip(JOINT) or self.roles.value):
            return 0  # The only device need not name itself on every row.
        if key not in sensors and len(sensors) * len(self.series.columns) >= MAX_COLUMNS:
            self.complain(f"The log has more than {MAX_COLUMNS:,} signals.", "Is --keys right?")
            return np.nan
        return sensors.setdefault(key, len(sensors))

    def _action(self, parts: list[str]) -> str | None:
        """So that 1, 1.0 and 1,0 are one action."""
        for place, part in enumerate(parts := [part.strip() for part in parts]):
            if part in self.options.missing or not (kind(part) or part.lower() == "none"):
                return None
            with suppress(ValueError):
                parts[place] = label(float(part.replace(",", ".").replace("−", "-")))
        return label(parts)

    def _action_number(self, cell: str) -> float:
        action = self._action(cell.split(JOINT))
        if action and action not in self.labels and not self.options.action_values:
            self.labels.append(action)
            if len(self.labels) > MAX_ACTIONS:
                raise InputError(
                    f"The log has more than {MAX_ACTIONS} different actions. Round them, or name "
                    "those to ask about with --action-values."
                )
        return self.labels.index(action) if action in self.labels else np.nan

    def _add_signal(self, one: int, name: str) -> None:
        while name in self.signals:
            name += "+"
        self.series.places[one] = len(self.signals)
        self.signals.append(name)

    def _require_clear(self) -> None:
        if doubt := self.source.numerals.doubt or (self.clock and self.clock.doubt):
            raise InputError(doubt)

    def _wide(self, block: Block, sensors: float) -> Iterator[Block]:
        """With a column for each signal. A row of a long log ends with so many `sensors`."""
        signals = self.series.places[self.series.of(block)]
        readings = np.where(np.isinf(block.readings), np.nan, block.readings)
        block, used = block._replace(readings=readings), np.flatnonzero(signals.max(axis=1) >= 0)
        if not self.roles.keys:
            wide = np.full((len(readings), len(self.signals) + 1), np.nan)
            wide[:, signals[0]] = readings
            yield self._numbered(block._replace(readings=wide[:, :-1]))
            return
        for start in range(0, len(used), length := 1_000_000 // len(self.signals)):
            rows = used[start : start + length]
            ended = self.gatherer.add(block.rows(rows), signals[rows], len(self.signals), sensors)
            yield from map(self._numbered, ended)

    def _last_row(self) -> Iterator[Block]:
        ended, self.gatherer = self.gatherer.open, Gatherer()
        return map(self._numbered, ended)

    def _numbered(self, block: Block) -> Block:
        numbers = 1 + np.arange(self.rows_given, self.rows_given + len(block.context))
        self.rows_given += len(numbers)
        return block if self.clock else block._replace(stamps=pa.array(numbers).cast("string"))
