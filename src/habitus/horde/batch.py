"""Many transitions at once: checked together, then fed to a learner inside compiled code."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.horde.bounds import numbers, require_shape
from habitus.horde.intake import FLAGS, TERMS, Intake, copy_table
from habitus.horde.learner import GvfLearner
from habitus.horde.transition import GvfTransition

_CHUNK_WORK = 50_000_000
"""Weights touched between two chances to stop: some tens of milliseconds."""

_ROW_COST = 64
"""What handling a row costs beyond its weights, in weights."""


class Chunk(NamedTuple):
    """Consecutive steps, with every keyword spelled out for each."""

    x: Array
    signals: Array
    x_next: Array
    terms: Array
    outcomes: Array
    dt: Array
    terminated: Array
    truncated: Array


@kernel
def load_step(chunk: Chunk, step: int, seen: GvfTransition) -> None:
    copy_table(chunk.terms[step], seen.terms)
    copy_table(chunk.outcomes[step], seen.outcomes)
    seen.dt = chunk.dt[step]
    seen.terminated, seen.truncated = chunk.terminated[step] != 0, chunk.truncated[step] != 0
    seen.observe(chunk.x[step], chunk.signals[step], chunk.x_next[step])


@kernel
def feed(chunk: Chunk, learner: GvfLearner, out: Array) -> None:
    """`out` has the predictions of each step, or room for no questions."""
    for step in range(len(chunk.x)):
        load_step(chunk, step, learner.transition)
        if learner.step(out[step]) >= 0:
            return


class Batch:
    """The checked arguments of `Horde.learn`. The first axis of each is time."""

    def __init__(
        self, intake: Intake, observed: dict[str, ArrayLike], keywords: dict[str, ArrayLike]
    ) -> None:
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

    def _checked(self, name: str, value: ArrayLike) -> Array:
        values, steps = self.intake.numbers(name, value), self.steps
        questions, signals = self.intake.questions, self.intake.signals
        if name in ("signals", "outcomes"):
            values = values.reshape(len(values), 1) if values.ndim == signals == 1 else values
            each = (steps, questions, signals) if name == "outcomes" else (steps, signals)
            require_shape(name, values.shape, (steps, signals), each)
        elif not isinstance(values, np.ndarray) or np.ndim(value):
            require_shape(
                name, values.shape, (steps,), (steps, questions) if name in TERMS else (steps,)
            )
        else:
            values = np.broadcast_to(values, steps)
        if name not in FLAGS:
            self.intake.require_bounds(name, values)
        elif not set(np.unique(numbers(name, values))) <= {0, 1}:
            raise InputError(f"{name} must hold only True and False.")
        return values

    def chunks(self) -> Iterator[tuple[slice, Chunk]]:
        work = self.intake.questions * (self.rows + 8) * (self.intake.signals + _ROW_COST)
        length = max(1, _CHUNK_WORK // work)
        for start in range(0, self.steps, length):
            steps = slice(start, start + length)
            yield (
                steps,
                self._chunk({name: each[steps].copy() for name, each in self.arrays.items()}),
            )

    def _chunk(self, arrays: dict[str, Array]) -> Chunk:
        intake, steps = self.intake, len(arrays["x"])
        terms = np.repeat(intake.gate.standing[None], steps, axis=0)
        for row, name in enumerate(TERMS):
            if name in arrays:
                terms[:, row] = arrays.pop(name).reshape(steps, -1)
        outcomes = np.zeros((steps, 0, intake.signals))
        if "outcomes" in arrays:
            outcomes = arrays.pop("outcomes").reshape(steps, -1, intake.signals)
            intake.hold_outcomes(outcomes.shape[1])
        intake.plain, never = False, np.zeros(steps)
        standing = {"dt": np.ones(steps), "terminated": never, "truncated": never}
        return Chunk(terms=terms, outcomes=outcomes, **standing | arrays)
