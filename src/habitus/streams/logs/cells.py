"""A log of any format as named columns of text, a chunk at a time."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.logs.dialect import Dialect, find_dialect, is_settled, split, values, words
from habitus.streams.logs.lines import Lines

CHUNK_CELLS = 65_536
MAX_COLUMNS = 10_000

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 200, 20_000


class Cells(NamedTuple):
    texts: Any
    """An Arrow array of the rows' cells, row after row."""
    width: int
    places: Array
    """Each row's line in a text file, or its number in a Parquet file."""

    def of(self, columns: list[int]) -> Any:
        """The cells of some columns, row after row."""
        starts = np.arange(len(self.places))[:, None] * self.width
        return self.texts.take((starts + np.array(columns, np.int64)).ravel())

    def one_by_one(self) -> Iterator["Cells"]:
        for row in range(len(self.places)):
            texts = self.texts.slice(row * self.width, self.width)
            yield Cells(texts, self.width, self.places[row : row + 1])


class TextSource:
    """Separated values, from a file or, as soon as they arrive, from a `live` stream."""

    place = "line"

    def __init__(self, text: Lines, separator: str | None, live: bool) -> None:
        self.notes: list[str] = []
        self.live, self.waiting, lines = live, text.waiting, iter(text)
        sample, dialect = self._sample(lines, separator)
        self.separator, self.skipped = dialect.separator, dialect.start
        self.reader = split(chain(sample[dialect.start :], lines), self.separator, strict=True)
        width = len(next(split(sample[dialect.start :], self.separator), []))
        self.names = dialect.names or [f"column{number + 1}" for number in range(width)]
        if dialect.names is None:
            self.notes.append("There is no header, so the columns are numbered.")
        above = sample[: dialect.start - (dialect.names is not None)]
        if titles := sum(bool(line.strip(" \t\r\n,;")) for line in above):
            self.notes.append(f"Skipped {titles} line{'s' * (titles > 1)} above the table.")
        self.started = False

    def _sample(self, lines: Iterator[str], separator: str | None) -> tuple[list[str], Dialect]:
        sample, size = [], 0
        for line in islice(lines, _SAMPLE_LINES):
            sample.append(line)
            size += len(line)
            dialect = find_dialect(sample, separator) if self.live else None
            if (dialect and is_settled(sample, dialect)) or (
                size > _SAMPLE_CHARACTERS and len(sample) > 20
            ):
                break
        if not (dialect := find_dialect(sample, separator)):
            raise InputError(
                "Found no rows of numbers. A log has a column for each signal, parted by commas, "
                "semicolons, tabs or spaces; give any other with --separator. Text that is not "
                "UTF-8 needs --encoding."
            )
        return sample, dialect

    def chunks(self) -> Iterator[Cells]:
        """A live chunk is the first row alone, and from then on the rows that are waiting."""
        width, cells, places = len(self.names), list[str](), list[int]()
        most = 1 if self.live else CHUNK_CELLS
        try:
            for line, row in self._rows():
                if any(row) and self._is_data(row):
                    cells += row if len(row) == width else self._fitted(row, line)
                    places.append(line)
                if len(cells) >= most or (self.live and cells and not self.waiting):
                    yield _trimmed(cells, width, places)
                    cells, places, most = [], [], CHUNK_CELLS
        except InputError:
            if self.live and cells:  # The rows before a bad one still get their answers.
                yield _trimmed(cells, width, places)
            raise
        if cells:
            yield _trimmed(cells, width, places)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        try:
            for row in self.reader:
                yield self.skipped + self.reader.line_num, row
        except csv.Error as error:
            line = self.skipped + self.reader.line_num
            raise InputError(f"A quotation mark is misplaced by line {line}: {error}.") from None

    def _is_data(self, row: list[str]) -> bool:
        if row == self.names or (row[0][:1] == "#" and row[0][1:2] in "# "):
            return False
        if not self.started and not values(row) and ("-" in row or 2 * words(row) > len(row)):
            self.notes.append("Skipped a line of units or names below the header.")
            return False
        self.started = True
        return True

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """Editors drop trailing separators, but a lost space could be anywhere in the row."""
        width = len(self.names)
        if any(row[width:]) or (len(row) < width and self.separator == " "):
            raise InputError(
                f"Line {line} has {len(row)} cells, but the table has {width} columns. Repair "
                "that line, or if the separator was misread, give --separator."
            )
        return (row + [""] * width)[:width]


def _trimmed(cells: list[str], width: int, places: list[int]) -> Cells:
    return Cells(pc.utf8_trim_whitespace(pa.array(cells, pa.string())), width, np.array(places))


class ParquetSource:
    place = "row"

    def __init__(self, path: Path) -> None:
        from pyarrow.parquet import ParquetFile

        self.notes: list[str] = []
        self.file = ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
        self.names = ["" if n == "__index_level_0__" else n for n in self.file.schema_arrow.names]

    def chunks(self) -> Iterator[Cells]:
        width, done = len(self.names), 0
        for batch in self.file.iter_batches(CHUNK_CELLS // width + 1, use_threads=False):
            rows = batch.num_rows
            texts = pa.concat_arrays([_as_text(column) for column in batch.columns])
            by_row = np.arange(rows * width).reshape(width, rows).T.ravel()
            yield Cells(texts.take(by_row), width, done + 1 + np.arange(rows))
            done += rows


def _as_text(column: Any) -> Any:
    """Through text, a Parquet file gets the same checks and the same numbers as its CSV."""
    if pa.types.is_duration(column.type):
        column = pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    elif pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return pa.repeat(str(column.type), len(column))
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))


Source = TextSource | ParquetSource


@contextmanager
def opened(log: Path | IO[bytes], separator: str | None, encoding: str) -> Iterator[Source]:
    """A path is read in chunks, and may be compressed. A stream is read as it comes."""
    live = not isinstance(log, Path)
    try:
        with pa.input_stream(log) if isinstance(log, Path) else log as stream:
            if isinstance(log, Path) and log.suffix.lower() in (".parquet", ".pq"):
                source: Source = ParquetSource(log)
            else:
                source = TextSource(Lines(stream, encoding), separator, live)
            if len(source.names) > MAX_COLUMNS:
                raise InputError(
                    f"A log may have {MAX_COLUMNS:,} columns, not {len(source.names):,}."
                )
            yield source
    except UnicodeError as error:
        raise InputError(
            f"The log is not {encoding.removesuffix('-sig')} text ({error}). Give its encoding, "
            "such as --encoding cp1252 or utf-16. Save a spreadsheet as CSV, and end a Parquet "
            "file's name with .parquet."
        ) from None
    except (pa.ArrowException, csv.Error) as error:
        raise InputError(f"Cannot read the log: {error}") from None
