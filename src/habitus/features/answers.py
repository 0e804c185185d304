"""What a user's function returns: numbers, which a dict or a named tuple gives names to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.features.columns import Field, Kind
from habitus.features.keys import plain

Answer = ArrayLike | Mapping[Any, Any]


def function_field(name: str, result: Answer) -> Field:
    """The field that a user's function adds to the reading, judged from one of its results."""
    try:
        named = _by_label(result)
        values: Any = list(named.values()) if named else result
        numbers = np.asarray(values)
        if all(isinstance(x, Integral) for x in np.asarray(values, object).flat):
            numbers = np.zeros(numbers.shape, int)  # NumPy has no type for the largest integers.
    except ValueError:
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "biuf" or not numbers.size:
        raise InputError(
            f"{name} must return a number, or a flat list, a dict or a named tuple of numbers, "
            f"not {result!r}."
        )
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} returned {result!r}. Make it return finite numbers.")
    kind: Kind = "real" if numbers.dtype.kind == "f" else "whole"
    flags = tuple(label for label, x in named.items() if isinstance(x, bool | np.bool_))
    field = Field.of((name,), numbers.shape, kind, -np.inf, np.inf)
    return replace(field, labels=tuple(named), flags=flags)


def numbers_in(answer: Answer, labels: Sequence[str]) -> Any:
    """Named numbers in the order of `labels`. Any other answer stays as it is."""
    if not (labels and (named := _by_label(answer))):
        return answer
    if named.keys() != set(labels):
        raise ValueError(f"its names are {', '.join(named)}, not {', '.join(labels)}")
    return [named[label] for label in labels]


def _by_label(answer: Any) -> dict[str, Any]:
    """Each number of a dict or a named tuple. Those of an array are `key[0]`, `key[1]`, ..."""
    if hasattr(answer, "_asdict"):
        answer = answer._asdict()
    named: dict[str, Any] = {}
    for key, value in answer.items() if isinstance(answer, Mapping) else ():
        label = key if type(key) is str else str(plain(key))
        if isinstance(value, int | float | np.generic):
            named[label] = value
        elif (array := np.asarray(value, object)).ndim:
            named |= {f"{label}[{i}]": x for i, x in enumerate(array.flat)}
        else:
            named[label] = array.item()
    return named
