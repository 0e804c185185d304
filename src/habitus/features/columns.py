"""An observation as one flat row of numbers, the *reading*, and views that pick from it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.features.keys import plain

MAX_COLUMNS, FEW_COLUMNS = 100_000, 16
MASK_KEY = "action_mask"

# Tasks write 1e38 when they mean "no bound"; scaling by that would erase the signal.
_NO_BOUND = 1e9

Kind = Literal["category", "whole", "real"]
Space = spaces.Space[Any]
Path = tuple[Any, ...]


@dataclass(frozen=True)
class Field:
    """One array or number of an observation. `path` holds the plain keys that lead to it."""

    path: Path
    shape: tuple[int, ...]
    kind: Kind
    low: tuple[float, ...]
    high: tuple[float, ...]
    labels: tuple[str, ...] = ()
    """What a function calls each of its numbers, if it names them."""
    flags: tuple[str, ...] = ()
    """The labels of its truth values."""

    @classmethod
    def of(
        cls, path: Path, shape: Iterable[int], kind: Kind, low: ArrayLike, high: ArrayLike
    ) -> "Field":
        shape = tuple(map(int, shape))
        _require_room(math.prod(shape))
        low, high = (np.broadcast_to(np.asarray(x, float), shape).ravel() for x in (low, high))
        if kind != "category":
            low = np.where(low > -_NO_BOUND, low, -np.inf)
            high = np.where(high < _NO_BOUND, high, np.inf)
        return cls(plain(path), shape, kind, tuple(low.tolist()), tuple(high.tolist()))

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Field":
        if saved["kind"] not in get_args(Kind):
            raise ValueError("a field's kind")
        low, high = (np.reshape(saved[bound], saved["shape"]) for bound in ("low", "high"))
        labels, flags = (tuple(map(str, saved.get(key, ()))) for key in ("labels", "flags"))
        if len(labels) not in (0, low.size):
            raise ValueError("a field's labels")
        field = cls.of(saved["path"], saved["shape"], saved["kind"], low, high)
        return replace(field, labels=labels, flags=flags)

    @property
    def name(self) -> str:
        return ".".join(map(str, self.path)) or "observation"


def _require_room(numbers: int) -> None:
    if numbers > MAX_COLUMNS:
        raise InputError(
            f"An observation may hold {MAX_COLUMNS:,} numbers, and this one has {numbers:,} or "
            "more. Reduce it with an observation wrapper."
        )


def fields_of(space: Space) -> Iterator[Field]:
    """The numeric fields of a space. Text beside them is left to the user's own functions."""
    for path, leaf in _leaves(space):
        if not (path and _is_text(leaf)):
            yield from _field_of(leaf, path)


def require_size(space: Space) -> None:
    """Refuse a space whose fields are too large together."""
    _require_room(sum(math.prod(leaf.shape or ()) for _, leaf in _leaves(space)))


def text_fields(space: Space) -> list[str]:
    return [".".join(map(str, path)) for path, leaf in _leaves(space) if _is_text(leaf)]


def _is_text(space: Space) -> bool:
    return np.dtype(space.dtype).kind == "U"


def _leaves(space: Space, path: Path = ()) -> Iterator[tuple[Path, Space]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        inner = space.spaces
        for key, part in inner.items() if isinstance(inner, dict) else enumerate(inner):
            yield from _leaves(part, (*path, key))
    else:
        yield path, space


def _field_of(space: Space, path: Path) -> Iterator[Field]:
    if isinstance(space, spaces.Discrete):
        yield Field.of(path, (), "category", space.start, int(space.start) + int(space.n) - 1)
    elif isinstance(space, spaces.MultiDiscrete):
        yield Field.of(path, space.shape, "category", space.start, space.start + space.nvec - 1)
    elif isinstance(space, spaces.MultiBinary):
        yield Field.of(path, space.shape, "category", 0, 1)
    elif isinstance(space, spaces.Box):
        kind: Kind = "real" if np.issubdtype(space.low.dtype, np.floating) else "whole"
        if space.low.size:
            yield Field.of(path, space.shape, kind, space.low, space.high)
    else:
        raise InputError(
            f"Observations of type {type(space).__name__} are not supported. Use a wrapper that "
            "gives Discrete, MultiDiscrete, MultiBinary or Box, or a Tuple or Dict of them."
        )


class Columns:
    """Fields side by side, with each column's kind and bounds."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self.fields: list[Field] = []
        self.spans: list[Array] = []
        self.low, self.high = np.zeros(0), np.zeros(0)
        self.kinds = np.zeros(0, str)
        self._extend(list(fields))

    def __len__(self) -> int:
        return len(self.low)

    def add(self, field: Field) -> Array:
        """Append a field and return its columns."""
        self._extend([field])
        return self.spans[-1]

    def _extend(self, fields: list[Field]) -> None:
        sizes = np.array([len(field.low) for field in fields], int)
        self.fields += fields
        self.spans += map(np.add, len(self) + np.cumsum(sizes) - sizes, map(np.arange, sizes))
        self.low = np.concatenate([self.low, *(field.low for field in fields)])
        self.high = np.concatenate([self.high, *(field.high for field in fields)])
        self.kinds = np.append(self.kinds, np.repeat([field.kind for field in fields], sizes))

    def action_mask(self, actions: int) -> Array:
        """The columns of a Dict's mask of allowed actions, if it has one."""
        for field, span in zip(self.fields, self.spans, strict=True):
            if field.path == (MASK_KEY,) and len(span) == actions:
                return span
        return np.arange(0)

    def view(self, names: Sequence[str]) -> Array:
        """The columns of the named fields."""
        spans = {field.name: span for field, span in zip(self.fields, self.spans, strict=True)}
        for name in names:
            if name not in spans:
                raise unknown("observation field", name, spans)
        return np.concatenate([spans[name] for name in names])

    def name(self, column: int) -> str:
        field, place = self.locate(column)
        if field.labels:
            return field.labels[place]
        return f"{field.name}[{place}]" if len(field.low) > 1 else field.name

    def is_flag(self, column: int) -> bool:
        """Whether it is a truth value, or a category that is 0 or 1."""
        binary = (self.kinds[column], self.low[column], self.high[column]) == ("category", 0, 1)
        return binary or self.name(column) in self.locate(column)[0].flags

    def locate(self, column: int) -> tuple[Field, int]:
        """Its field, and its place there."""
        index = int(np.searchsorted([span[-1] for span in self.spans], column))
        return self.fields[index], column - self.spans[index][0]
