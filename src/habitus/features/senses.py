"""The gate between an environment's Python objects and compiled code, which checks no bounds."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.features.columns import Columns, Field
from habitus.features.states import UNSEEN, States

Function = Callable[[Any], Any]

FINE, EMPTY_MASK = -1, -2
_LARGEST = 1e30  # Beyond this, squares and float32 features overflow.
_MARKERS = (-999.0, -9999.0, -99999.0)


class Senses(Part):
    """What the agent perceives now: the `reading` and the `mask` of allowed actions.

    Masked actions are never tried, so their values mean nothing. For discrete observations the
    masks are remembered, which keeps `predict` right when its caller has none to give.
    """

    saved = growing = ("known_masks",)

    def __init__(self, columns: Columns, observed: int, given: int, mask: Array) -> None:
        """The first `observed` columns are the observation's; up to `given`, its functions'."""
        self.reading, self.mask = np.zeros(len(columns)), mask
        low, high = columns.low[:given], columns.high[:given]
        self.whole = columns.kinds[:given] != "real"
        slack = np.where(self.whole, 0, 1e-5 * (1 + np.nan_to_num(high - low, posinf=0)))
        self.low, self.high = np.maximum(low - slack, -_LARGEST), np.minimum(high + slack, _LARGEST)
        self.open_below, self.previous = np.flatnonzero(np.isinf(low)), np.zeros(given)
        self.discrete, self.masked = bool(self.whole[:observed].all()), False
        self.states = States(np.arange(observed))
        self.known_masks = np.ones((1, len(mask)), np.bool_)

    def rows_used(self, name: str) -> int:
        return self.states.count

    def reserve(self, steps: int) -> None:
        self.known_masks = grown(self.known_masks, self.states.count + steps)

    @kernel
    def fault(self, learning: bool, ended: bool) -> int:
        """The first column that cannot be used, `EMPTY_MASK` for an empty mask, or `FINE`."""
        reading = self.reading
        for column in range(len(self.low)):
            value = reading[column]
            if not self.low[column] <= value <= self.high[column]:
                return column
            if self.whole[column] and value != math.floor(value):
                return column
        for suspect in self.open_below:
            if reading[suspect] in _MARKERS and self.previous[suspect] > reading[suspect] / 10:
                return int(suspect)
            self.previous[suspect] = reading[suspect]
        return self._settle_mask(learning, ended)

    @kernel
    def _settle_mask(self, learning: bool, ended: bool) -> int:
        mask, allowed = self.mask, 0
        recall = not self.masked and not learning and self.states.count > 1
        row = self.states.row(self.reading, False) if recall else UNSEEN
        for action in range(len(mask)):
            if not self.masked:
                mask[action] = row == UNSEEN or self.known_masks[row, action]
            allowed += mask[action]
        if not allowed and self.masked and not ended:
            return EMPTY_MASK
        if not allowed:
            mask[:] = True
        elif self.masked and learning and self.discrete:
            row = self.states.row(self.reading, True)
            for action in range(len(mask)):
                self.known_masks[row, action] |= mask[action]
        return FINE


def function_field(name: str, function: Function, observation: Any) -> Field:
    """The field that a user's function adds to the reading, judged from one observation."""
    result = function(observation)
    try:
        numbers = np.asarray(result)
    except ValueError:
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "biuf" or not numbers.size:
        raise InputError(f"{name} must return a number or a flat list of numbers, not {result!r}.")
    if not np.isfinite(numbers).all():
        raise InputError(f"{name} returned {result!r}. Make it return finite numbers.")
    kind = "real" if numbers.dtype.kind == "f" else "whole"
    return Field.of((name,), numbers.shape, kind, -np.inf, np.inf)  # type: ignore[arg-type]


class Reader:
    """Copies observations into `Senses`, so an environment may reuse its own buffers."""

    def __init__(
        self, senses: Senses, columns: Columns, observed: int, functions: Mapping[str, Function]
    ) -> None:
        self.senses, self.columns = senses, columns
        self.targets = []
        for index, field in enumerate(columns.fields[: observed + len(functions)]):
            span = columns.spans[index]
            target = senses.reading[span[0] : span[-1] + 1].reshape(field.shape)
            function = functions[field.name] if index >= observed else None
            self.targets.append((field, function, target))
            if function is not None:
                senses.whole[span] = False  # A function may answer 0 now and 0.5 later.
        self.masked = False
        self.fault = senses.bind("fault", True, True)

    def read(self, observation: Any, mask: Any, learning: bool, ended: bool = False) -> None:
        for field, function, target in self.targets:
            value = observation if function is None else function(observation)
            try:
                if function is None:
                    for key in field.path:
                        value = value[key]
                if type(value) is not int or field.shape:
                    value = np.asarray(value)
                    if value.shape != field.shape:
                        raise ValueError(f"its shape is {value.shape}, not {field.shape}")
                target[...] = value
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(_misshapen(field, function, error)) from None
        if self.masked != (mask is not None):
            self.masked = self.senses.masked = mask is not None
        if mask is not None:
            if len(mask) != len(self.senses.mask):
                raise InputError(
                    f"The action mask needs {len(self.senses.mask)} entries: {mask!r}."
                )
            self.senses.mask[...] = mask
        if (fault := self.fault(learning, ended)) != FINE:
            raise InputError(self._explain(fault))

    def _explain(self, column: int) -> str:
        if column == EMPTY_MASK:
            return "The action mask allows no action. Allow one, or end the episode."
        value, low, high = (
            x[column] for x in (self.senses.reading, self.columns.low, self.columns.high)
        )
        found = f"{self.columns.name(column)} is {value:g}"
        if not abs(value) < _LARGEST:
            return f"{found}. Make it a finite number below {_LARGEST:g}."
        if value in _MARKERS and low == -np.inf:
            return (
                f"{found}, which looks like a marker for a missing value. Replace it in a wrapper "
                "or, if it is real, give the space a lower bound."
            )
        numbers = "whole numbers" if self.senses.whole[column] else "numbers"
        return (
            f"{found}, outside its space of {numbers} from {low:g} to {high:g}. "
            "Correct the observation or the environment's observation_space."
        )


def _misshapen(field: Field, function: Function | None, error: Exception) -> str:
    if function is None:
        return f"{field.name} does not match the observation space ({error}). Correct one of them."
    return f"{field.name} changed length or type ({error}). Return as many numbers every time."
