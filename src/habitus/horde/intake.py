"""Checks a caller's arguments and writes them into a `GvfTransition`, before any weight changes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError, unknown
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.horde.bounds import (
    BOUNDS,
    NUMBER,
    SIGNAL,
    Interval,
    any_outside,
    numbers,
    require_bounds,
    require_shape,
)
from habitus.horde.question import Question
from habitus.horde.transition import GvfTransition

TERMS = ("rho", "pi", "gamma", "stop", "rate", "divergence")
"""The per-question keywords of an update, in the order of `GvfTransition.terms`."""

FLAGS = ("terminated", "truncated")

_NUMERIC = {name: number for number, name in enumerate([*TERMS, "outcomes", "dt"])}
_DT = _NUMERIC["dt"]
_INDEX = np.dtype(np.int64)


@kernel
def copy_table(source: Array, destination: Array) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            destination[row, column] = source[row, column]


class Gate(Part):
    """The checks that run on every step, compiled. Python explains a refusal afterwards."""

    def __init__(self, transition: GvfTransition, features: Interval) -> None:
        self.transition, self.low, self.high = transition, features.low, features.high
        self.standing = transition.terms[: len(TERMS)].copy()
        self.bounds = np.array([BOUNDS[name] for name in _NUMERIC], float)

    @kernel
    def reset(self) -> None:
        seen = self.transition
        seen.terminated = seen.truncated = False
        copy_table(self.standing, seen.terms)

    @kernel
    def take(self, keyword: int, values: Array) -> bool:
        """Write the values of the keyword with this number, unless they are refused."""
        seen, bounds = self.transition, self.bounds[keyword]
        if any_outside(values, bounds[0], bounds[1], bounds[2] != 0):
            return False
        if keyword < len(TERMS):
            row = seen.terms[keyword]
            for question in range(len(row)):
                row[question] = values[question if len(values) > 1 else 0]
        elif keyword == _DT:
            seen.dt = values[0]
        else:
            outcomes = seen.outcomes.flat
            for place in range(len(values)):
                outcomes[place] = values[place]
        return True

    @kernel
    def refuses(self, x: Array) -> bool:
        return any_outside(x, self.low, self.high, False)

    @kernel
    def admit(self, x: Array, signals: Array, x_next: Array) -> int:
        """Observe the step and return how many rows it touches, or −1 if it is refused."""
        low, high, missing = SIGNAL
        if self.refuses(x) or self.refuses(x_next) or any_outside(signals, low, high, missing):
            return -1
        self.transition.observe(x, signals, x_next)
        return self.transition.count


class Intake:
    def __init__(self, transition: GvfTransition, questions: Sequence[Question], rule: str) -> None:
        self.transition, self.sparse = transition, transition.sparse
        self.features, self.signals = len(transition.rows), len(transition.signals)
        self.questions, self.needs_pi = len(questions), rule == "tree-backup"
        self.shapes: dict[str, list[tuple[int, ...]]] = {
            **{name: [(), (self.questions,)] for name in TERMS},
            "outcomes": [
                (self.signals,),
                (self.questions, self.signals),
                *[()] * (self.signals == 1),
            ],
            "dt": [()],
        }
        self.accepted: set[tuple[str, ...]] = set()
        timed = [question.rate is not None for question in questions]
        self.any_timed, self.all_timed = any(timed), all(timed)
        self.needs_gamma = any(each.gamma is None and each.rate is None for each in questions)
        self.feature_bounds = Interval(*(0.0, self.features - 1.0) if self.sparse else SIGNAL[:2])
        self.gate = Gate(transition, self.feature_bounds)
        # Whether an update with no keywords can skip `describe`.
        self.plain = not (self.any_timed or self.needs_gamma)

    def numbers(self, name: str, value: ArrayLike) -> Array:
        return numbers(name, value)

    def require_bounds(self, name: str, values: Array, bounds: Interval | None = None) -> None:
        require_bounds(name, values, bounds)

    @cached_property
    def _admit(self) -> Callable[[Array, Array, Array], int]:
        x = np.zeros(1, _INDEX if self.sparse else NUMBER)
        return self.gate.bind("admit", x, np.zeros(1), x)

    @cached_property
    def _reset(self) -> Callable[[], None]:
        return self.gate.bind("reset")

    @cached_property
    def _take(self) -> Callable[[int, Array], bool]:
        return self.gate.bind("take", 0, np.zeros(1))

    def checked_features(self, name: str, x: ArrayLike) -> Array:
        x = self.features_of(name, x)
        if self.gate.refuses(x):
            require_bounds(name, x, self.feature_bounds)
        return x

    def features_of(self, name: str, x: ArrayLike, axes: int = 1) -> Array:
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
        self, name: str, shape: tuple[int, ...], dtype: np.dtype, axes: int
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

    def observe(self, x: ArrayLike, signals: ArrayLike, x_next: ArrayLike) -> int:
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
        self.plain = False
        self._reset()
        names: tuple[str, ...] = ()
        for name, value in given.items():
            if name in _NUMERIC:
                if value is not None:
                    self.take(name, value)
                    names += (name,)
            elif name not in FLAGS:
                names += (name,)
            elif value is not False and value is not None:
                if np.ndim(value) or value not in (0, 1):
                    raise InputError(f"{name} must be True or False, not {value!r}.")
                setattr(self.transition, name, value)
        if names not in self.accepted:
            self.require_complete(names)
            self.accepted.add(names)
        self.plain = not given

    def take(self, name: str, value: ArrayLike) -> None:
        values = numbers(name, value)
        if (() if isinstance(value, float) else values.shape) not in self.shapes[name]:
            require_shape(name, np.shape(value), *self.shapes[name])
        if name == "outcomes":
            self.hold_outcomes(values.size // self.signals)
        if not self._take(_NUMERIC[name], values.ravel()):
            require_bounds(name, values)

    def hold_outcomes(self, rows: int) -> None:
        if rows != len(self.transition.outcomes):
            self.transition.outcomes = np.zeros((rows, self.signals), np.float32)

    def require_complete(self, names: Collection[str]) -> None:
        """Refuse keywords that would be ignored, and the absence of those that are needed."""
        for name in names:
            if name not in _NUMERIC and name not in FLAGS:
                raise unknown("keyword", name, [*_NUMERIC, *FLAGS])
        if "rate" in names and not self.all_timed:
            raise InputError("rate can be given only when every question was built with a rate.")
        if ("dt" in names) != (self.any_timed or "divergence" in names):
            raise InputError("Give dt exactly when a question has a rate, or with divergence.")
        if self.needs_gamma and "gamma" not in names:
            raise InputError("Give gamma: a question has no gamma or rate of its own.")
        if ("stop" in names) != ("outcomes" in names):
            raise InputError("Give stop and outcomes together.")
        if self.needs_pi and "rho" in names and "pi" not in names:
            raise InputError("tree-backup needs pi, the target policy's probability, beside rho.")
