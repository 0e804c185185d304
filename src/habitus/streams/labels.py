"""Matching the labels of a dict, a Series or a table to a predictor's signals."""

import warnings
from collections.abc import Mapping
from datetime import date, time
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from habitus.core.errors import InputError, unknown
from habitus.streams import checks

_DATES = ("date", "datetime", "datetime64", "period")


class Arranged(NamedTuple):
    signals: tuple[str, ...]
    """Empty if there were no labels to go by."""
    values: Any
    """In the order of `signals`."""
    times: Any = None
    """Those found among the labels and the values."""


class Labels:
    """While `open`, a label that is not yet a signal becomes one. Else it is taken for a typo."""

    def __init__(self, open: bool) -> None:
        self.open = open
        self._texts: set[str] = set()

    def one(self, reading: Any, signals: tuple[str, ...]) -> Arranged:
        """From a dict, a Series, or numbers with no labels."""
        if not hasattr(reading, "items"):
            return Arranged((), reading)
        if type(reading) is dict and tuple(reading) == signals:
            return Arranged(signals, list(reading.values()))
        name = getattr(reading, "name", None)
        return self._arrange(reading, signals, None, name if isinstance(name, date) else None)

    def many(self, table: Any, signals: tuple[str, ...]) -> Arranged:
        """From what `as_pandas` returns."""
        if not hasattr(table, "items"):
            return Arranged((), table)
        index = table.index
        times = index if index.inferred_type in (*_DATES, "timedelta64") else None
        if table.ndim == 1:
            named = not signals and table.name is not None
            return Arranged((checks.label(table.name),) if named else (), table, times)
        signals, columns, times = self._arrange(table, signals, np.full(len(table), np.nan), times)
        values = np.empty((len(table), len(columns)))
        for place, column in enumerate(columns):
            values[:, place] = checks.numbers("Readings", column)
        return Arranged(signals, values, times)

    def _arrange(self, given: Any, signals: tuple[str, ...], absent: Any, times: Any) -> Arranged:
        fields = {}
        for key, value in given.items():
            name = checks.label(key)
            if name in fields:
                raise InputError(f"The signal {name!r} is named twice.")
            if _kind(value) in _DATES:
                times = value if times is None else times
            elif name in signals or not self._is_text(name, value):
                fields[name] = value
        names = tuple(fields)
        if fields.keys().isdisjoint(signals):
            if names and names == _numbered(len(names)):
                return Arranged((), list(fields.values()), times)
            if signals and signals == _numbered(len(names)):  # They were waiting for names.
                return Arranged(names, list(fields.values()), times)
        fields = dict.fromkeys(signals, absent) | fields
        if len(fields) > len(signals) and not self.open:
            raise unknown("signal", list(fields)[len(signals)], signals)
        return Arranged(tuple(fields), list(fields.values()), times)

    def _is_text(self, name: str, value: Any) -> bool:
        """Digits in a string are a number, unless the field has held other text."""
        if name in self._texts:
            return _kind(value) != "number"
        if _kind(value) != "text" or _holds_a_number(value):
            return False
        warnings.warn(f"{name!r} holds text, so it is left out.", stacklevel=6)
        self._texts.add(name)
        return True


def as_pandas(table: Any) -> Any:
    """An Arrow table or column, a dict of columns or a list of records. Others stay as they are."""
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    records = isinstance(table, list | tuple) and table and isinstance(table[0], Mapping)
    fielded = isinstance(table, np.ndarray) and table.dtype.names
    if not (records or fielded or isinstance(table, Mapping)):
        return table
    import pandas as pd

    try:
        return pd.DataFrame(table)
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"The readings do not form a table: {error}.") from None


def beside(column: Any, table: Any) -> Any:
    """A value for each row of `table`. A Series with its row labels is put in their order."""
    if hasattr(column, "to_pandas"):
        return column.to_pandas()
    if not (hasattr(column, "loc") and hasattr(table, "loc")) or column.index.equals(table.index):
        return column
    same = column.index.is_unique and set(column.index) == set(table.index)
    return column.loc[table.index] if same else column


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def _kind(value: Any) -> str:
    """Of a value or a Series: "number", "text", one of the `_DATES`, or another word."""
    if isinstance(value, Number):
        return "number"
    if isinstance(value, str | bytes | time):
        return "text"
    if isinstance(value, date | np.datetime64):
        return "date"
    if not hasattr(value, "loc"):
        return "other"
    if value.dtype.kind in "biuf":
        return "number"
    import pandas as pd

    kind = pd.api.types.infer_dtype(value)
    return "text" if kind in ("string", "bytes", "categorical", "mixed", "time") else kind


def _holds_a_number(value: Any) -> bool:
    for cell in value.dropna() if hasattr(value, "loc") else [value]:
        try:
            float(cell)
        except (TypeError, ValueError):
            continue
        return True
    return False
