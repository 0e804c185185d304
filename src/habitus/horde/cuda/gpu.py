"""Runs a horde on a GPU. A step is queued and returns at once; reading a result waits for it."""

import warnings
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numba import cuda

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.snapshot import restore
from habitus.horde import rules, state
from habitus.horde.batch import Batch
from habitus.horde.cpu import too_large
from habitus.horde.cuda import device_arrays, sweeps, traces
from habitus.horde.cuda.arguments import (
    PARTIALS,
    PLAN_WIDTH,
    DeviceArray,
    HostOrDevice,
    StepScalars,
    TraceArrays,
    WeightArrays,
)
from habitus.horde.cuda.launcher import Launcher
from habitus.horde.cuda.mirror import Mirror
from habitus.horde.cuda.predictions import Predictions
from habitus.horde.learner import GvfLearner
from habitus.horde.question import Question
from habitus.horde.transition import GvfTransition

# A horde's size sets its grid, so Numba's advice to use a larger one cannot be taken.
warnings.filterwarnings("ignore", "(?s).*Grid size .* under-utilization")


class Gpu:
    def __init__(
        self,
        features: int,
        signals: int,
        questions: Sequence[Question],
        sparse: bool,
        rule: str,
        divergence: Callable[[int], Exception],
    ) -> None:
        self.design, self.divergence = (features, signals, questions, sparse, rule), divergence
        self.shape, self.rule = (len(questions), signals), rules.RULES.index(rule)
        self.corrected = self.rule in (rules.TDC, rules.TDRC)
        self.span = sweeps.span_for(*self.shape, self.corrected)
        self.blocks = sweeps.blocks_for(signals, self.span)
        self._allocate(features, rule)
        self.intake = device_arrays.DeviceIntake(GvfTransition(*self.design[:4]), questions, rule)
        self.mirror = Mirror(self.intake)
        self.flag = cuda.mapped_array(1, np.int64)  # The host sees it change without asking.
        self.flag[0] = -1
        self.negligible = rules.NEGLIGIBLE if sparse else rules.TINY
        self.spare: list[DeviceArray] = []
        self.launchers: list[Launcher] = []

    def _allocate(self, features: int, rule: str) -> None:
        questions, signals = self.shape
        layout = state.layout(features, signals, questions, rule) | {
            "plans": ((questions, PLAN_WIDTH), np.float32),
            "tallies": ((questions, self.blocks, 2, PARTIALS), np.float32),
        }
        layout["fades"] = layout["stamps"][0], np.float32
        needed, free = state.bytes_needed(layout, sets_of_predictions=3), _free_memory()
        if needed > free:
            raise too_large(needed, f"the {free / 1e9:,.1f} GB free on the GPU")
        self.arrays = {}
        for name, (shape, dtype) in layout.items():
            if name in ("base", "helper_base"):
                self.arrays[name] = cuda.device_array(shape, dtype)
                self._fill(self.arrays[name], np.zeros(()))
            else:
                self.arrays[name] = cuda.to_device(
                    np.full(shape, state.start_of(name, questions), dtype)
                )
        self.weights = WeightArrays(*(self.arrays[name] for name in WeightArrays._fields))
        self.traces = TraceArrays(*(self.arrays[name] for name in TraceArrays._fields))

    @property
    def diverged(self) -> int:
        """As far as the GPU has got."""
        return int(self.flag[0])

    def wait(self) -> None:
        cuda.synchronize()
        if self.diverged >= 0:
            raise self.divergence(self.diverged)

    def update(self, x: HostOrDevice, signals: HostOrDevice, x_next: HostOrDevice) -> Predictions:
        mirror, seen = self.mirror, self.intake.transition
        mirror.observe(x, signals, x_next)
        ended = seen.terminated or seen.truncated
        overlaps = seen.now_now, seen.now_then, seen.then_then
        step = StepScalars(self.rule, seen.dt, seen.terminated, ended, seen.norm, *overlaps)
        out = self.spare.pop() if self.spare else cuda.device_array(self.shape, np.float32)
        observed = mirror.signals, mirror.outcomes
        arguments = [
            (self.traces, mirror.terms, mirror.features, step),
            (self.weights, self.traces, mirror.features, observed, out, self.flag),
            (self.traces, self.negligible),
        ]
        self.launchers = self.launchers or self._launchers(arguments)
        for launch, given in zip(self.launchers, arguments, strict=True):
            launch(*given)
        return Predictions(out, self.wait, self.spare)

    def _launchers(self, arguments: Sequence[Sequence[object]]) -> list[Launcher]:
        """The three kernels, fixed to these types so that a launch need not work them out."""
        questions = self.shape[0]
        sweep = sweeps.sweep_kernel(self.corrected, self.span)
        return [
            Launcher(traces.raise_traces, arguments[0], questions, traces.TEAM),
            Launcher(sweep, arguments[1], questions * self.blocks, sweeps.BLOCK),
            Launcher(traces.finish_step, arguments[2], questions, traces.TEAM),
        ]

    def learn(self, batch: Batch, out: Array) -> Iterator[None]:
        for step in range(batch.steps):
            given = {name: values[step] for name, values in batch.arrays.items()}
            observed = [given.pop(name) for name in ("x", "signals", "x_next")]
            self.intake.describe(given)
            predictions = self.update(*observed)
            if out.size:
                out[step] = predictions
            yield
        self.wait()

    def predict(self, x: HostOrDevice, questions: Array) -> Predictions:
        x = self.intake.checked_features("x", x)
        x = x if device_arrays.is_on_device(x) else cuda.to_device(x)
        out = cuda.device_array((len(questions), self.shape[1]), np.float32)
        sweeps.predict[len(questions) * sweeps.blocks_for(self.shape[1]), sweeps.BLOCK](
            self.weights,
            self.traces.trace,
            x,
            self.intake.sparse,
            cuda.to_device(questions),
            out,
            self.flag,
        )
        return Predictions(out, self.wait, [])

    def fill(self, weights: Array) -> None:
        self._fill(self.weights.base, weights)

    def _fill(self, base: DeviceArray, weights: Array) -> None:
        weights = np.ascontiguousarray(np.atleast_2d(weights), np.float32)
        if weights.ndim == 3:
            base.copy_to_device(weights)
        elif base.size:
            blocks = self.shape[0] * sweeps.blocks_for(self.shape[1])
            sweeps.fill[blocks, sweeps.BLOCK](base, cuda.to_device(weights))

    def fetch(self, name: str) -> Array:
        self.wait()
        return self.arrays[name].copy_to_host()

    def snapshot(self) -> dict[str, Array]:
        norm = {"norm": np.array(self.intake.transition.norm)}
        return norm | {name: self.fetch(name) for name in state.SAVED}

    def restore(self, arrays: dict[str, Array]) -> None:
        learner = GvfLearner(*self.design)  # It knows what to refuse.
        restore(learner, arrays)
        self.intake.transition.norm = learner.transition.norm
        for name in state.SAVED:
            self.arrays[name].copy_to_device(arrays[name])
        for name, array in zip(["live", "live_count"], state.live_rows(learner.trace), strict=True):
            self.arrays[name].copy_to_device(array)


def _free_memory() -> float:
    if not cuda.is_available():
        raise InputError(
            'device="cuda" needs an NVIDIA GPU with its driver, and none was found. '
            'Use device="cpu".'
        )
    return cuda.current_context().get_memory_info().free
