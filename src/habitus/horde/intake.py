"""Checks a caller's arguments and writes them into a `Transition`, before any weight changes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.horde.question import Question
from habitus.horde.transition import Transition

LARGEST = 1e15
"""The bound on features, signals and ratios, so that their squares fit in float32."""

TERMS = ("rho", "pi", "gamma", "stop", "rate", "divergence")
"""The per-question keywords of an update, in the order of `Transition.terms`."""

_INDEX, _NUMBER = np.dtype(np.int64), np.dtype(np.float64)


class Bounds(NamedTuple):
    low: float
    high: float
    may_be_missing: bool = False


SIGNAL = Bounds(-LARGEST, LARGEST, may_be_missing=True)
BOUNDS = {
    "rho": Bounds(0.0, LARGEST),
    "pi": Bounds(0.0, 1.0),
    "gamma": Bounds(0.0, 1.0),
    "stop": Bounds(0.0, 1.0),
    "rate": Bounds(0.0, np.inf),
    "divergence": Bounds(0.0, np.inf),
    "signals": SIGNAL,
    "outcomes": SIGNAL,
    "dt": Bounds(1 / LARGEST, LARGEST),
    "step_size": Bounds(0.0, LARGEST),
    "initial_weights": Bounds(-LARGEST, LARGEST),
}


@kernel
def is_outside(value: float, low: float, high: float, may_be_missing: bool) -> bool:
    return (value < low) | (value > high) | ((value != value) & (not may_be_missing))


@kernel
def _any_outside(values: Array, low: float, high: float, may_be_missing: bool) -> bool:
    found = False
    for place in range(len(values)):
        found |= is_outside(values[place], low, high, may_be_missing)
    return found


class Gate(Part):
    """The checks that run on every step, compiled. Python explains a refusal afterwards."""

    def __init__(self, transition: Transition, features: Bounds) -> None:
        self.transition, self.low, self.high = transition, features.low, features.high

    @kernel
    def refuses(self, x: Array) -> bool:
        return _any_outside(x, self.low, self.high, False)

    @kernel
    def admit(self, x: Array, signals: Array, x_next: Array) -> int:
        """Observe the step and return how many rows it touches, or −1 if it is refused."""
        low, high, missing = SIGNAL
        if self.refuses(x) or self.refuses(x_next) or _any_outside(signals, low, high, missing):
            return -1
        self.transition.observe(x, signals, x_next)
        return self.transition.count


def numbers(name: str, value: Any) -> Array:
    try:
        return np.ascontiguousarray(value, _NUMBER)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}).") from error


def require_bounds(name: str, values: Array, bounds: Bounds | None = None) -> None:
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


class Intake:
    def __init__(self, transition: Transition, questions: Sequence[Question], rule: str) -> None:
        self.transition, self.sparse = transition, transition.sparse
        self.features, self.signals = len(transition.rows), len(transition.signals)
        self.questions, self.needs_pi = len(questions), rule == "tree-backup"
        self.standing = transition.terms[: len(TERMS)].copy()
        self.no_outcomes = transition.outcomes
        timed = [question.rate is not None for question in questions]
        self.any_timed, self.all_timed = any(timed), all(timed)
        self.needs_gamma = any(each.gamma is None and each.rate is None for each in questions)
        self.feature_bounds = Bounds(*(0.0, self.features - 1.0) if self.sparse else SIGNAL[:2])
        self.gate = Gate(transition, self.feature_bounds)
        # Whether an update with no keywords can skip `describe`.
        self.plain = not (self.any_timed or self.needs_gamma)

    def numbers(self, name: str, value: Any) -> Array:
        return numbers(name, value)

    def require_bounds(self, name: str, values: Array, bounds: Bounds | None = None) -> None:
        require_bounds(name, values, bounds)

    @cached_property
    def _admit(self) -> Any:
        x = np.zeros(1, _INDEX if self.sparse else _NUMBER)
        return self.gate.bind("admit", x, np.zeros(1), x)

    def checked_features(self, name: str, x: Any) -> Array:
        x = self.features_of(name, x)
        if self.gate.refuses(x):
            require_bounds(name, x, self.feature_bounds)
        return x

    def features_of(self, name: str, x: Any, axes: int = 1) -> Array:
        """`x` as contiguous indices or values of the right shape. Its range is not yet checked."""
        if not self.sparse:
            x = numbers(name, x)
            if x.ndim != axes or x.shape[-1] != self.features:
                self.require_feature_form(name, x.shape, x.dtype, axes)
            return x
        try:
            x = np.ascontiguousarray(x)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be an array of indices ({error}).") from error
        if x.dtype is not _INDEX or x.ndim != axes:
            self.require_feature_form(name, x.shape, x.dtype, axes)
            x = x.astype(_INDEX)
        return x

    def require_feature_form(
        self, name: str, shape: tuple[int, ...], dtype: Any, axes: int
    ) -> None:
        if len(shape) != axes:
            raise InputError(f"{name} has shape {shape}, but must be {axes}-dimensional.")
        if not self.sparse and shape[-1] != self.features:
            raise InputError(
                f"{name} has {shape[-1]} values, but the horde has {self.features} dense features. "
                "To give the indices of active features, build it with sparse=True."
            )
        if self.sparse and dtype.kind not in "iu" and shape[-1]:
            raise InputError(
                f"{name} must hold the integer indices of the active features, not {dtype} values. "
                "To give a vector of values, build the horde with sparse=False."
            )

    def observe(self, x: Any, signals: Any, x_next: Any) -> int:
        """Take one step's features and signals, and return how many rows it touches."""
        x, x_next = self.features_of("x", x), self.features_of("x_next", x_next)
        signals = numbers("signals", signals)
        if signals.shape != (self.signals,):
            require_shape("signals", signals.shape, (self.signals,))
        rows = self._admit(x, signals, x_next)
        if rows < 0:
            require_bounds("x", x, self.feature_bounds)
            require_bounds("x_next", x_next, self.feature_bounds)
            require_bounds("signals", signals)
        return rows

    def describe(self, given: Mapping[str, Any]) -> None:
        """Take the keywords of one update. The others return to their standing values."""
        self.require_complete(given)
        seen, self.plain = self.transition, False
        seen.terms[: len(TERMS)] = self.standing
        if seen.outcomes is not self.no_outcomes:
            seen.outcomes = self.no_outcomes
        seen.terminated = self._flag("terminated", given.get("terminated", False))
        seen.truncated = self._flag("truncated", given.get("truncated", False))
        for name, value in given.items():
            if name in BOUNDS:
                self.take(name, value)
        self.plain = not given

    def take(self, name: str, value: Any) -> None:
        values = numbers(name, value)
        self.require_form(name, values.shape if np.ndim(value) else ())
        if _any_outside(values.reshape(-1), *BOUNDS[name]):
            require_bounds(name, values)
        if name == "outcomes":
            self.transition.outcomes = values.astype(np.float32).reshape(-1, self.signals)
        elif name == "dt":
            self.transition.dt = values[0]
        else:
            getattr(self.transition, name)[:] = values

    def require_form(self, name: str, shape: tuple[int, ...]) -> None:
        if name == "outcomes":
            require_shape(name, shape or (1,), (self.signals,), (self.questions, self.signals))
        else:
            require_shape(name, shape, (), () if name == "dt" else (self.questions,))

    def require_complete(self, given: Mapping[str, Any]) -> None:
        """Refuse keywords that would be ignored, and the absence of those that are needed."""
        if "rate" in given and not self.all_timed:
            raise InputError("rate can be given only when every question was built with a rate.")
        if ("dt" in given) != (self.any_timed or "divergence" in given):
            raise InputError("Give dt exactly when a question has a rate, or with divergence.")
        if self.needs_gamma and "gamma" not in given:
            raise InputError("Give gamma: a question has no gamma or rate of its own.")
        if ("stop" in given) != ("outcomes" in given):
            raise InputError("Give stop and outcomes together.")
        if self.needs_pi and "rho" in given and "pi" not in given:
            raise InputError("tree-backup needs pi, the target policy's probability, beside rho.")

    @staticmethod
    def _flag(name: str, value: Any) -> bool:
        if value is False or (np.ndim(value) == 0 and value in (0, 1)):
            return bool(value)
        raise InputError(f"{name} must be True or False, not {value!r}.")
