"""What reading a file and reading a pipe share: cells as numbers, and numbers as signals."""

from collections import defaultdict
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
from habitus.streams.logs.markers import Extremes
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
from habitus.streams.logs.sources import Cells, Source, for_each
from habitus.streams.logs.text import MAX_COLUMNS
from habitus.streams.predictor import MAX_ACTIONS

JOINT = "\x1f"


class Log:
    """A series is one sensor's column. `places` has each one's number among `signals`, or -1."""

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
            *[f"Each row's sensor is told by {', '.join(roles.keys)}."] * bool(roles.keys),
            f"Signals ({len(self.signals)}): {', '.join(self.signals)}.",
            *[f"Actions: {', '.join(self.actions)}."] * bool(self.actions),
            f"Left out: {left_out or 'nothing'}.",
        ]

    @property
    def actions(self) -> list[str]:
        """Those to ask about. A row's action is its place in `labels`."""
        return self.labels if self.options.action_values else sorted(self.labels)

    def _open(self) -> Iterator[Cells]:
        """Settle the roles from the first chunk."""
        if (first := next(chunks := self.source.chunks(), None)) is None:
            raise InputError("The log has no rows.")
        self.roles = Roles(first, not self.source.header[0], self.options)
        self.clock, width, listed = (
            self.roles.clock,
            len(self.roles.actions),
            self.options.action_values,
        )
        for parts in [each.split("/", width - 1) for each in listed.split(",")] if listed else []:
            if len(parts) != width or (action := self._action(parts)) is None:
                raise InputError(f"--action-values lists actions such as {'/'.join('1' * width)}.")
            self.labels.append(action)
        return chain([first], chunks)

    def _reset(self) -> None:
        self.sensors, self.series = dict[str, int](), list[tuple[int, str]]()
        self.numbers = defaultdict[int, list[int]](list)
        """By sensor and column, the place in `series`."""
        self.extremes, self.places = Extremes(MAX_COLUMNS + 1), np.full(MAX_COLUMNS + 1, -1)
        self.time, self.gatherer = np.nan, Gatherer()
        self.texts: dict[int, tuple[str, int]] = {}
        """Each series' first cell that is no number, and its line."""

    def _decode(self, cells: Cells) -> Block:
        """A row that cannot be used has no sensor."""
        roles, context = self.roles, np.full((len(cells.lines), LINE + 1), np.nan)
        self.columns, context[:, LINE] = roles.others(cells), cells.lines
        keys = cells.text(roles.keys, JOINT) if roles.keys else pa.repeat("", len(context))
        context[:, SENSOR] = for_each(keys, self._sensor)
        if roles.actions:
            context[:, ACTION] = for_each(cells.text(roles.actions, JOINT), self._action_number)
        for name in roles.probability:
            chances = context[:, PROBABILITY] = cells.numbers([name])[:, 0]
            for row in np.flatnonzero((chances <= 0) | (chances > 1)):
                context[row, PROBABILITY] = np.nan
                fault = f"The probability on line {cells.lines[row]} is {cells.cell(row, name)!r}."
                self.complain(fault, "That of the action taken must be above 0 and at most 1.")
        stamps = self._read_times(self.clock, cells, context) if self.clock else keys
        return Block(cells.numbers(self.columns), context, stamps)

    def _read_times(self, clock: Clock, cells: Cells, context: Array) -> Any:
        """Return the stamps. A row with no time takes the last one's."""
        times, context[:, OFFSET] = clock.read(cells)
        known = np.append(self.time, times[finite := np.isfinite(times)])
        context[:, TIME], self.time = known[np.cumsum(finite)], known[-1]
        for row in np.flatnonzero(np.isinf(times) | np.isnan(context[:, TIME])):
            context[row, SENSOR], cell = np.nan, cells.cell(row, *self.roles.times)
            self.complain(
                f"The time {cell!r} on line {cells.lines[row]} cannot be read.",
                "Give its form, such as --date-format '%d.%m.%Y %H:%M', or its --timezone, or "
                "another column with --time, or --time none.",
            )
        return clock.stamps(cells, context[:, TIME])

    def _sensor(self, key: str) -> float:
        if key not in self.sensors and len(self.sensors) * len(self.columns) >= MAX_COLUMNS:
            self.complain(f"The log has more than {MAX_COLUMNS:,} signals.", "Is --keys right?")
            return np.nan
        return self.sensors.setdefault(key, len(self.sensors))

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

    def _series_of(self, block: Block) -> Array:
        """By row and column. Those past the limit share the last number, and are no signal."""
        sensors, rows = np.unique(block.context[:, SENSOR].astype(int), return_inverse=True)
        width = block.readings.shape[1]
        for sensor in sensors:
            for column in self.columns[len(self.numbers[sensor]) : width]:
                self.numbers[sensor].append(min(len(self.series), MAX_COLUMNS))
                self.series += [(sensor, column)] * (len(self.series) <= MAX_COLUMNS)
        return np.array([self.numbers[sensor][:width] for sensor in sensors], np.int64)[rows]

    def _count(self, cells: Cells, block: Block) -> tuple[Array, Array]:
        """Note what the rows hold, and return each reading's series and whether it is a marker."""
        series, marked = self._series_of(block), np.zeros(block.readings.shape, bool)
        rows, columns = np.nonzero(np.isinf(block.readings) & (self.extremes.texts[series] == 0))
        for one, first in zip(*np.unique(series[rows, columns], return_index=True), strict=True):
            row = np.searchsorted(cells.lines, line := int(block.context[rows[first], LINE]))
            self.texts[one] = cells.cell(row, self.columns[columns[first]]), line
        self.extremes.add(block.readings.ravel(), series.ravel(), marked.ravel())
        return series, marked & (not self.trusting)

    def _names(self, whole: bool = False) -> list[str]:
        """Of the series, from the keys that it takes to tell sensors apart, or the `whole` keys."""
        keys, kept = [key.split(JOINT) for key in self.sensors], [*range(len(self.roles.keys))]
        for place in kept * (not whole):
            rest = [other for other in kept if other != place]
            kept = rest if len({tuple(key[p] for p in rest) for key in keys}) == len(keys) else kept
        sensors = ["/".join(filter(None, (key[place] for place in kept))) for key in keys]
        return [
            f"{sensors[s]}/{c}".removeprefix("/") if c not in self.roles.value else sensors[s] or c
            for s, c in self.series
        ]

    def _add_signal(self, one: int, name: str) -> None:
        while name in self.signals:
            name += "+"
        self.places[one] = len(self.signals)
        self.signals.append(name)

    def _require_clear(self) -> None:
        if doubt := self.source.numerals.doubt or (self.clock and self.clock.doubt):
            raise InputError(doubt)

    def _wide(self, block: Block, sensors: float) -> Iterator[Block]:
        """With a column for each signal. A row of a long log ends with so many `sensors`."""
        signals = self.places[self._series_of(block)]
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
