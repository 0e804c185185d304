"""A log that arrives line by line. Once it has begun, a fault costs a notice and nothing more."""

from collections.abc import Callable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import LARGEST
from habitus.streams.logs import LogOptions
from habitus.streams.logs.decoder import Log
from habitus.streams.logs.roles import Roles
from habitus.streams.logs.rows import LINE, SENSOR, TIME, Block
from habitus.streams.logs.sources import MAX_COLUMNS, Cells

_AGREEING = 3
"""So many lines in a row show that a clock has really moved, or that a column holds numbers."""
_FAR_AHEAD = 100
"""A step this many times the longest so far may be a wrong stamp."""
_ROWS_FOR_KEYS = 200
"""How long to watch for signs that a log is long."""


class LiveLog(Log):
    """`tell` takes each notice. `known` lists a saved predictor's signals."""

    def __init__(
        self,
        stream: IO[bytes],
        options: LogOptions,
        tell: Callable[[str], object],
        known: Sequence[str] = (),
    ) -> None:
        if options.action and not options.action_values:
            raise InputError("On standard input, list the actions too: --action-values A,B,...")
        super().__init__(stream, options)
        self.tell, self.known, self.marked, self.early = tell, known, set[int](), list[Cells]()

    def complain(self, fault: str, cure: str) -> None:
        self.tell(f"{fault} Skipped it." + f" {cure}" * bool(cure and not self.rows_given))

    def blocks(self) -> Iterator[Block]:
        """Rows as soon as they have arrived. `signals` may grow from one block to the next."""
        chunks = self._open()
        self._reset()
        doorman = Doorman(self)
        for cells in chunks:
            yield from self._watch_keys(cells)
            block = self._decode(cells)
            self._require_clear()
            if (usable := ~np.isnan(block.context[:, SENSOR])).any():
                block = self._cleaned(cells, block.rows(usable))
                for admitted in doorman.admit(block) if self.clock else [block]:
                    yield from self._answerable(admitted)
        for admitted in doorman.close():
            yield from self._answerable(admitted)
        yield from self._last_row()
        if not self.rows_given:
            raise InputError(f"The log has no rows of numbers to predict. {self.notes[-1]}")

    def _answerable(self, block: Block) -> Iterator[Block]:
        """A long log's first row waits for the time to move on, so that it has every sensor."""
        if self.signals:
            waits = self.roles.value and not self.rows_given
            sensors = {
                sensor
                for (sensor, _), one in self.series.items()
                if self.places[min(one, MAX_COLUMNS)] >= 0
            }
            yield from self._wide(block, np.inf if waits else len(sensors))

    def _watch_keys(self, cells: Cells) -> Iterator[Block]:
        """One line cannot always show that sensors take turns, so look again as more come."""
        before = sum(len(each.lines) for each in self.early)
        if before >= _ROWS_FOR_KEYS or (
            self.early and cells.columns.keys() != self.early[0].columns.keys()
        ):
            return
        self.early.append(cells)
        if before and (before + len(cells.lines)).bit_length() > before.bit_length():
            columns = {
                n: pa.concat_arrays([each.columns[n] for each in self.early]) for n in cells.columns
            }
            whole = cells._replace(
                columns=columns, lines=np.hstack([each.lines for each in self.early])
            )
            roles = Roles(whole, not self.source.header[0], self.options)
            if {*roles.keys} > {*self.roles.keys}:
                yield from self._last_row()
                self.tell(f"From here on, the sensor is told by {', '.join(roles.keys)}.")
                self.roles.keys, self.roles.left_out = roles.keys, roles.left_out
                self._reset()

    def _cleaned(self, cells: Cells, block: Block) -> Block:
        """Count the rows, let new signals join, and take out what is not a reading."""
        readings = block.readings
        readings[abs(readings) > LARGEST] = np.inf
        series, marked = self._count(cells, block)
        self._settle(np.unique(series[self.places[series] < 0]))
        for row, column in np.argwhere((np.isinf(readings) | marked) & (self.places[series] >= 0)):
            line, one = int(block.context[row, LINE]), series[row, column]
            cell = cells.cell(np.searchsorted(cells.lines, line), self.columns[column])
            fault = f"{self.signals[self.places[one]]!r} reads {cell!r} on line {line}"
            if not marked[row, column]:
                self.tell(f"{fault}, which is not a reading. Skipped it.")
            elif one not in self.marked:
                self.marked.add(one)
                self.tell(f"{fault}. That counts as missing, unless you add --missing none.")
        readings[marked] = np.nan
        return block

    def _settle(self, undecided: Array) -> None:
        """A series joins once it shows numbers. A wide log's empty columns join at once."""
        numbers, texts, first = self.extremes.numbers, self.extremes.texts, not self.signals
        series, names, whole = list(self.series), list[str](), list[str]()
        for one in undecided[undecided < MAX_COLUMNS]:
            promised = first and len(self.sensors) == 1 and series[one][1] in self.source.header
            joins = numbers[one] >= min(max(texts[one], not promised), _AGREEING)
            if joins or (texts[one] and series[one][1] not in self.left_out):
                names, whole = names or self._names(), whole or self._names(whole=True)
            if joins:
                self._add_signal(one, self._free_name(names[one], whole[one]))
            elif texts[one] and series[one][1] not in self.left_out:
                self.left_out[series[one][1]] = why = f"text, such as {self.texts[one][0][:30]!r}"
                if not first:
                    self.tell(f"Left out: {names[one]} ({why}).")

    def _free_name(self, short: str, whole: str) -> str:
        """One sensor is not enough to tell which keys matter, and `value` names nothing."""
        name = (
            whole if whole in self.known or short in [*self.signals, *self.roles.value] else short
        )
        while name in self.signals:
            name += "+"
        return name


class Doorman:
    """Holds back a line whose time is out of step, until the next ones show if the clock moved."""

    def __init__(self, log: LiveLog) -> None:
        self.log, self.held = log, list[Block]()
        self.time, self.longest = np.nan, 0.0

    def admit(self, block: Block) -> Iterator[Block]:
        start, times = 0, block.context[:, TIME]
        for row, time in enumerate(times.tolist()):
            if self._follows(self.time, time):
                self._turn_away(len(self.held))
                # Sensors that share a pipe overtake each other by a little.
                lagging = self.log.roles.keys and 0 < self.time - time <= self.longest
                times[row] = self.time if lagging else time
                self.longest, self.time = max(self.longest, time - self.time), times[row]
                continue
            yield from [block.rows(slice(start, row))] * (row > start)
            if self.held and not self._follows(self.held[-1].context[0, TIME], time, far=True):
                self._turn_away(len(self.held))
            start, self.held = row + 1, [*self.held, block.rows([row])]
            if len(self.held) == _AGREEING:
                yield from self._let_in()
        yield from [block.rows(slice(start, None))] * (start < len(times))

    def close(self) -> list[Block]:
        self._turn_away(len(self.held) == 1)
        return self._let_in() if self.held else []

    def _follows(self, before: float, time: float, far: bool = False) -> bool:
        if time >= before or before != before:
            return far or not time - before > _FAR_AHEAD * self.longest > 0
        lagging = self.log.roles.keys and before - time <= self.longest and not far
        return bool(lagging or self.log.roles.repeats(before, time))

    def _turn_away(self, count: int) -> None:
        for block in self.held[:count]:
            time, line = block.context[0, [TIME, LINE]]
            gap = f"{abs(time - self.time):g} s {'before' if time < self.time else 'after'}"
            self.log.tell(f"The time on line {line:.0f} is {gap} the latest. Skipped it.")
        del self.held[:count]

    def _let_in(self) -> list[Block]:
        held, self.held = self.held, []
        (time, line), latest = held[0].context[0, [TIME, LINE]], held[-1].context[0, TIME]
        if time < self.time:
            self.log.tell(f"The clock restarted on line {line:.0f}.")
        self.longest, self.time = max(self.longest, time - self.time), latest
        return held
