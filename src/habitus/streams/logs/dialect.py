"""Finding a text log's separator and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference, since cells may hold the later ones."""

BLANKS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "<na>", "-", "?"])
"""Cells that stand for a missing value, in lower case."""

_VALUE = re.compile(r"[+−-]?([.,]?\d[\d.,:/ +TZeE-]*|inf|infinity)|true|false", re.IGNORECASE)


class Dialect(NamedTuple):
    separator: str
    names: list[str] | None
    start: int
    """How many lines come before the first that may hold data."""


def split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    """A CSV reader, which counts lines in `line_num`. Runs of spaces are one separator."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def cells_of(line: str, separator: str) -> list[str]:
    return next(split([line], separator), [])


def words(row: list[str]) -> int:
    cells = (cell.strip() for cell in row)
    return sum(cell.lower() not in BLANKS and not _VALUE.fullmatch(cell) for cell in cells)


def values(row: list[str]) -> int:
    return sum(_VALUE.fullmatch(cell.strip()) is not None for cell in row)


def find_dialect(lines: list[str], separator: str | None = None) -> Dialect | None:
    """The best reading of these lines, or `None` if no row holds a number."""
    best, most = None, (False, False, 0.0)
    for candidate in [separator] if separator else SEPARATORS:
        rows = [cells_of(line, candidate) for line in lines]
        data = [row for row in rows if values(row) and not row[0].startswith("#")]
        if not data:
            continue
        width = Counter(map(len, reversed(data))).most_common(1)[0][0]
        data = [row for row in data if len(row) == width]
        dialect = _with_header(rows, data, candidate)
        # A decimal comma, or the space in a date, also splits the data evenly, but not the header.
        named = dialect.names is not None
        merit = named and width > 1, named, len(data) * (1 if width > 1 else 0.4)
        if merit[:2] > most[:2] or (merit[:2] == most[:2] and merit[2] > 2 * most[2]):
            best, most = dialect, merit
    return best


def is_settled(lines: list[str], dialect: Dialect) -> bool:
    """Whether a live stream's lines so far leave no doubt, so that its first row need not wait."""
    rows = [cells_of(line, dialect.separator) for line in lines[dialect.start :]]
    rows = [row for row in rows if values(row)]
    if not rows or len(rows) >= 3:
        return bool(rows)
    row = rows[-1]
    if dialect.names is None:
        return len(row) > 1 and not words(row)
    if len(row) == 1:
        return dialect.start == 1
    return not values(dialect.names) and (dialect.separator != " " or words(row) < values(row))


def _with_header(rows: list[list[str]], data: list[list[str]], separator: str) -> Dialect:
    """The header is the row above the data that is as wide as it, and has the most words."""
    width, usual_words = len(data[0]), max(map(words, data[len(data) // 2 :]))
    # R leaves out the name of its first column, and some loggers end only data with a separator.
    rows = [_uncommented(row) for row in rows]
    wide = [line for line, row in enumerate(rows) if abs(len(row) - width) <= 1 and any(row)]
    numeric = [line for line in wide if values(rows[line])]
    first = next((line for line in numeric if line + 1 in numeric), numeric[-1])
    above = [line for line in wide if line <= first and words(rows[line]) >= max(usual_words, 1)]
    above = [line for line in above if not values(rows[line]) or words(rows[line]) > usual_words]
    if separator == "," and width == 2:  # More likely one column with decimal commas than R's.
        above = [line for line in above if len(rows[line]) > 1]
    if not above:
        return Dialect(separator, None, numeric[0])
    header = max(above, key=lambda line: (len(rows[line]) == width, words(rows[line]), line))
    tied = header - 1 in above and words(rows[header - 1]) == words(rows[header])
    if tied and separator != " " and width > 1 and _like_units(rows[header]):
        header -= 1
    names = [cell.strip() for cell in rows[header]]
    if len(names) < width:
        names = ["", *names] if any(row[-1].strip() for row in data) else [*names, ""]
    return Dialect(separator, names, header + 1)


def _uncommented(row: list[str]) -> list[str]:
    """NumPy writes its header as a comment."""
    if row and row[0] == "#" and len(row) > 1:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]] if row else row


def _like_units(row: list[str]) -> bool:
    return all(len(cell) <= 6 or cell.strip()[0] in "[(" for cell in row if cell.strip())
