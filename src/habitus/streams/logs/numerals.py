"""Cells as numbers, with either decimal mark and with digits in groups."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.part import Array
from habitus.streams.logs import LogOptions
from habitus.streams.logs.layout import BLANKS

_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_RESPELLINGS = {"−": "-", r"[ \x{a0}\x{202f}'’](\d{3})": r"\1", "^true$": "1", "^false$": "0"}
# In these, M stands for the mark in question and O for the other.
_DOUBTFUL = r"^[+-]?[1-9]\d{0,2}M\d{3}$"
_DECIMAL = r"^[+-]?([1-9]\d{0,2}(O\d{3})+M\d*|\d*M\d+(e[+-]?\d+)?|[1-9]\d{0,2}(O\d{3}){2,})$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(O\d{3})+(M\d*)?$"
_NULL = pa.scalar(None, pa.string())
_OTHER = {".": ",", ",": "."}


class Numerals:
    """Learns the decimal mark from the cells that leave no doubt, unless it is given."""

    def __init__(self, options: LogOptions) -> None:
        self.given, self.proven, self.doubtful = options.decimal, set[str](), dict[str, str]()
        self.blanks = pa.array(sorted(BLANKS | {text.lower() for text in options.missing}))
        self.markers, self.wordy = list[float](), set[str]()
        for text in options.missing:
            with suppress(ValueError):
                self.markers += [number := float(text.replace("−", "-")), float(np.float32(number))]

    @property
    def decimal(self) -> str:
        return self.given or ("," if self.proven == {","} else ".")

    @property
    def doubt(self) -> str | None:
        """The question to ask, if the cells so far can be read in two ways."""
        cell = self.doubtful.get(",") or (len(self.proven) == 2 and self.doubtful.get("."))
        if not cell or self.given or len(self.proven) == 1:
            return None
        return f"Is {cell} about {cell[:-4]}, or 1000 times that? Give --decimal , or --decimal ."

    def parse(self, cells: Any, wordy: bool) -> Array:
        numbers = cells.cast("double", safe=False) if cells.type != pa.string() else None
        if numbers is None and not wordy and self.decimal == ".":
            with suppress(pa.ArrowInvalid):
                numbers = pc.if_else(pc.is_in(cells, self.blanks), _NULL, cells).cast("double")
                if "." not in self.proven and b"." in cells.buffers()[2].to_pybytes():
                    self._weigh(cells, ".")
        if numbers is not None:
            return self._unmarked(np.asarray(numbers))
        texts = self.respelled((coded := cells.dictionary_encode()).dictionary)
        blank = np.asarray(pc.is_in(pc.utf8_lower(coded.dictionary), self.blanks))
        numeric = np.asarray(pc.match_substring_regex(texts, _NUMBER)) & ~blank
        numbers = self._unmarked(np.asarray(pc.if_else(numeric, texts, None).cast("double")))
        return np.where(numeric | blank, numbers, np.inf)[coded.indices]

    def _unmarked(self, numbers: Array) -> Array:
        marked = np.isin(numbers, self.markers) if self.markers else False
        return np.where(np.isinf(numbers) | marked, np.nan, numbers)

    def respelled(self, cells: Any) -> Any:
        """With a decimal point and no grouping."""
        texts = pc.utf8_lower(cells)
        for pattern, new in _RESPELLINGS.items():
            texts = pc.replace_substring_regex(texts, pattern, new)
        for mark in ".,":
            self._weigh(texts, mark)
        ungrouped = pc.replace_substring(texts, _OTHER[self.decimal], "")
        texts = pc.if_else(_matches(texts, _GROUPED, self.decimal), ungrouped, texts)
        return pc.replace_substring(texts, ",", ".")

    def _weigh(self, cells: Any, mark: str) -> None:
        if pc.any(doubtful := _matches(cells, _DOUBTFUL, mark)).as_py():
            self.doubtful.setdefault(mark, cells.filter(doubtful)[0].as_py())
        if pc.any(pc.and_not(_matches(cells, _DECIMAL, mark), doubtful)).as_py():
            self.proven.add(mark)


def _matches(cells: Any, pattern: str, mark: str) -> Any:
    pattern = pattern.replace("M", f"[{mark}]").replace("O", f"[{_OTHER[mark]}]")
    return pc.match_substring_regex(cells, pattern)
