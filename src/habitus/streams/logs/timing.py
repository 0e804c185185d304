"""Which columns hold the time."""

import re

from habitus.streams.logs import LogOptions
from habitus.streams.logs.clocks import Clock, DateClock, NumberClock, read_stamp
from habitus.streams.logs.layout import TIME_NAME, kind, matching
from habitus.streams.logs.sources import Cells

_DATE_PARTS = {"%Y": "y(ea)?r|yy|yyyy", "%m": "mo|mon|month|mm", "%d": "day|dy|dd"}
_CLOCK_PARTS = {"h": "hh|hr|hours?", "min": "mi?n|minutes?|mm", "s": "ss|sec|seconds?"}
_CLOCK_PARTS |= {"ms": "ms|msec|millisec.*|millitm"}


def find_clock(cells: Cells, typical: dict[str, str], options: LogOptions) -> Clock | None:
    """`typical` has a cell of each column that may hold the time, or of those that --time gave."""
    given = options.date_format or ""
    named = [*typical] if options.time else matching(TIME_NAME, typical)
    written, formats, timed = _date(cells, typical, named)
    clock = [] if timed else _time_of_day(typical, named, written)
    written += clock
    parts = _clock_parts([*typical], written, timed or bool(clock))
    if not (written or given or len(parts) > 1):
        numbers = named[:1] + matching("n(ano)?secs?", typical)
        if not options.time or len(numbers) >= len(typical):
            return NumberClock(numbers, options.time_unit, cells) if named else None
    if options.time and (re.search("%[HI]", given) or len(written) + len(parts) < len(typical)):
        written, parts, formats = named, {}, read_stamp(" ".join(typical.values()))[0]
    written = written or [*named, *typical][: bool(given)]
    return DateClock(written, parts, [given] if given else formats, options.timezone or "")


def is_another_time(name: str, cell: str, cells: Cells) -> bool:
    """Whether a column of numbers is a date in bare digits, or a Unix time."""
    if kind(cell) != "number":
        return False
    return bool(
        _stamp(name, cell)[0]
        or (matching(TIME_NAME, [name]) and NumberClock([name], None, cells).epoch)
    )


def _stamp(name: str, cell: str) -> tuple[list[str], bool]:
    """Bare digits, or what may be a version, are a date only under a name that says so."""
    says_so = re.search("(?i)dat|time" if len(cell) > 8 else "(?i)dat", name)
    return read_stamp(cell if says_so or not re.fullmatch(r"\d+|\d\.\d+\.\d\d?", cell) else "")


def _date(
    cells: Cells, typical: dict[str, str], named: list[str]
) -> tuple[list[str], list[str], bool]:
    """Its columns and formats, and whether it has a time of day."""
    stamps = {name: stamp for name in typical if (stamp := _stamp(name, typical[name]))[0]}
    if stamps:  # A full stamp that never changes is more likely the start of the export.
        name = max(stamps, key=lambda n: n in named or cells.varies(n) or not stamps[n][1])
        return [name], *stamps[name]
    parts = {code: found[0] for code, n in _DATE_PARTS.items() if (found := matching(n, typical))}
    if "%d" not in parts and (day := matching("doy|day.?of.?year", typical)):
        parts["%j"] = day[0]
    if "%Y" not in parts or len(parts) == 1:
        return [], [], False
    form = " ".join(parts)
    return [*parts.values()], [form, form.replace("%Y", "%y"), form.replace("%m", "%b")], False


def _time_of_day(typical: dict[str, str], named: list[str], date: list[str]) -> list[str]:
    """Just after the date, it may be as terse as 18.00.00, or under a name like `time` 1800."""
    names = [*typical]
    for name in names[names.index(date[-1]) + 1 :][:1] if date else []:
        if read_stamp(f"2000-01-01 {typical[name]}")[1] and (
            name in named or not typical[name].isdigit()
        ):
            return [name]
    return [n for n in (named if date else named + names) if _stamp(n, typical[n]) == ([], True)][
        :1
    ]


def _clock_parts(names: list[str], written: list[str], timed: bool) -> dict[str, str]:
    """Each part below the hour must be beside the last, since `min` may also be a minimum."""
    parts: dict[str, str] = {}
    for unit in ["ms"] if timed else _CLOCK_PARTS:
        found = [name for name in matching(_CLOCK_PARTS[unit], names) if name not in written]
        if unit != "h":
            last = names.index([*written, *parts][-1])
            found = [name for name in found if abs(names.index(name) - last) == 1]
        if not found:
            break
        parts[found[0]] = unit
    return parts
