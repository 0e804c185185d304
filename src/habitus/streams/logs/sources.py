"""A log of any format as named columns, a chunk at a time."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.streams.logs import LogOptions
from habitus.streams.logs.numerals import Numerals
from habitus.streams.logs.text import MAX_COLUMNS, Complain, Text

CHUNK_CELLS = 65_536


class Cells(NamedTuple):
    columns: dict[str, Any]
    """Arrow arrays, which are text unless the format has types."""
    lines: Array
    """Each row's line in a text log, or its number in any other."""
    numerals: Numerals

    def text(self, names: list[str], joint: str = " ") -> Any:
        texts = [self.columns[name].cast("string").fill_null("") for name in names]
        return pc.binary_join_element_wise(*texts, joint) if texts[1:] else texts[0]

    def cell(self, row: Any, *names: str) -> str:
        return " ".join(str(self.columns[name][row]) for name in names)[:60]

    def varies(self, name: str) -> bool:
        return len({*self.text([name])[:1000].to_pylist()} - {""}) > 1

    def numbers(self, names: list[str]) -> Array:
        """By row and column. A missing value is NaN, and a cell of text is inf."""
        numbers = np.empty((len(self.lines), len(names)))
        kinds = [(self.columns[name].type.id, name in self.numerals.wordy) for name in names]
        for kind in set(kinds):  # Plain numbers parse faster without text among them.
            places = [place for place, each in enumerate(kinds) if each == kind]
            cells = pa.concat_arrays([self.columns[names[place]] for place in places])
            numbers[:, places] = self.numerals.parse(cells, kind[1]).reshape(len(places), -1).T
        return numbers


def for_each(cells: Any, function: Callable[[str], Any]) -> Array:
    """The function's value for each cell, worked out once for each different one."""
    coded = cells.dictionary_encode()
    return np.array([*map(function, coded.dictionary.to_pylist())])[coded.indices]


class Source:
    """A path may be compressed. A stream's chunks hold the rows that have arrived."""

    def __init__(self, log: Path | IO[bytes], options: LogOptions, complain: Complain) -> None:
        self.log, self.options, self.complain = log, options, complain
        self.header, self.notes, self.numerals = list[str](), list[str](), Numerals(options)

    def chunks(self) -> Iterator[Cells]:
        log, encoding = self.log, self.options.encoding
        try:
            with log.open("rb") if isinstance(log, Path) else io.BytesIO() as file:
                if (magic := file.read(4)) == b"PAR1":
                    yield from self._parquet(file)
                elif magic in (b"PK\3\4", b"\xd0\xcf\x11\xe0"):
                    yield from self._text(_sheet(file, self.options.sheet), "utf-8", "\t")
                else:
                    stream = pa.input_stream(log) if isinstance(log, Path) else log
                    yield from self._text(stream, encoding, self.options.separator)
        except UnicodeError as error:
            raise InputError(
                f"The log is not {encoding.removesuffix('-sig')} text ({error}). Give its "
                "encoding, such as --encoding cp1252 or utf-16."
            ) from None
        except (pa.ArrowException, csv.Error) as error:
            raise InputError(f"Cannot read the log: {error}") from None

    def _parquet(self, file: IO[bytes]) -> Iterator[Cells]:
        from pyarrow.parquet import ParquetFile

        table, done = ParquetFile(file, buffer_size=1 << 16, pre_buffer=False), 0
        self.header = ["" if n == "__index_level_0__" else n for n in table.schema_arrow.names]
        for batch in table.iter_batches(CHUNK_CELLS // len(self.header) + 1, use_threads=False):
            lines = 1 + np.arange(done, done := done + batch.num_rows)
            yield self._named(map(_plain, batch.columns), lines)

    def _text(self, stream: Any, encoding: str, separator: str | None) -> Iterator[Cells]:
        text = Text(stream, encoding, not isinstance(self.log, Path), self.complain)
        self.header, self.notes = text.header, text.notes
        cells, lines, width = list[str](), list[int](), 0
        for row in text.rows(separator):
            if len(row) > width:  # A JSON object may bring new fields.
                filling, starts = [""] * (len(row) - width), range(0, len(cells), width or 1)
                cells = [cell for at in starts for cell in cells[at : at + width] + filling]
                width = len(row)
            if row:
                cells += row
                lines.append(text.line)
            if len(cells) >= CHUNK_CELLS or (text.live and cells and not text.waiting):
                yield self._cells(cells, lines)
        if cells:
            yield self._cells(cells, lines)

    def _cells(self, cells: list[str], lines: list[int]) -> Cells:
        """Empty the lists into one array, since each call of Arrow costs as much as a row."""
        places, texts = np.array(lines), pc.utf8_trim_whitespace(pa.array(cells, pa.string()))
        texts = texts.take(np.arange(len(cells)).reshape(rows := len(lines), -1).T.ravel())
        del cells[:], lines[:]
        return self._named((texts.slice(at, rows) for at in range(0, len(texts), rows)), places)

    def _named(self, columns: Iterable[Any], lines: Array) -> Cells:
        """A nameless column is numbered, and a repeated name gets its column's number too."""
        if len(self.header) > MAX_COLUMNS:
            raise InputError(f"A log may have at most {MAX_COLUMNS:,} columns.")
        named: dict[str, Any] = {}
        for number, (name, column) in enumerate(zip(self.header, columns, strict=False), 1):
            name = name or f"column{number}"
            while name in named:
                name = f"{name}.{number}"
            named[name] = column
        return Cells(named, lines, self.numerals)


def _sheet(file: IO[bytes], name: str | None) -> IO[bytes]:
    """A spreadsheet as text, since any cell may be of any type and titles may be above."""
    from python_calamine import CalamineError, load_workbook

    try:
        file.seek(0)
        names = (book := load_workbook(file)).sheet_names
        if name and name not in names:
            raise unknown("sheet", name, names)
        sheet = max(map(book.get_sheet_by_name, [name] if name else names), key=lambda s: s.height)
    except CalamineError as error:
        raise InputError(f"Cannot read the log as a spreadsheet: {error}.") from None
    rows = (map(_spelled, row) for row in sheet.to_python(skip_empty_area=False))
    csv.writer(text := io.StringIO(), delimiter="\t").writerows(rows)
    return io.BytesIO(text.getvalue().encode())


def _spelled(cell: Any) -> str:
    cell = cell.total_seconds() if isinstance(cell, timedelta) else cell
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())


def _plain(column: Any) -> Any:
    """Numbers, booleans and times keep their types."""
    if pa.types.is_duration(column.type):
        return pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        return pa.repeat(str(column.type), len(column))
    return column if pa.types.is_primitive(column.type) else column.cast("string").fill_null("")
