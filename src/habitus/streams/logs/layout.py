"""Where the table is among a log's first lines: its separator, its header and its first row."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise, zip_longest
from statistics import mode
from typing import Any, NamedTuple

BLANKS = {"", "-", "?", "na", "n/a", "nan", "nat", "null", "none", "<na>", "unavailable", "unknown"}
BLANKS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!"}
"""Cells that stand for a missing value, in lower case."""
TIME_NAME = (
    r"[%_@]?((?-i:t)|ts|(local|unix|epoch|elapsed|date|log|sim|up)?[ _./]?time([ _.]?stamps?)?"
    r"|stamp|epoch|date|elapsed|seconds|secs?|millis|micros|x_value)"
    r"([ _.]*[\[(/]? ?((boot_)?[mnuµ]?s|\w*sec\w*|min\w*|h|hours|utc)[\])]?)?"
)

_SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference, since cells may hold the later ones."""
_STAMP = re.compile(r"(\d[^;,]*(, )?)?\d+:\d\d[^;,]*(,\d+)?|\d+([-/.])\d+\4\d+[\d. ]*")
_NUMBER = re.compile(r"[+−-]?([.,]?\d[\d.,:/ +tze-]*|inf|infinity)|true|false")
_UNIT = re.compile(r"[\[(].*|.*[°%/²³].*|deg.*|[mkµuhd]?([smgvawnc]|pa|hz)|ppm|rn|yr|mo|dy|hr|mn")


class Layout(NamedTuple):
    separator: str
    names: list[str]
    written: list[str]
    """The header's cells, by which to know it again."""
    start: int
    """How many lines come before the first that may hold data."""
    data: list[list[str]]

    def is_settled(self) -> bool:
        """Whether a pipe's lines so far leave no doubt, so that its first row need not wait."""
        row, names = self.data[-1], self.names
        words = [*map(kind, row)].count("word")
        if len(self.data) >= 3 or not names or len(row) == 1:
            return len(self.data) >= 3 or (self.start == 1 if names else len(row) > 1 and not words)
        plain = all(names[1:-1]) and not values(names)
        return plain and (self.separator != " " or words < values(row))


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """A CSV reader, for which a run of spaces is one separator."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


@lru_cache(1024)
def kind(cell: str) -> str:
    """`stamp`, `number`, `word`, or nothing for a missing value."""
    if (cell := cell.strip().lower()[:60]) in BLANKS:
        return ""
    return "stamp" if _STAMP.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "word"


def values(row: Iterable[str]) -> int:
    return sum(kind(cell) in ("number", "stamp") for cell in row)


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.fullmatch(pattern, name, re.IGNORECASE)]


def is_comment(row: list[str]) -> bool:
    return row[0].startswith(("#", "//", "```")) and kind(row[0]) != "" and not row[0][1:].isdigit()


def find(lines: list[str], separator: str | None) -> Layout | None:
    """The best reading of these lines, or `None` if no row holds a number."""
    best, most = None, (False, False, 0.0)
    for each in [separator] if separator else _SEPARATORS:
        if found := _layout(lines, each):
            # A decimal comma, or the space in a date, splits the data evenly but not the header.
            named, several = bool(found.names), len(found.data[0]) > 1
            merit = named and several, named, len(found.data) * (1 if several else 0.4)
            if merit[:2] > most[:2] or (merit[:2] == most[:2] and merit[2] > 2 * most[2]):
                best, most = found, merit
    return best


def _layout(lines: list[str], separator: str) -> Layout | None:
    """The last rows show what data looks like, and the header is above the first two like them."""
    rows: list[list[str]] = [next(split([line], separator), []) for line in lines]
    data = {line: row for line, row in enumerate(rows) if values(row) and not is_comment(row)}
    if not (late := [*data.values()][-min(max(len(data) // 2, 3), 20) :]):
        return None
    length = mode(map(len, reversed(late)))
    late = [row for row in late if len(row) == length]
    columns = zip(*reversed(late), strict=True)
    usual = [mode([*filter(None, map(kind, cells))] or [""]) for cells in columns]
    alike = [line for line, row in data.items() if _is_like(row, usual)] or [max(data)]
    first = next((line for line, after in pairwise(alike) if after == line + 1), alike[0])
    quoted = lines[first][:1] == '"' != lines[first][-1:]
    above = [_as_names(row, late, separator, quoted) for row in rows[:first]]
    names = max([[], *reversed(above)], key=lambda names: _merit(names, usual))
    start = above.index(names) + 1 if names else alike[0]
    below = [row for line, row in data.items() if line >= start and len(row) == length]
    return Layout(separator, names, rows[start - 1] if names else [], start, below)


def _is_like(row: list[str], usual: list[str]) -> bool:
    kinds = zip_longest(map(kind, row), usual, fillvalue="")
    telling = [has == wanted for has, wanted in kinds if has and wanted != "word"]
    return any(telling) and all(telling)


def _merit(names: list[str], usual: list[str]) -> tuple[int, bool, float]:
    """A header has a different word over most columns, of which some hold values.

    Among equals, the row that names a time wins, and then the one that is least like units.
    """
    over = [(name, below) for name, below in zip(names, usual, strict=False) if below]
    words = {name for name, _ in over if kind(name) == "word"}
    heads = any(name in words and below != "word" for name, below in over)
    if not heads or len(over) > 2 * sum(bool(name) for name, _ in over):
        return 0, False, 0
    units = sum(bool(_UNIT.fullmatch(word.lower())) for word in words) / len(words)
    count = len(words) + (not names[0] and bool(usual[0]))  # Row names need no name.
    return count, bool(matching(TIME_NAME, names)), -units if units >= 0.5 else 0


def _as_names(row: list[str], data: list[list[str]], separator: str, quoted: bool) -> list[str]:
    """The row as a header for the data, or nothing if it is too short or too long to be one."""
    names, length, spaced = [cell.strip() for cell in row], len(data[0]), separator == " "
    if names[:1] == ["#"] and spaced and len(names) > length:  # As NumPy writes it.
        del names[0]
    names[:1] = [re.sub(r"^#+ *(?=\w)", "", name) for name in names[:1]]
    if not any(kind(cell) for row in data for cell in row[len(names) :]):
        return [] if spaced and len(names) > length + 1 else names + [""] * (length - len(names))
    if len(names) < max(length - 1, 1 + (separator == ",")):  # 1,5 may be one number.
        return []
    # R gives its row names no name, and a space parts a date from its time of day. Otherwise
    # nothing shows which name is missing, and the rows are refused as too long.
    counted = all(a[0].isdecimal() and b[0] == str(int(a[0]) + 1) for a, b in pairwise(data))
    counted &= data[0][0].isdecimal() and not matching(TIME_NAME, names[:1])
    return ["", *names] if quoted or counted or kind(data[0][1]) == "stamp" else names
