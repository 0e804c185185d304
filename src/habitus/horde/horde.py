"""`Horde`: the validated interface to many general value functions."""

import copy
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import DivergenceError, InputError, missing_extra, unknown, whole_number
from habitus.core.interrupts import deferred_interrupt
from habitus.core.locks import locked, new_lock
from habitus.core.part import Array
from habitus.core.snapshot import require_constants
from habitus.horde import state
from habitus.horde.batch import Batch
from habitus.horde.bounds import numbers, require_bounds, require_shape
from habitus.horde.cpu import Cpu
from habitus.horde.learner import GvfLearner
from habitus.horde.question import Question
from habitus.horde.rules import RULES

if TYPE_CHECKING:  # Saving alone needs safetensors.
    from habitus.core.files import FilePath, Saved


class Horde:
    """Learns to answer every question about every signal, online and off-policy.

    Args:
        features: The length of the feature vector.
        signals: How many signals each question is asked of.
        questions: See `Question`.
        sparse: Whether x holds the indices of active binary features, or else every value.
        rule: "td", "tdc", "tdrc", "etd" or "tree-backup".
        step_size: α, for all questions or for each. By default 0.1 over the largest x·x so far,
            and less on a step that would overshoot.
        initial_weights: A number, or an array by feature, by feature and signal, or by all three.
        threads: The most that a large step uses. Results do not depend on it.
        device: "cpu" or "cuda".
    """

    def __init__(
        self,
        features: int,
        signals: int,
        questions: Iterable[Question],
        *,
        sparse: bool = False,
        rule: str = "tdrc",
        step_size: ArrayLike | None = None,
        initial_weights: ArrayLike | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.features = whole_number("features", features, 1)
        self.signals = whole_number("signals", signals, 1)
        if self.features >= 2**31:
            raise InputError(f"A horde has fewer than 2**31 features, not {self.features:,}.")
        self.questions = tuple(questions) if isinstance(questions, Iterable) else ()
        if not self.questions or not all(isinstance(each, Question) for each in self.questions):
            raise InputError("questions must be a list of one or more habitus.Question.")
        if rule not in RULES:
            raise unknown("rule", rule, RULES)
        self.sparse, self.rule, self.device = bool(sparse), rule, device
        self._threads = None if threads is None else whole_number("threads", threads, 1)
        design = self.features, self.signals, self.questions, self.sparse, rule
        self._divergence = partial(_divergence, self.questions, rule)
        self._engine: Any
        if device == "cpu":
            self._engine = Cpu(*design, self._threads)
        elif device == "cuda":
            self._engine = _gpu_class()(*design, self._divergence)
        else:
            raise unknown("device", device, ["cpu", "cuda"])
        self._intake, self._lock = self._engine.intake, new_lock()
        self._every_question = np.arange(len(self.questions))
        self.step_size = step_size
        if initial_weights is not None:
            self._engine.fill(self._checked_weights(initial_weights))

    def update(
        self, x: ArrayLike, signals: ArrayLike, x_next: ArrayLike, **given: ArrayLike | None
    ) -> Array:
        """Learn from one transition and return `predict(x_next)`. A NaN signal is missing.

        Keywords describe this transition alone. `rho` to `divergence` take one number or one a
        question.

        Args:
            x: The features before the step.
            signals: Each signal's value on the step.
            x_next: The features after it.
            rho: The importance ratio π/b of the action taken. By default 1.
            pi: The target policy's probability of that action, which "tree-backup" needs.
            gamma: The discount, in place of the question's own.
            stop: The weight of `outcomes`: δ = signal + stop·outcome + γ w·x′ − w·x.
            rate: The termination rate, in place of the question's own.
            divergence: The rate d at which behaviour leaves the policy; ρ gains exp(−d·dt).
            outcomes: One a signal, or a row of them for each question.
            terminated: Do not bootstrap, then clear the traces.
            truncated: Bootstrap, then clear the traces.
            dt: The length of the step, for questions with a rate.
        """
        engine = self._engine
        with self._lock:  # Not `locked`, whose call would be a tenth of a small step.
            if given or not self._intake.plain:
                self._intake.describe(given)
            predictions = engine.update(x, signals, x_next)
        if engine.diverged >= 0:
            raise self._divergence(engine.diverged)
        return predictions

    @locked
    def learn(
        self,
        x: ArrayLike,
        signals: ArrayLike,
        x_next: ArrayLike,
        *,
        predictions: bool = False,
        **given: ArrayLike,
    ) -> Array | None:
        """As `update` for each row of the arrays in turn, once all have been checked.

        A keyword is one number, or an array whose first axis is time. With `predictions`, returns
        what each update would have, in shape (steps, questions, signals).
        """
        batch = Batch(self._intake, {"x": x, "signals": signals, "x_next": x_next}, given)
        kept = len(self.questions) if predictions else 0
        out = np.empty((batch.steps, kept, self.signals), np.float32)
        with deferred_interrupt() as interrupted:
            for _ in self._engine.learn(batch, out):
                if interrupted or self._engine.diverged >= 0:
                    break
        self._require_converging()
        return out if predictions else None

    @locked
    def predict(self, x: ArrayLike, questions: ArrayLike | None = None) -> Array:
        """The answers at the features `x`, by question and signal: all, or those numbered."""
        chosen = self._every_question if questions is None else self._checked_numbers(questions)
        predictions = self._engine.predict(x, chosen)
        self._require_converging()
        if isinstance(predictions, np.ndarray):
            self._require_finite(predictions, chosen)
        return predictions

    @property
    def step_size(self) -> ArrayLike | None:
        """Assign to it at any time, to anneal α."""
        return self._step_size

    @step_size.setter
    @locked
    def step_size(self, value: ArrayLike | None) -> None:
        if value is not None:
            values = numbers("step_size", value)
            require_shape("step_size", np.shape(value), (), (len(self.questions),))
            require_bounds("step_size", values)
            value = tuple(values.tolist()) if np.ndim(value) else values.item()
        self._intake.transition.set_step_size(value)
        self._step_size = value

    @property
    @locked
    def weights(self) -> Array:
        """A read-only copy of w, in shape (questions, features, signals)."""
        weights = state.weights_of(*map(self._engine.fetch, ("base", "trace", "credit")))
        self._require_converging()
        self._require_finite(weights, self._every_question)
        weights.flags.writeable = False
        return weights

    @property
    def error(self) -> Array:
        """Each question's root-mean-square TD error over about its last 100 steps."""
        return self._root_mean_errors()[0]

    @property
    def progress(self) -> Array:
        """How far each question's `error` is below that of about its last 1,000 steps.

        Positive while it learns, near 0 once only noise is left, negative when the world changes.
        """
        recent, lasting = self._root_mean_errors()
        return lasting - recent

    @locked
    def save(self, path: "FilePath") -> None:
        """Write everything to `path`, traces too, so that a loaded horde continues exactly."""
        from habitus.core.files import write_saved

        write_saved(path, self._saved())

    @classmethod
    def load(cls, path: "FilePath", *, threads: int | None = None, device: str = "cpu") -> Self:
        """Open the horde saved at `path`. `threads` and `device` are as for a new one."""
        from habitus.core.files import read_saved

        return cls.from_saved(read_saved(path), threads, device)

    @classmethod
    def from_saved(cls, saved: "Saved", threads: int | None = None, device: str = "cpu") -> Self:
        """What `load` calls with the file, once it has read it."""
        if saved.kind != "Horde":
            raise InputError(f"The file holds a {saved.kind}, not a Horde.")
        try:
            details = dict(saved.details)
            require_constants(GvfLearner.constants, details.pop("constants"))
            shape = len(details["questions"]), details["features"], details["signals"]
            require_shape("The saved base", saved.arrays["base"].shape, shape)
            questions = [Question(**question) for question in details.pop("questions")]
            horde = cls(questions=questions, threads=threads, device=device, **details)
        except (KeyError, TypeError) as error:
            raise InputError(f"The file does not describe a horde ({error}).") from error
        horde._engine.restore(saved.arrays)
        return horde

    def __repr__(self) -> str:
        return (
            f"<Horde of {len(self.questions):,} questions × {self.signals:,} signals, {self.rule}>"
        )

    @locked
    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_saved, (copy.deepcopy(self._saved()), self._threads, self.device)

    def _saved(self) -> "Saved":
        from habitus.core.files import Saved

        arrays = self._engine.snapshot()
        self._require_converging()  # Do not replace a good file with one that cannot be loaded.
        for array in arrays.values():
            if array.ndim and array.size:
                self._require_finite(array, self._every_question)
        names = "features", "signals", "sparse", "rule", "step_size"
        details = {name: getattr(self, name) for name in names}
        details["questions"] = list(map(asdict, self.questions))
        return Saved("Horde", details | {"constants": GvfLearner.constants}, arrays)

    @locked
    def _root_mean_errors(self) -> Array:
        errors = self._engine.fetch("errors")
        self._require_converging()
        return state.root_mean_errors(errors)

    def _checked_weights(self, value: Any) -> Array:
        large = isinstance(value, np.ndarray) and value.dtype == np.float32  # Spare it a copy.
        weights = value if large else numbers("initial_weights", value)
        shape = len(self.questions), self.features, self.signals
        require_shape("initial_weights", np.shape(value), shape, shape[1:], shape[1:2], ())
        require_bounds("initial_weights", weights)
        return weights[:, None] if weights.ndim == 1 else weights

    def _checked_numbers(self, questions: ArrayLike) -> Array:
        chosen, count = np.ascontiguousarray(questions), len(self.questions)
        if chosen.ndim != 1 or chosen.dtype.kind not in "iu" or not chosen.size:
            raise InputError("questions must be a list of one or more question numbers.")
        if chosen.min() < 0 or chosen.max() >= count:
            raise InputError(f"questions must be from 0 to {count - 1}.")
        return chosen.astype(np.int64)

    def _require_finite(self, values: Array, questions: Array) -> None:
        if not np.isfinite(values).all():
            raise self._divergence(questions[np.argwhere(~np.isfinite(values))[0, 0]])

    def _require_converging(self) -> None:
        if self._engine.diverged >= 0:
            raise self._divergence(self._engine.diverged)


def _gpu_class() -> type:
    if not find_spec("numba_cuda"):
        raise missing_extra("cuda")
    from habitus.horde.cuda.gpu import Gpu

    return Gpu


def _divergence(questions: tuple[Question, ...], rule: str, number: int) -> DivergenceError:
    advice = "" if rule == "tdrc" else ', or rule="tdrc", which is stable off-policy'
    return DivergenceError(
        f"Question {number}, {questions[number]}, diverged. Use a smaller step_size or lam{advice}."
    )
