"""Which columns are the time, the action and its probability, from the header and the first row."""

import re
from dataclasses import dataclass

from habitus.core.errors import InputError, unknown
from habitus.streams.logs.clocks import DateClock, NumberClock, kind_of_stamp
from habitus.streams.logs.dialect import values
from habitus.streams.logs.numerals import Numerals

_TIME_NAME = re.compile(
    r"%?((?-i:t)|ts|(local|unix|epoch|elapsed|date|log|sim)?[ _.]?time([ _.]?stamps?)?|stamp"
    r"|epoch|date|elapsed|seconds|secs|millis|micros)"
    r"([ _.]*[\[(/]? ?([mnuµ]?s|\w*sec\w*|min\w*|h|hours|utc)[\])]?)?",
    re.IGNORECASE,
)
_ROW_NAMES = re.compile(r"|Unnamed: \d+|\.\.\.1")


@dataclass(frozen=True)
class LogOptions:
    """The command line's options for reading. docs/streams.md describes each."""

    time: str | None = None
    time_unit: str | None = None
    date_format: str | None = None
    action: str | None = None
    action_values: str | None = None
    probability: str | None = None
    ignore: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None
    encoding: str = "utf-8-sig"


class Roles:
    """`candidates` are the columns with no other role: the signals, if they hold numbers."""

    def __init__(self, header: list[str], first: list[str], options: LogOptions) -> None:
        self.names, self.first = _distinct(header), first
        self.unnamed = [column for column, name in enumerate(header) if _ROW_NAMES.fullmatch(name)]
        self.actions, self.ignored = self._find(options.action), self._find(options.ignore)
        self.probability = self._find(options.probability)
        if (options.probability or options.action_values) and not self.actions:
            raise InputError("--probability and --action-values need --action.")
        if len(self.probability) > 1:
            raise InputError("--probability is one column: the chance of the action taken.")
        taken = {*self.actions, *self.probability, *self.ignored}
        free = [column for column in range(len(header)) if column not in taken]
        if options.time is None:
            self.times = self._find_time(free, bool(options.date_format))
        else:
            self.times = [] if options.time.lower() == "none" else self._find(options.time)
        self.row_names = [0] if 0 in self.unnamed and first[0] and 0 not in self.times else []
        self.candidates = [column for column in free if column not in self.times + self.row_names]

    def _find(self, option: str | None) -> list[int]:
        """The columns in a list parted by commas. A single name may hold commas itself."""
        if option is None:
            return []
        names = [option] if option in self.names else [name.strip() for name in option.split(",")]
        for name in names:
            if name not in self.names:
                raise unknown("column", name, self.names)
        return [self.names.index(name) for name in names]

    def _find_time(self, free: list[int], has_format: bool) -> list[int]:
        named = [column for column in free if _TIME_NAME.fullmatch(self.names[column])]
        # Eight digits are a date only under a name that says so.
        kinds = {
            column: kind_of_stamp(self.first[column])
            for column in free
            if not self.first[column].isdigit() or self.names[column].lower() == "date"
        }
        dated = [column for column, kind in kinds.items() if kind in ("both", "date")]
        if dated:
            day, after = dated[0], dated[0] + 1
            joined = after in free and kind_of_stamp(f"{self.first[day]} {self.first[after]}")
            clocks = [column for column in named if kinds.get(column) == "clock"]
            clocks = [after] if joined == "both" else clocks[:1]
            return [day, *clocks] if kinds[day] == "date" else [day]
        clocks = [column for column, kind in kinds.items() if kind == "clock"]
        found = clocks or named
        return found[:1] or (free[:1] if has_format else [])

    def clock(self, options: LogOptions, numerals: Numerals) -> NumberClock | DateClock:
        name, cell = self.names[self.times[0]], self.first[self.times[0]]
        stamp = kind_of_stamp(cell) and (not cell.isdigit() or name.lower() == "date")
        if options.date_format or len(self.times) > 1 or stamp or (cell and not values([cell])):
            return DateClock(options.date_format)
        return NumberClock(name, _leading_number(cell), options.time_unit, numerals)


def _leading_number(cell: str) -> float:
    number = re.match(r"\d+(\.\d+)?(e\+?\d+)?", cell.replace(",", "."), re.IGNORECASE)
    return float(number[0]) if number else 0.0


def _distinct(header: list[str]) -> list[str]:
    """A nameless column is numbered, and a repeated name gets its column's number too."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        name = name or f"column{number}"
        while name in names:
            name = f"{name}.{number}"
        names[name] = None
    return list(names)
