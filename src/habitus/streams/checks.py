"""Turning a predictor's arguments into arrays that compiled code can trust."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array

LARGEST = 1e60
"""The blend sums fourth powers of the readings."""


def label(value: object) -> str:
    """The name of a signal or an action. 1 and 1.0 are the same, and (1, 2) is `1/2`."""
    if isinstance(value, tuple | list | np.ndarray):
        return "/".join(map(label, value))
    return f"{value + 0.0:.15g}" if isinstance(value, float | np.floating) else str(value)


def names(kind: str, given: Iterable[object], most: int) -> tuple[str, ...]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"The {kind}s must be a list, not {given!r}.")
    found = tuple(map(label, islice(given, most + 1)))
    if len(found) > most:
        raise InputError(f"A predictor takes at most {most:,} {kind}s.")
    if twice := [name for name, count in Counter(found).items() if count > 1]:
        raise InputError(f"The {kind} {twice[0]!r} is named twice.")
    return found


def table(given: ArrayLike, rows: bool) -> Array:
    """With a column a signal, from many `rows` or from one reading."""
    values = numbers("Readings", given)
    if values.ndim > 1 + rows or values.ndim < rows:
        form = "a table with a row a reading" if rows else "one row of numbers"
        raise InputError(f"Expected {form}, not an array of shape {values.shape}.")
    if not rows:
        return values.reshape(1, -1)
    return values if values.ndim == 2 else values[:, None]


def readings(values: Array, signals: Sequence[str]) -> None:
    if values.shape[1] != len(signals):
        raise InputError(f"A reading must hold {len(signals)} numbers, not {values.shape[1]}.")
    if values.size < 100 and math.hypot(*values.ravel().tolist()) <= LARGEST:  # Quicker than NumPy.
        return
    sizes = np.abs(values)
    if not sizes.max(initial=0) <= LARGEST and (huge := (sizes > LARGEST) & (sizes < np.inf)).any():
        row, signal = np.argwhere(huge)[0]
        raise InputError(
            f"{signals[signal]!r} reads {values[row, signal]:g}, and the limit is {LARGEST:g}. "
            "If that marks a missing value, declare it as one."
        )


def one_each(rows: int, **columns: ArrayLike | None) -> None:
    for name, given in columns.items():
        if given is not None and np.shape(given)[:1] != (rows,):
            raise InputError(f"There must be as many {name} as readings, {rows}.")


def action_numbers(actions: Iterable[object], known: Sequence[str]) -> list[int]:
    places = {name: number for number, name in enumerate(known)}
    return [
        places[each] if isinstance(each, str) and each in places else action_number(each, known)
        for each in (actions.to_numpy(object) if hasattr(actions, "to_numpy") else actions)
    ]


def action_number(action: Any, known: Sequence[str]) -> int:
    if missing(action):
        return -1
    if not known:
        raise InputError("To ask what if, list the actions: Predictor(..., actions=[...]).")
    if label(action) not in known:
        raise unknown("action", action, [*known, "or None for any other"])
    return known.index(label(action))


def probabilities(given: ArrayLike) -> Array:
    """NaN becomes 0, which asks for an estimate."""
    chances = numbers("Probabilities", given)
    if chances.ndim != 1:
        raise InputError("Give one probability a row: that of the action taken.")
    if (odd := chances[(chances <= 0) | (chances > 1)]).size:
        raise InputError(f"A taken action's probability is above 0 and at most 1, not {odd[0]:g}.")
    return np.nan_to_num(chances)


def numbers(name: str, given: ArrayLike) -> Array:
    """A new array. Whatever marks a missing value becomes NaN, and a duration becomes seconds."""
    try:
        values = np.asanyarray(given)
        if values.dtype.kind in "biuf":
            values = values.astype(np.float64, order="C")
            return (
                values if type(values) is np.ndarray else np.asarray(np.ma.filled(values, np.nan))
            )
        if values.dtype.kind == "m":
            return np.ascontiguousarray(values / np.timedelta64(1, "s"))
        cells = values if values.dtype.kind == "M" else np.asarray(given, object)
        return np.array([_number(cell) for cell in cells.flat]).reshape(cells.shape)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers: {error}.") from None


def missing(value: object) -> bool:
    """None, NaN, or pandas's NA or NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(value, float | np.floating) and value != value


def _number(cell: Any) -> float:
    if missing(cell):
        return np.nan
    if isinstance(cell, date | np.datetime64):
        raise TypeError(f"{cell} is a date, which can only be the time")
    if isinstance(cell, timedelta | np.timedelta64):
        return float(np.timedelta64(cell) / np.timedelta64(1, "s"))
    return float(cell)
