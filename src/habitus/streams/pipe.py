"""A log that arrives line by line. Once it has begun, a fault costs a notice and nothing more."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import LARGEST
from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import HOUR
from habitus.streams.logs.decoder import Log
from habitus.streams.logs.roles import Roles
from habitus.streams.logs.rows import LINE, SENSOR, TIME, Block
from habitus.streams.logs.sources import Cells
from habitus.streams.logs.text import MAX_COLUMNS

Tell = Callable[[str], object]
"""Takes a notice."""

_AGREEING = 3
"""So many lines show that a clock has really moved, or that a column holds numbers after all."""
_FAR_AHEAD = 100
"""A step this many times the longest so far may be a wrong stamp."""
_ROWS_FOR_KEYS = 256
"""How long to watch for signs that a log is long."""


class LiveLog(Log):
    """`known` lists a saved predictor's signals, so that its sensors keep their names."""

    def __init__(
        self, stream: IO[bytes], options: LogOptions, tell: Tell, known: Sequence[str] = ()
    ) -> None:
        if options.action and not options.action_values:
            raise InputError("On standard input, list the actions too: --action-values A,B,...")
        super().__init__(stream, options)
        self.tell, self.known, self.early, self.rows_read = tell, known, list[Cells](), 0

    def complain(self, fault: str, cure: str) -> None:
        self.tell(f"{fault} Skipped it. {'' if self.rows_given else cure}".strip())

    def blocks(self) -> Iterator[Block]:
        """Rows as soon as they have arrived. `signals` may grow from one block to the next."""
        chunks = self._open()
        if self.roles.doubt:
            raise InputError(self.roles.doubt)
        if self.roles.direction < 0 and len(self.roles.cells.lines) > 2:
            raise InputError("The log runs from the newest row to the oldest. Give it as a file.")
        self._reset()
        for cells in chunks:
            if roles := self._with_more_keys(cells):
                yield from self._remaining()
                self.tell(f"From here on, the sensor is told by {', '.join(roles.keys)}.")
                self.roles.keys, self.roles.left_out = roles.keys, roles.left_out
                self._reset()
            block = self._decode(cells)
            self._require_clear()
            if (usable := ~np.isnan(block.context[:, SENSOR])).any():
                block = self._cleaned(cells, block if usable.all() else block.rows(usable))
                yield from self._answerable(self.gate.admit(block) if self.clock else [block])
        yield from self._remaining()
        if not self.rows_given:
            raise InputError(f"The log has no rows of numbers to predict. {self.notes[-1]}")

    def _reset(self) -> None:
        super()._reset()
        self.gate = TimeGate(self.roles, self.tell)
        self.reporting: set[int] = set()
        """The sensors that have a signal."""
        self.marked: set[int] = set()
        """The series whose marker has had its notice."""

    def _answerable(self, blocks: Iterable[Block]) -> Iterator[Block]:
        """A long log's first row waits for the time to move on, so that it has every sensor."""
        for block in blocks:
            waits = self.roles.value and not self.rows_given
            if self.signals:
                yield from self._wide(block, np.inf if waits else len(self.reporting))

    def _remaining(self) -> Iterator[Block]:
        yield from self._answerable(self.gate.close())
        yield from self._last_row()

    def _with_more_keys(self, cells: Cells) -> Roles | None:
        """One line cannot always show that sensors take turns, so look again as the rows double."""
        before, self.rows_read = self.rows_read, self.rows_read + len(cells.lines)
        if before >= _ROWS_FOR_KEYS or len(cells.columns) > len(self.roles.typical):
            return None
        self.early.append(cells)
        if not before or self.rows_read.bit_length() == before.bit_length():
            return None
        roles = Roles(_joined(self.early), not self.source.header[0], self.options)
        if roles.doubt and not self.roles.doubt:
            self.roles.doubt = roles.doubt
            self.tell(roles.doubt)
        return roles if {*roles.keys} > {*self.roles.keys} and not roles.doubt else None

    def _cleaned(self, cells: Cells, block: Block) -> Block:
        """Count the rows, let new signals join, and take out what is not a reading."""
        readings = block.readings
        readings[abs(readings) > LARGEST] = np.inf
        series, marked = self.series.count(cells, block)
        marked &= not self.trusting
        places = self.series.places
        self._settle(np.unique(series[(places[series] < 0) & (series < MAX_COLUMNS)]))
        for row, column in np.argwhere((np.isinf(readings) | marked) & (places[series] >= 0)):
            line, one = int(block.context[row, LINE]), series[row, column]
            cell = cells.cell(np.searchsorted(cells.lines, line), self.series.columns[column])
            fault = f"{self.signals[places[one]]!r} reads {cell!r} on line {line}"
            if not marked[row, column]:
                self.tell(f"{fault}, which is not a reading. Skipped it.")
            elif one not in self.marked:
                self.marked.add(one)
                self.tell(f"{fault}. That counts as missing, unless you add --missing none.")
        readings[marked] = np.nan
        return block

    def _settle(self, undecided: Array) -> None:
        """A series joins once it shows numbers, or at once if a wide log begins with it empty."""
        numbers, texts = self.series.extremes.numbers, self.series.extremes.texts
        joining, first, value = [], not self.signals, self.roles.value
        for one in undecided:
            sensor, column = self.series.all[one]
            promised = first and len(self.series.sensors) == 1 and column in self.source.header
            if numbers[one] >= min(max(texts[one], not promised), _AGREEING):
                joining.append(one)
                self.reporting.add(sensor)
            elif texts[one] and column not in self.left_out:
                why = f"text, such as {self.series.first_texts[one][0][:30]!r}"
                self.left_out[column] = why
                if not first:
                    self.tell(f"Left out: {self.series.names(value)[one]} ({why}).")
        if joining:
            short, whole = self.series.names(value), self.series.names(value, whole=True)
        for one in joining:
            # Only the first rows can show which keys to leave out, and `value` names nothing.
            later = not first and (len(self.series.sensors) > 1 or short[one] in self.signals)
            in_full = later or whole[one] in self.known or (short[one] in value and not joining[1:])
            self._add_signal(one, whole[one] if in_full else short[one])


def _joined(chunks: list[Cells]) -> Cells:
    names = chunks[0].columns
    columns = {name: pa.concat_arrays([each.columns[name] for each in chunks]) for name in names}
    return Cells(columns, np.hstack([each.lines for each in chunks]), chunks[0].numerals)


class TimeGate:
    """Holds back a line whose time is out of step, until the next ones show if the clock moved."""

    def __init__(self, roles: Roles, tell: Tell) -> None:
        self.roles, self.tell, self.held = roles, tell, list[Block]()
        self.time, self.longest = np.nan, 0.0

    def admit(self, block: Block) -> Iterator[Block]:
        start, times = 0, block.context[:, TIME]
        steps = np.diff(times, prepend=self.time)
        if not self.held and 0 <= steps.min() <= steps.max() <= _FAR_AHEAD * self.longest:
            self.time, self.longest = times[-1], max(self.longest, steps.max())
            yield block
            return
        for row, time in enumerate(times.tolist()):
            if self.roles.keys and 0 < self.time - time < self.longest:
                time = times[row] = self.time  # Sensors that share a pipe overtake each other.
            if self._is_in_step(time):
                self._turn_away()
                self.time, self.longest = time, max(self.longest, time - self.time)
                continue
            if row > start:
                yield block.rows(slice(start, row))
            if self.held and not self._follows(self.held[-1].context[0, TIME], time):
                self._turn_away()
            start, self.held = row + 1, [*self.held, block.rows([row])]
            if len(self.held) == _AGREEING or time == self.time:
                yield from self._let_in()
        if start < len(times):
            yield block.rows(slice(start, None))

    def close(self) -> list[Block]:
        """At the end, two lines that agree are enough."""
        if len(self.held) > 1:
            return self._let_in()
        self._turn_away()
        return []

    def _is_in_step(self, time: float) -> bool:
        if time == self.time and self.held:  # A slow log soon catches up with a repeated hour.
            return not self._repeats(time, self.held[0].context[0, TIME])
        return (
            self._follows(self.time, time) and not time - self.time > _FAR_AHEAD * self.longest > 0
        )

    def _follows(self, before: float, time: float) -> bool:
        """Midnight needs no other line to confirm it, but a repeated hour may be a late line."""
        return not time < before or (before - time > HOUR and self._repeats(before, time))

    def _repeats(self, before: float, time: float) -> bool:
        return bool(self.roles.clock and self.roles.clock.repeats(before, time))

    def _turn_away(self) -> None:
        while self.held:
            time, line = self.held.pop(0).context[0, [TIME, LINE]]
            gap = f"{abs(time - self.time):g} s {'before' if time < self.time else 'after'}"
            self.tell(f"The time on line {line:.0f} is {gap} the latest. Skipped it.")

    def _let_in(self) -> list[Block]:
        held, self.held = self.held, []
        times, lines = np.vstack([block.context for block in held])[:, [TIME, LINE]].T
        if times[0] < self.time:
            self.tell(f"The clock went back on line {lines[0]:.0f}.")
        self.time, self.longest = times[-1], np.diff(times).max()
        return held
