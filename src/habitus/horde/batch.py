"""Many transitions at once: checked together, then fed to a learner inside compiled code."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.horde.intake import FLAGS, TERMS, Intake, copy_table, numbers, require_shape
from habitus.horde.learner import Learner
from habitus.horde.transition import Transition

_CHUNK_WORK = 50_000_000
"""Weights touched between two chances to stop: some tens of milliseconds."""

_ROW_COST = 64
"""What handling a row costs beyond its weights, in weights."""


class Chunk(Part):
    """Consecutive steps, with every keyword spelled out for each."""

    def __init__(self, intake: Intake, arrays: Mapping[str, Array]) -> None:
        self.x, self.signals, self.x_next = (arrays[name] for name in ("x", "signals", "x_next"))
        steps = self.steps = len(self.x)
        self.terms = np.repeat(intake.gate.standing[None], steps, axis=0)
        for row, name in enumerate(TERMS):
            if name in arrays:
                self.terms[:, row] = arrays[name].reshape(steps, -1)
        outcomes = arrays.get("outcomes", np.zeros((steps, intake.signals)))
        self.outcomes = outcomes.astype(np.float32).reshape(steps, -1, intake.signals)
        self.dt = arrays.get("dt", np.ones(steps))
        self.terminated = arrays.get("terminated", np.zeros(steps))
        self.truncated = arrays.get("truncated", np.zeros(steps))
        intake.plain = False
        intake.transition.outcomes = self.outcomes[0].copy()

    @kernel
    def load(self, step: int, seen: Transition) -> None:
        copy_table(self.terms[step], seen.terms)
        copy_table(self.outcomes[step], seen.outcomes)
        seen.dt = self.dt[step]
        seen.terminated, seen.truncated = self.terminated[step] != 0, self.truncated[step] != 0
        seen.observe(self.x[step], self.signals[step], self.x_next[step])

    @kernel
    def feed(self, learner: Learner, out: Array) -> None:
        """`out` has the predictions of each step, or room for no questions."""
        for step in range(self.steps):
            self.load(step, learner.transition)
            if learner.step(out[step]) >= 0:
                return


class Batch:
    """The checked arguments of `Horde.learn`. The first axis of each is time."""

    def __init__(self, intake: Intake, observed: dict[str, Any], keywords: dict[str, Any]) -> None:
        keywords = {name: value for name, value in keywords.items() if value is not None}
        intake.require_complete(keywords)
        given = observed | keywords
        self.intake = intake
        self.arrays = {name: intake.features_of(name, given[name], 2) for name in ("x", "x_next")}
        self.steps, self.rows = self.arrays["x"].shape
        for name, x in self.arrays.items():
            require_shape(name, tuple(x.shape), (self.steps, x.shape[1]))
            intake.require_bounds(name, x, intake.feature_bounds)
        for name, value in given.items():
            if name not in self.arrays:
                self.arrays[name] = self._checked(name, value)

    def _checked(self, name: str, value: Any) -> Array:
        values, steps = self.intake.numbers(name, value), self.steps
        questions, signals = self.intake.questions, self.intake.signals
        if name in ("signals", "outcomes"):
            values = values[:, None] if values.ndim == signals == 1 else values
            each = (steps, questions, signals) if name == "outcomes" else (steps, signals)
            require_shape(name, values.shape, (steps, signals), each)
        elif len(getattr(value, "shape", None) or np.shape(value)):
            require_shape(
                name, values.shape, (steps,), (steps, questions) if name in TERMS else (steps,)
            )
        else:
            values = np.broadcast_to(values, steps)
        if name not in FLAGS:
            self.intake.require_bounds(name, values)
        elif not np.isin(numbers(name, values), (0, 1)).all():
            raise InputError(f"{name} must hold only True and False.")
        return values

    def chunks(self) -> Iterator[tuple[slice, Chunk]]:
        work = self.intake.questions * (self.rows + 8) * (self.intake.signals + _ROW_COST)
        length = max(1, _CHUNK_WORK // work)
        for start in range(0, self.steps, length):
            steps = slice(start, start + length)
            arrays = {name: values[steps].copy() for name, values in self.arrays.items()}
            yield steps, Chunk(self.intake, arrays)
