"""Runs a horde on the CPU: on the calling thread when a step is small, else on several."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numba
import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.snapshot import restore, snapshot
from habitus.horde.batch import Batch, feed, load_step
from habitus.horde.intake import Intake
from habitus.horde.learner import GvfLearner
from habitus.horde.question import Question
from habitus.horde.state import bytes_needed, layout
from habitus.horde.sweeps import clear

THREADED_WORK = 200_000
"""Weights touched in a step, above which threads repay the cost of waking them."""


_pool = threading.Lock()
"""Held while Numba's threads are in use. Some of its threading layers abort if entered twice."""


def _withhold_pool() -> None:
    """A forked child has none of the threads that its parent started."""
    with suppress(ValueError):  # Raised if there are none yet.
        numba.threading_layer()
        _pool.acquire(blocking=False)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_withhold_pool)


def _step_in_threads(learner: GvfLearner, out: Array) -> int:
    """Or on this thread, if they are not to be had. The result is the same."""
    if not _pool.acquire(blocking=False):
        return learner.step(out)
    try:
        return _share_step(learner, out)
    finally:
        _pool.release()


@kernel(parallel=True, allocates=True)
def _share_step(learner: GvfLearner, out: Array) -> int:
    lanes = len(learner.claims)
    clear(learner.claims[:, 0])
    for lane in numba.prange(lanes):
        learner.step_lane(np.int64(lane), lanes, out)  # type: ignore[arg-type]
    return learner.diverged


@kernel
def _predict(learner: GvfLearner, x: Array, questions: Array, out: Array) -> None:
    for place in range(len(questions)):
        learner.predict_one(questions[place], x, out[place])


class Cpu:
    def __init__(
        self,
        features: int,
        signals: int,
        questions: Sequence[Question],
        sparse: bool,
        rule: str,
        threads: int | None,
    ) -> None:
        needed = bytes_needed(layout(features, signals, len(questions), rule), 1)
        lanes = min(threads or numba.config.NUMBA_NUM_THREADS, len(questions))
        try:
            if needed > _memory():
                raise MemoryError
            self.learner = GvfLearner(features, signals, questions, sparse, rule, lanes=lanes)
        except MemoryError:
            raise too_large(needed, "this machine can give") from None
        self.intake = Intake(self.learner.transition, questions, rule)
        self.shape = len(questions), signals
        self.threaded_rows = THREADED_WORK / (len(questions) * signals) if lanes > 1 else np.inf
        self.diverged = -1

    @cached_property
    def _step(self) -> Callable[[Array], int]:
        return self.learner.bind("step", np.empty(self.shape, np.float32))

    def update(self, x: ArrayLike, signals: ArrayLike, x_next: ArrayLike) -> Array:
        rows = self.intake.observe(x, signals, x_next)
        out = np.empty(self.shape, np.float32)
        if rows < self.threaded_rows:
            self.diverged = self._step(out)
        else:
            self.diverged = _step_in_threads(self.learner, out)
        return out

    def learn(self, batch: Batch, out: Array) -> Iterator[None]:
        """Yields wherever it is safe to stop."""
        for steps, chunk in batch.chunks():
            if batch.rows < self.threaded_rows:
                feed(chunk, self.learner, out[steps])
            else:
                for step, predictions in enumerate(out[steps]):
                    load_step(chunk, step, self.learner.transition)
                    _step_in_threads(self.learner, predictions)
            self.diverged = self.learner.diverged
            yield

    def predict(self, x: ArrayLike, questions: Array) -> Array:
        x = self.intake.checked_features("x", x)
        out = np.empty((len(questions), self.shape[1]), np.float32)
        _predict(self.learner, x, questions, out)
        return out

    def fill(self, weights: Array) -> None:
        self.learner.base[...] = weights

    def fetch(self, name: str) -> Array:
        return getattr(self.learner, name)

    def snapshot(self) -> dict[str, Array]:
        return snapshot(self.learner)

    def restore(self, arrays: dict[str, Array]) -> None:
        restore(self.learner, arrays)


def too_large(needed: int, limit: str) -> InputError:
    return InputError(
        f"This horde needs {needed / 1e9:,.1f} GB, which is more than {limit}. Use fewer "
        "questions, signals or features. The rules tdc and tdrc need twice what the others do."
    )


def _memory() -> float:
    """The machine's memory, or its container's. Linux would grant more and kill us later."""
    limits = [np.inf]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits)
