"""Which columns are the time, the action, the sensor's name and so on, from the first rows."""

import re
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import HOUR
from habitus.streams.logs.keys import find_keys
from habitus.streams.logs.layout import kind, matching
from habitus.streams.logs.sources import Cells
from habitus.streams.logs.timing import find_clock, is_another_time

_VALUE = "_?(val|value|reading|state)"
_REMARK = r"result|table|.*(quality|status|flag|code|[ _]id)|id|qc|lat|lon|latitude|longitude"
_COUNTER = r"#|_?(row|record|line|sample|frame|scan|packet|entry|seq|sequence)[ _.]?(#|n[or]\.?|num"
_COUNTER += r"|number|id|index)?|(?-i:[Nn][or]\.?|n|i)|id|idx|index|counter"
_LIKELY_COUNTER = ".*(count(er)?|cnt|seq|index|idx|num(ber)?|id)|(tick|step|packet|sample|iter).*"


class Roles:
    """In a long log, the `keys` tell each row's sensor. `left_out` gives a reason for each name."""

    def __init__(self, cells: Cells, unnamed_first: bool, options: LogOptions) -> None:
        self.cells, self.times, self.doubt = cells, list[str](), ""
        self.typical = {name: _typical(cells.text([name])[:200]) for name in cells.columns}
        cells.numerals.wordy = {n for n in self.typical if kind(self.typical[n]) == "word"}
        self.actions, self.probability = self._find(options.action), self._find(options.probability)
        if self.probability[1:]:
            raise InputError("--probability is one column: the chance of the action taken.")
        self.keys = self._find(options.keys)
        self.left_out = dict.fromkeys(self._find(options.ignore), "--ignore")
        names = self._find(options.time) if options.time else self.others(cells)
        self.clock = (
            find_clock(cells, {n: self.typical[n] for n in names}, options) if names else None
        )
        times, self.direction = self._first_times()
        self.value = matching(_VALUE, others := self.others(cells))[:1]
        if not options.keys and others[1:]:
            self.keys, self.doubt = find_keys(cells, others, bool(self.value), times)
        for name in (others := self.others(cells)):
            if self.keys and self.value and matching(_REMARK, [name]):
                self.left_out[name] = "describes the value"
            elif others[1:] and self.clock and is_another_time(name, self.typical[name], cells):
                self.left_out[name] = "another time"
            elif others[1:] and self._counts_rows(name, unnamed_first):
                self.left_out[name] = "counts rows"

    def others(self, cells: Cells) -> list[str]:
        """The columns with no role: the signals, if they hold numbers."""
        taken = {*self.times, *self.actions, *self.probability, *self.keys, *self.left_out}
        return [name for name in cells.columns if name not in taken]

    def find_late_keys(self, cells: Cells, row: Any) -> None:
        """If one sensor fills the first chunk, its label changes where time goes back."""
        texts = [name for name in self.others(self.cells) if kind(self.typical[name]) == "word"]
        still = [name for name in texts if not self.cells.varies(name)]
        self.keys += [name for name in still if cells.cell(row, name) != self.typical[name]]

    def _find(self, option: str | None) -> list[str]:
        """The columns in a list parted by commas. A single name may hold commas itself."""
        if option is None or option in self.typical or option.lower() == "none":
            return [option] if option in self.typical else []
        for name in (names := [name.strip() for name in option.split(",")]):
            if name not in self.typical:
                raise unknown("column", name, self.typical)
        return names

    def _first_times(self) -> tuple[Array, int]:
        """The times, turned so that they rise, and the direction: -1 if the newest comes first."""
        if not self.clock:
            return np.arange(len(self.cells.lines), dtype=float), 1
        self.times, times = self.clock.names, self.clock.read(self.cells)[0]
        steps = np.diff(times := np.where(np.isinf(times), np.nan, times))
        midnight = self.clock.repeats(times[:-1], times[1:]) & (steps < -HOUR)
        return (-times, -1) if (steps[~midnight] < 0).sum() > (steps > 0).sum() else (times, 1)

    def _counts_rows(self, name: str, unnamed_first: bool) -> bool:
        """The less that its name says, the more its first values must show."""
        first = name == next(iter(self.typical))
        if first and (unnamed_first or matching(r"Unnamed: \d+|\.\.\.1", [name])):
            return bool(self.typical[name])
        sure, likely = (matching(pattern, [name]) for pattern in (_COUNTER, _LIKELY_COUNTER))
        first |= name == next((n for n in self.typical if self.typical[n]), None)
        if not (sure or likely or first) or not re.fullmatch(r"\d+([.,]0)?", self.typical[name]):
            return False
        counts = np.nan_to_num(self.cells.numbers([name])[:, 0], posinf=0)
        steps = np.diff(counts) * self.direction
        if sure:
            return not len(steps) or abs(np.median(steps)) == 1
        return len(steps) >= 10 and (steps == 1).all() and (bool(likely) or counts.min() <= 1)


def _typical(sample: Any) -> str:
    """The first cell of the commonest kind, so that a garbled one does not count."""
    cells = [*islice(filter(kind, sample.to_pylist()), 15)] or [""]
    kinds = [*map(kind, cells)]
    return cells[kinds.index(mode(kinds))]
