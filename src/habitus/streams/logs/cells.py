"""A log of any format as named columns of text, a chunk at a time."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.logs.dialect import Dialect, find_dialect, is_settled, split, values, words

CHUNK_CELLS = 65_536
MAX_COLUMNS = 10_000
MAX_LINE = 1_000_000
"""Characters."""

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


class TextSource:
    """Separated values, from a file or, a row at a time, from a `live` stream."""

    place = "line"

    def __init__(self, text: IO[str], separator: str | None, live: bool) -> None:
        self.notes: list[str] = []
        self.live, lines = live, self._lines(text)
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

    def _lines(self, text: IO[str]) -> Iterator[str]:
        for line in iter(partial(text.readline, MAX_LINE), ""):
            if len(line) == MAX_LINE:
                raise InputError(f"A line of the log is longer than {MAX_LINE:,} characters.")
            yield line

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
        width = len(self.names)
        while True:
            line = self.skipped + self.reader.line_num + 1
            try:
                rows = list(islice(self.reader, 1 if self.live else CHUNK_CELLS // width + 1))
            except csv.Error as error:
                line = self.skipped + self.reader.line_num
                raise InputError(
                    f"A quotation mark is misplaced by line {line}: {error}."
                ) from None
            if not rows:
                return
            kept = [index for index, row in enumerate(rows) if any(row) and self._is_data(row)]
            rows = [
                row if len(row := rows[index]) == width else self._fitted(row, line + index)
                for index in kept
            ]
            if rows:
                texts = pa.array(list(chain.from_iterable(rows)), pa.string())
                yield Cells(pc.utf8_trim_whitespace(texts), width, line + np.array(kept))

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
    """A path is read in chunks, and may be compressed. A stream is read line by line."""
    live = not isinstance(log, Path)
    try:
        with pa.input_stream(log) if isinstance(log, Path) else log as stream:
            if isinstance(log, Path) and log.suffix.lower() in (".parquet", ".pq"):
                source: Source = ParquetSource(log)
            else:
                source = TextSource(io.TextIOWrapper(stream, encoding, newline=""), separator, live)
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
