"""Which columns are the time, the action, the sensor's name and so on, from the first rows."""

import re
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np

from habitus.core.errors import InputError, unknown
from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import DAY, HOUR, Clock, DateClock, NumberClock, read_stamp
from habitus.streams.logs.keys import find_keys
from habitus.streams.logs.layout import TIME_NAME, kind
from habitus.streams.logs.sources import Cells

_DATE_PARTS = {"%Y": "y(ea)?r|yy|yyyy", "%m": "mo|mon|month|mm", "%d": "day|dy|dd"}
_CLOCK_PARTS = {"h": "hh|hr|hours?", "min": "mi?n|minutes?|mm", "s": "ss|sec|seconds?"}
_CLOCK_PARTS |= {"ms": "ms|msec|millisec.*|millitm"}
_VALUE = "_?(val|value|reading|state)"
_REMARK = "table|.*(quality|status|flag|code|id)|qc|lat|lon|latitude|longitude"
_COUNTER = r"#|_?(row|record|line|sample|frame|scan|packet|entry|seq|sequence)[ _.]?(#|n[or]\.?|num"
_COUNTER += r"|number|id|index)?|(?-i:[Nn][or]\.?|n|i)|id|idx|index|counter"
_LIKELY_COUNTER = ".*(count(er)?|cnt|seq|index|idx|num(ber)?|id)|(tick|step|packet|sample|iter).*"


class Roles:
    """In a long log, the `keys` tell each row's sensor. `left_out` gives a reason for each name."""

    def __init__(self, cells: Cells, unnamed_first: bool, options: LogOptions) -> None:
        self.cells, self.options = cells, options
        sample = {name: cells.text([name])[:200].to_pylist() for name in cells.columns}
        self.typical = {name: _typical(texts) for name, texts in sample.items()}
        self.varying = {name for name, texts in sample.items() if len({*texts} - {""}) > 1}
        cells.numerals.wordy = {
            n for n, cell in self.typical.items() if kind(cell) in ("word", "stamp")
        }
        self.actions, self.probability = self._find(options.action), self._find(options.probability)
        if self.probability[1:]:
            raise InputError("--probability is one column: the chance of the action taken.")
        self.left_out = dict.fromkeys(self._find(options.ignore), "--ignore")
        self.keys, self.times, self.guessed = self._find(options.keys), list[str](), False
        self.clock = self._clock(self._find(options.time) if options.time else self.others(cells))
        times, self.direction = np.arange(len(cells.lines), dtype=float), 1
        if self.clock:
            self.times, times = self.clock.names, self.clock.read(cells)[0]
            times[np.isinf(times)] = np.nan
            steps = np.diff(times)
            midnight = self.repeats(times[:-1], times[1:]) & (steps < -HOUR)
            self.direction = -1 if (steps[~midnight] < 0).sum() > (steps > 0).sum() else 1
        others = self.others(cells)
        self.value = _matching(_VALUE, others)[:1]
        if not options.keys and others[1:]:
            self.keys, self.guessed = find_keys(
                cells, others, bool(self.value), times * self.direction
            )
        for name in (others := self.others(cells)):
            if self.keys and self.value and _matching(_REMARK, [name]):
                self.left_out[name] = "describes the value"
            elif others[1:] and self._counts_rows(name, unnamed_first):
                self.left_out[name] = "counts rows"

    @property
    def doubt(self) -> str:
        keys = ",".join(self.keys)
        return f"Does {keys} tell the sensor? Give --keys {keys!r} or --keys none." * self.guessed

    def others(self, cells: Cells) -> list[str]:
        """The columns with no role: the signals, if they hold numbers."""
        taken = {*self.times, *self.actions, *self.probability, *self.keys, *self.left_out}
        return [name for name in cells.columns if name not in taken]

    def find_late_keys(self, cells: Cells, row: Any) -> None:
        """If one sensor fills the first chunk, its label changes where time goes back."""
        still = [n for n in self.others(self.cells) if n not in self.varying]
        texts = [name for name in still if kind(self.typical[name]) == "word"]
        self.keys += [name for name in texts if cells.cell(row, name) != self.typical[name]]

    def repeats(self, before: Any, after: Any) -> Any:
        """Which steps back are midnight on a clock with no date, or the hour that comes twice."""
        back, clock = before - after, self.clock
        if not isinstance(clock, DateClock) or not clock.formats:
            return (back > DAY / 2) & isinstance(clock, DateClock)
        at_night = (after + HOUR) % DAY < 5 * HOUR
        return (back >= HOUR / 2) & (back <= HOUR) & at_night & (not clock.in_utc)

    def _find(self, option: str | None) -> list[str]:
        """The columns in a list parted by commas. A single name may hold commas itself."""
        if option is None or option in self.typical or option.lower() == "none":
            return [option] if option in self.typical else []
        for name in (names := [name.strip() for name in option.split(",")]):
            if name not in self.typical:
                raise unknown("column", name, self.typical)
        return names

    def _clock(self, free: list[str]) -> Clock | None:
        given = self.options.date_format or ""
        named = free if self.options.time else _matching(TIME_NAME.pattern, free)
        written, formats, timed = self._date(free, named)
        after = free[free.index(written[-1]) + 1 :][:1] if written else []
        clocks = [n for n in after if n in named or not self.typical[n].isdigit()]
        clocks = [n for n in clocks if read_stamp(f"2000-01-01 {self.typical[n]}")[1]]
        clocks += [n for n in (named if written else named + free) if self._stamp(n) == ([], True)]
        written += clocks[: not timed]
        parts = self._clock_parts(free, written, timed or bool(clocks))
        if not written and len(parts) < 2 and named and not given:
            fraction = _matching("n(ano)?secs?", free)[:1]
            if len(named) <= 1 + len(fraction) or not self.options.time:
                return NumberClock(named[:1] + fraction, self.options.time_unit, self.cells)
        if self.options.time and ("%H" in given or len(written) + len(parts) < len(free)):
            written, parts, formats = (
                free,
                {},
                read_stamp(" ".join(map(self.typical.__getitem__, free)))[0],
            )
        written = written or ([*named, *free][:1] if given else [])
        if not written and len(parts) < 2:
            return None
        return DateClock(written, parts, [given] if given else formats, self.options.timezone or "")

    def _stamp(self, name: str) -> tuple[list[str], bool]:
        """Bare digits, or what may be a version, are a date only under a name that says so."""
        cell = self.typical[name]
        plain = re.fullmatch(r"\d+|\d\.\d+\.\d\d?", cell)
        fits = not plain or re.search("(?i)dat" + "|time" * (len(cell) > 8), name)
        return read_stamp(cell if fits else "")

    def _date(self, free: list[str], named: list[str]) -> tuple[list[str], list[str], bool]:
        """Its columns and formats, and whether it has a time of day."""
        if dated := [name for name in free if self._stamp(name)[0]]:
            # A full stamp that never changes is more likely the start of the export.
            moving = [n for n in dated if n in named or n in self.varying or not self._stamp(n)[1]]
            return (moving or dated)[:1], *self._stamp((moving or dated)[0])
        parts = {code: found[0] for code, n in _DATE_PARTS.items() if (found := _matching(n, free))}
        if "%d" not in parts and (day := _matching("doy|day.?of.?year", free)):
            parts["%j"] = day[0]
        if "%Y" not in parts or len(parts) == 1:
            return [], [], False
        form = " ".join(parts) if "%m" in parts else "%Y %j"
        return [*parts.values()], [form, form.replace("%Y", "%y"), form.replace("%m", "%b")], False

    def _clock_parts(self, free: list[str], written: list[str], timed: bool) -> dict[str, str]:
        """Each part below the hour must be beside the last, since `min` may also be a minimum."""
        parts: dict[str, str] = {}
        for unit, form in [*_CLOCK_PARTS.items()][3 * timed :]:
            last = free.index([*written, *parts][-1]) if unit != "h" else None
            near = free if last is None else free[max(last - 1, 0) : last + 2]
            if not (found := [n for n in _matching(form, near) if n not in written]):
                break
            parts[found[0]] = unit
        return parts

    def _counts_rows(self, name: str, unnamed_first: bool) -> bool:
        """The less that its name says, the more its first values must show."""
        first = name == next(iter(self.typical))
        if first and (unnamed_first or _matching(r"Unnamed: \d+|\.\.\.1", [name])):
            return bool(self.typical[name])
        sure, likely = (_matching(pattern, [name]) for pattern in (_COUNTER, _LIKELY_COUNTER))
        if not (sure or likely or first) or not re.fullmatch(r"\d+([.,]0)?", self.typical[name]):
            return False
        counts = np.nan_to_num(self.cells.numbers([name])[:, 0], posinf=0)
        steps = np.diff(counts) * self.direction
        if sure:
            return not len(steps) or abs(np.median(steps)) == 1
        return len(steps) >= 10 and (steps == 1).all() and (bool(likely) or counts.min() <= 1)


def _typical(sample: list[str]) -> str:
    """The first cell of the commonest kind, so that a garbled one does not count."""
    kinds = [*map(kind, cells := [*islice(filter(kind, sample), 15)] or [""])]
    return cells[kinds.index(mode(kinds))]


def _matching(pattern: str, names: list[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]
