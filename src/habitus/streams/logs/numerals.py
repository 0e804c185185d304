"""Cells as numbers, with either decimal mark and with digits in groups."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.logs.dialect import BLANKS

_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
# In these, M stands for the mark in question and O for the other.
_DOUBTFUL = r"^[+-]?[1-9]\d{0,2}M\d{3}$"
_DECIMAL = r"^[+-]?([1-9]\d{0,2}(O\d{3})+M\d*|\d*M\d+(e[+-]?\d+)?|[1-9]\d{0,2}(O\d{3}){2,})$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(O\d{3})+(M\d*)?$"
_OTHER = {".": ",", ",": "."}


class Numerals:
    """Learns the decimal mark from the cells that leave no doubt, unless it is given."""

    def __init__(self, decimal: str | None, missing: Sequence[str]) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal is . or , and not {decimal!r}.")
        self.given, self.blanks = decimal, pa.array(sorted(BLANKS | {m.lower() for m in missing}))
        self.proven: set[str] = set()
        self.doubtful: dict[str, str] = {}
        self.markers = [number for text in missing if (number := _float(text)) is not None]

    @property
    def decimal(self) -> str:
        return self.given or ("," if self.proven == {","} else ".")

    def parse(self, cells: Any) -> tuple[Array, Array]:
        """The numbers, with NaN for the rest, and which cells are neither a number nor missing."""
        numbers = self._plain(cells) if self.decimal == "." else None
        if numbers is None:
            coded = cells.dictionary_encode()
            texts, codes = self.respelled(coded.dictionary), coded.indices.to_numpy()
            numeric = pc.match_substring_regex(texts, _NUMBER)
            blank = pc.is_in(pc.utf8_lower(coded.dictionary), self.blanks)
            numbers = _array(pc.if_else(pc.and_not(numeric, blank), texts, None).cast("double"))[
                codes
            ]
            wrong = ~_array(pc.or_(numeric, blank))[codes]
        else:
            wrong = np.zeros(len(numbers), bool)
        return np.where(np.isinf(numbers) | np.isin(numbers, self.markers), np.nan, numbers), wrong

    def _plain(self, cells: Any) -> Array | None:
        """The quick way, for numbers that need no respelling."""
        with suppress(pa.ArrowInvalid):
            numbers = _array(pc.if_else(pc.is_in(cells, self.blanks), None, cells).cast("double"))
            if "." not in self.proven and (numbers > np.floor(numbers)).any():
                self._weigh(cells, ".")
            return numbers
        return None

    def respelled(self, cells: Any) -> Any:
        """With a decimal point and no grouping."""
        texts = pc.replace_substring(pc.utf8_lower(cells), "−", "-")
        for pattern, new in (
            (r"[ \x{a0}\x{202f}'’](\d{3})", r"\1"),
            ("^true$", "1"),
            ("^false$", "0"),
        ):
            texts = pc.replace_substring_regex(texts, pattern, new)
        self._weigh(texts, ".")
        self._weigh(texts, ",")
        ungrouped = pc.replace_substring(texts, _OTHER[self.decimal], "")
        texts = pc.if_else(_matches(texts, _GROUPED, self.decimal), ungrouped, texts)
        return pc.replace_substring(texts, ",", ".")

    def _weigh(self, cells: Any, mark: str) -> None:
        doubtful = _matches(cells, _DOUBTFUL, mark)
        if pc.any(doubtful).as_py():
            self.doubtful.setdefault(mark, cells.filter(doubtful)[0].as_py())
        if pc.any(pc.and_not(_matches(cells, _DECIMAL, mark), doubtful)).as_py():
            self.proven.add(mark)

    def require_clear(self) -> None:
        mixed = len(self.proven) == 2
        cell = self.doubtful.get(",") or (mixed and self.doubtful.get("."))
        if cell and not self.given and len(self.proven) != 1:
            raise InputError(
                f"Is {cell} about {cell[:-4]}, or a thousand times that? Give the log's decimal "
                "mark: --decimal , or --decimal ."
            )


def _matches(cells: Any, pattern: str, mark: str) -> Any:
    pattern = pattern.replace("M", f"[{mark}]").replace("O", f"[{_OTHER[mark]}]")
    return pc.match_substring_regex(cells, pattern)


def _array(values: Any) -> Array:
    return values.to_numpy(zero_copy_only=False)


def _float(text: str) -> float | None:
    with suppress(ValueError):
        return float(text.replace("−", "-"))
    return None
