"""What each of a horde's arguments may hold, and the errors that say so."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array

LARGEST = 1e15
"""The bound on features, signals and ratios, so that their squares fit in float32."""

NUMBER = np.dtype(np.float64)


class Interval(NamedTuple):
    low: float
    high: float
    may_be_missing: bool = False


SIGNAL = Interval(-LARGEST, LARGEST, may_be_missing=True)
BOUNDS = {
    "rho": Interval(0.0, LARGEST),
    "pi": Interval(0.0, 1.0),
    "gamma": Interval(0.0, 1.0),
    "stop": Interval(0.0, 1.0),
    "rate": Interval(0.0, np.inf),
    "divergence": Interval(0.0, np.inf),
    "signals": SIGNAL,
    "outcomes": SIGNAL,
    "dt": Interval(1 / LARGEST, LARGEST),
    "step_size": Interval(0.0, LARGEST),
    "initial_weights": Interval(-LARGEST, LARGEST),
}


@kernel
def is_outside(value: float, low: float, high: float, may_be_missing: bool) -> bool:
    return (value < low) | (value > high) | ((value != value) & (not may_be_missing))


@kernel
def any_outside(values: Array, low: float, high: float, may_be_missing: bool) -> bool:
    found = False
    for place in range(len(values)):
        found |= is_outside(values[place], low, high, may_be_missing)
    return found


def numbers(name: str, value: ArrayLike) -> Array:
    try:
        return np.ascontiguousarray(value, NUMBER)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}).") from error


def require_bounds(name: str, values: Array, bounds: Interval | None = None) -> None:
    low, high, may_be_missing = bounds or BOUNDS[name]
    smallest, largest = (np.fmin, np.fmax) if may_be_missing else (np.minimum, np.maximum)
    for extreme in (smallest, largest) if values.size else ():
        value = float(extreme.reduce(values, axis=None))
        if not (low <= value <= high or (may_be_missing and value != value)):
            at = np.argwhere(np.isnan(values) if value != value else values == value)[0].tolist()
            raise InputError(
                f"{name}{at if values.size > 1 else ''} is {value:g}, but must be from {low:g} to "
                f"{high:.15g}{', or NaN where it is missing' if may_be_missing else ''}."
            )


def require_shape(name: str, shape: tuple[int, ...], *allowed: tuple[int, ...]) -> None:
    if shape not in allowed:
        choices = " or ".join(map(str, dict.fromkeys(allowed)))
        raise InputError(f"{name} has shape {shape}, but must have shape {choices}.")
