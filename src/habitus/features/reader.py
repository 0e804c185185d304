"""The gate between an environment's Python objects and compiled code, which checks no bounds."""

import math
from collections.abc import Callable, Mapping, Sized
from numbers import Integral
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.answers import Answer, numbers_in
from habitus.features.columns import Columns, Field
from habitus.features.integers import EXACT, LargeIntegers
from habitus.features.keys import member
from habitus.features.percept import EMPTY_MASK, FINE, LARGE, MARKERS, ODD_MASK, Percept

Observation: TypeAlias = Any
"""Whatever an environment's space holds: a number, an array, or a tuple or dict of them."""

Function = Callable[[Observation], Answer]


class Reader:
    """Copies observations into `Percept`, so an environment may reuse its own buffers."""

    def __init__(
        self,
        percept: Percept,
        columns: Columns,
        functions: list[Function | None],
        integers: LargeIntegers,
    ) -> None:
        """`functions` has an entry for each field to read: `None` for the observation's own."""
        self.percept, self.columns, self.integers = percept, columns, integers
        self.functions, self.masked = functions, percept.masked
        self.targets = [
            (field, function, percept.reading[span[0] : span[-1] + 1].reshape(field.shape))
            for field, span, function in zip(columns.fields, columns.spans, functions, strict=False)
        ]
        self.fault = percept.bind("fault", True, True)

    def __reduce__(self) -> tuple[object, ...]:
        # A copy needs views of its own reading.
        return type(self), (self.percept, self.columns, self.functions, self.integers)

    def read(
        self, observation: Observation, mask: ArrayLike | None, learning: bool, ended: bool = False
    ) -> None:
        values = []
        for field, function, target in self.targets:
            value: Observation = observation if function is None else function(observation)
            try:
                if function is None:
                    for key in field.path:
                        try:
                            value = value[key]
                        except KeyError:
                            value = member(value, key)
                elif field.labels:
                    value = numbers_in(value, field.labels)
                values.append(value)
                if type(value) is not int or field.shape:
                    value = np.asarray(value)
                    if value.shape != field.shape:
                        raise ValueError(f"its shape is {value.shape}, not {field.shape}")
                target[...] = value
            except (LookupError, TypeError, ValueError, OverflowError) as error:
                raise InputError(_misshapen(field, function, error)) from None
        if self.masked != (mask is not None):
            self.masked = self.percept.masked = mask is not None
        if mask is not None:
            self._offer(mask)
        if (fault := self.fault(learning, ended)) == FINE:
            return
        if fault == LARGE:
            for (_, _, target), value in zip(self.targets, values, strict=True):
                self._keep_exact(target.reshape(-1), value, learning)
            fault = self.percept.settle_mask(learning, ended)
        if fault != FINE:
            raise InputError(self._explain(fault))

    def _offer(self, mask: ArrayLike) -> None:
        offered = self.percept.offered
        try:
            if isinstance(mask, str | Mapping) or len(cast(Sized, mask)) != len(offered):
                raise ValueError
            offered[...] = mask
        except (TypeError, ValueError):
            raise InputError(
                f"An action mask needs one 0 or 1 for each of the {len(offered)} actions, "
                f"and this one is {mask!r}."
            ) from None

    def _keep_exact(self, target: Array, value: ArrayLike, learning: bool) -> None:
        for index in np.flatnonzero(np.abs(target) >= EXACT):
            if isinstance(number := np.asarray(value, object).flat[index], Integral):
                target[index] = self.integers.to_float(int(number), learning)

    def _explain(self, column: int) -> str:
        percept = self.percept
        if column == EMPTY_MASK:
            return "The action mask allows no action. Allow one, or end the episode."
        if column == ODD_MASK:
            within = percept.reading[percept.mask_columns]
            mask = percept.offered if np.isin(within, (0, 1)).all() else within
            return f"An action mask holds 1 for an allowed action and 0 for another, not {mask}."
        value, low, high = (x[column] for x in (percept.reading, percept.low, percept.high))
        found = f"{self.columns.name(column)} is {value:g}"
        if not math.isfinite(value):
            return f"{found}. Make it a finite number."
        if value in MARKERS and column in percept.open_below:
            return (
                f"{found}, which looks like a marker for a missing value. Replace it in a wrapper "
                "or, if it is real, give the space a lower bound."
            )
        reach = f" from {low:g} to {high:g}" if math.isfinite(low) else ""
        return (
            f"{found}, outside its space of whole numbers{reach}. "
            "Correct the observation or the environment's observation_space."
        )


def _misshapen(field: Field, function: Function | None, error: Exception) -> str:
    if function is None:
        return f"{field.name} does not match the observation space ({error}). Correct one of them."
    return f"{field.name} changed length or type ({error}). Return as many numbers every time."
