"""The rows of a text log, which holds separated values or a JSON object on each line."""

import codecs
import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from habitus.core.errors import InputError
from habitus.streams.logs import layout

MAX_COLUMNS = 10_000
MAX_LINE = 1_000_000
"""Characters."""

Complain = Callable[[str, str], None]
"""Takes a fault and its cure. For a file it raises, and on a pipe the fault is skipped."""


class Text:
    """`waiting` holds the lines that have arrived, and `line` is the number of the last taken."""

    def __init__(self, stream: Any, encoding: str, live: bool, complain: Complain) -> None:
        decoder = codecs.getincrementaldecoder(encoding)("replace" if live else "strict")
        self.decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self.stream, self.live, self.complain = stream, live, complain
        self.waiting, self.unfinished, self.line, self.ended = deque[str](), "", 0, False
        self.header, self.notes = list[str](), list[str]()

    def rows(self, separator: str | None) -> Iterator[list[str]]:
        """One for each line, which is empty unless it is data. JSON may add to `header`."""
        while True:
            self._fetch()
            head, size = list(islice(self.waiting, 500)), 0
            head = head[: max(20, sum((size := size + len(line)) < 20_000 for line in head))]
            if any(re.match(r'[\[ ]*\{ *("|$)', line) for line in head):
                return map(self._record, self._lines())
            enough = self.ended or len(head) < len(self.waiting)
            found = layout.find(head, separator) if enough or self.live else None
            if found and (enough or found.is_settled()):
                return self._table(found, head[: found.start - bool(found.names)])
            if enough:
                raise InputError(
                    "Found no rows of numbers. A log has a JSON object on each line, or columns "
                    "parted by commas, semicolons, tabs or spaces; give any other with "
                    "--separator. Text that is not UTF-8 needs --encoding."
                )

    def _fetch(self) -> None:
        self.ended = not (arrived := self.stream.read1(65_536))
        text = self.unfinished + self.decoder.decode(arrived, final=self.ended)
        *lines, self.unfinished = (text + "\n" * self.ended).split("\n")
        self.waiting += lines
        if len(self.unfinished) > MAX_LINE:
            self.complain(f"A line is longer than {MAX_LINE:,} characters.", "")
            self.unfinished = "# "

    def _lines(self) -> Iterator[str]:
        while self.waiting or not self.ended:
            while self.waiting:
                self.line += 1
                yield self.waiting.popleft()
            if not self.ended:
                self._fetch()

    def _table(self, found: layout.Layout, titles: list[str]) -> Iterator[list[str]]:
        self.header += found.names or [f"column{n + 1}" for n in range(len(found.data[0]))]
        if not found.names:
            self.notes.append("There is no header, so the columns are numbered.")
        if count := sum(bool(line.strip(" \t,;")) for line in titles):
            self.notes.append(f"Skipped {count} line{'s' * (count > 1)} above the table.")
        # LabVIEW may leave the time empty, and give the step between rows above the table.
        steps = re.findall(r"(?m)^Delta_X\W(\d+[.,]\d+(?:E[+-]\d+)?)", "\n".join(titles))
        width, rows, step = len(self.header), 0, float(["0", *steps][-1].replace(",", "."))
        # Editors drop trailing separators, but a lost space, or a pipe's short line, is damage.
        fewest = width if found.separator == " " else min(width, len(found.data[0])) * self.live
        for row in self._split(islice(self._lines(), found.start, None), found.separator):
            if (
                not any(row)
                or row == found.written
                or (row[0][:1] in "#/`" and layout.is_comment(row))
            ):
                row = []
            elif (
                not rows
                and not layout.values(row)
                and ("-" in row or any(map(layout.kind, row[1:])))
            ):
                self.notes.append("Skipped a line of units or names below the header.")
                row = []
            elif len(row) != width and (len(row) < fewest or any(row[width:])):
                fault = f"Line {self.line} has {len(row)} cells, but the table has {width} columns."
                self.complain(fault, "Repair that line or the header, or give --separator.")
                row = []
            elif step and not row[0]:
                row[0] = f"{rows * step:.12g}".replace(".", "," if "," in steps[-1] else ".")
            rows += bool(row)
            yield row if len(row) in (width, 0) else (row + [""] * width)[:width]

    def _split(self, lines: Iterator[str], separator: str) -> Iterator[list[str]]:
        if self.live:
            lines = (self._checked_alone(line, separator) for line in lines)
        try:
            yield from layout.split(lines, separator, strict=True)
        except csv.Error as error:
            raise InputError(
                f"A quotation mark is misplaced by line {self.line}: {error}."
            ) from None

    def _checked_alone(self, line: str, separator: str) -> str:
        """On a pipe, a stray quotation mark must not swallow the lines after it."""
        try:
            if '"' in line or len(line) > csv.field_size_limit():
                next(layout.split([line], separator, strict=True))
        except csv.Error as error:
            self.complain(f"Line {self.line} cannot be split into cells: {error}.", "")
            return ""
        return line

    def _record(self, line: str) -> list[str]:
        if not (line := line.strip("[], \t")) or layout.is_comment([line]):
            return []
        try:
            fields = dict(_fields(json.loads(line, parse_float=str, parse_int=str).items()))
            "".join([*fields, *fields.values()]).encode()  # An escape can be half a character.
        except (ValueError, AttributeError, RecursionError):
            self.complain(f"Line {self.line} is not one whole JSON object.", "Each line needs one.")
            return []
        row = [fields.pop(name, "") for name in self.header]
        self.header += islice(fields, MAX_COLUMNS + (not self.live) - len(self.header))
        return [*row, *fields.values()][: len(self.header)]


def _fields(items: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    """A nested field is named by its path, such as `accel.x` or `accel.0`."""
    for key, value in items:
        if isinstance(value, dict | list):
            inner = value.items() if isinstance(value, dict) else enumerate(value)
            yield from _fields(inner, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)
