"""The horde's state and its step on the CPU, as a part that other compiled parts can hold."""

import math
import mmap
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.core.vectors import aligned_rows
from habitus.horde import rules, state, sweeps, traces
from habitus.horde.question import Question
from habitus.horde.rules import Overlap, Plan, TraceScalars
from habitus.horde.sweeps import CACHED, Change, SweptRows, clear, sweep
from habitus.horde.threads import claim, no_claims
from habitus.horde.transition import GvfTransition

# A lane is one thread's scratch space: a row of each of these, one number a signal.
_TARGET, _NOW, _THEN, _PUSH, _HELPER_PUSH, _ERROR, _PREDICTION = range(7)

_CACHE_BYTES = 16_000_000


class GvfLearner(Part):
    """Checks nothing: `Horde` is the validated interface.

    In compiled code, write this step's ρ, γ and so on into `transition`, then call `update` or
    `learn`. `diverged` turns from −1 to the number of a question whose values overflow.
    """

    saved = state.SAVED
    constants: ClassVar = {
        "trace_scalars": " ".join(TraceScalars._fields),
        "error_windows": str((state.RECENT, state.LASTING)),
    }
    base: Array
    trace: Array
    credit: Array
    helper_base: Array
    helper_credit: Array
    helper_overlap: Array
    stamps: Array
    scalars: Array
    errors: Array
    live: Array
    live_count: Array

    def __init__(
        self,
        features: int,
        signals: int,
        questions: Sequence[Question],
        sparse: bool = True,
        rule: str = "tdrc",
        step_size: float | Array | None = None,
        lanes: int = 1,
        lazy: bool = False,
    ) -> None:
        """If `lazy`, weights take no memory until they are written."""
        self.rule = rules.RULES.index(rule)
        self.corrected = self.rule in (rules.TDC, rules.TDRC)
        self.negligible = rules.NEGLIGIBLE if sparse else rules.TINY
        self.transition = GvfTransition(features, signals, questions, sparse)
        self.transition.set_step_size(step_size)
        self.diverged = -1
        for name, (shape, dtype) in state.layout(features, signals, len(questions), rule).items():
            setattr(self, name, _filled(shape, state.start_of(name, len(questions)), dtype, lazy))
        large = (
            self.base.nbytes + self.helper_base.nbytes > _CACHE_BYTES and signals >= sweeps.NARROW
        )
        self.onward = features if large else CACHED
        # The padding keeps rows far enough apart for the vectorised loops' overlap checks.
        self.scratch = np.zeros((lanes, _PREDICTION + 1, signals + 80), float32)
        self.tables = np.zeros((lanes, 2, features + 80), float32)
        self.zeros = np.zeros(max(features, signals), float32)
        self.ones = np.ones(features, float32)
        self.live[:], self.claims = np.arange(features), no_claims(lanes)

    def owns(self) -> Sections:
        return {self.transition: ""}

    def weights(self) -> Array:
        """A copy of w, indexed by question, feature and signal."""
        return state.weights_of(self.base, self.trace, self.credit)

    def restored(self) -> None:
        if not self.corrected:  # It has no stamps, which a small fade would have it rewrite.
            require_within("fade", TraceScalars(*self.scalars.T).fade, 1, np.inf)
        self.diverged = -1
        if self.transition.sparse:
            self.live[:], self.live_count[:] = state.live_rows(self.trace)
        else:
            live = self.trace.any(axis=1) | self.credit.any(axis=1)
            self.live_count[:] = live * self.trace.shape[1]

    @kernel
    def update(self, x: Array, signals: Array, x_next: Array, out: Array) -> None:
        """Learn from one transition and put the predictions for `x_next` in the float32 `out`."""
        self.transition.observe(x, signals, x_next)
        self.step(out)

    @kernel
    def learn(self, x: Array, signals: Array, x_next: Array) -> None:
        """As `update` without predictions, so a question with ρ = 0 costs almost nothing."""
        self.transition.observe(x, signals, x_next)
        self.step(self.credit[:0])

    @kernel
    def predict(self, x: Array, out: Array) -> None:
        for question in range(len(self.base)):
            self.predict_one(question, x, out[question])

    @kernel
    def predict_one(self, question: int, x: Array, out: Array) -> None:
        base, trace, overlap = self.base[question], self.trace[question], float32(0)
        if self.transition.sparse:
            clear(out)
            for row in x:
                sweeps.add_to(out, float32(1), base[int(row)])
                overlap += trace[int(row)]
        else:
            values = self.tables[0, 0]
            for row in range(len(x)):
                values[row] = x[row]
            rows = SweptRows(self.live[question], values, self.zeros, self.ones, True, self.onward)
            unchanged = Change(0, float32(0), out, out, float32(0))
            sweep(base, rows, unchanged, out, self.scratch[0, _THEN])
            overlap = traces.dot(trace, values)
        if overlap:
            sweeps.add_to(out, overlap, self.credit[question])

    @kernel
    def step(self, out: Array) -> int:
        """Learn from `transition` as it stands, and return `diverged`. `out` may have no rows."""
        self._step_questions(0, len(self.base), 0, out)
        return self.diverged

    @kernel
    def step_lane(self, lane: int, lanes: int, out: Array) -> None:
        """One thread's part in a step. With several, clear `claims` before they start."""
        questions = len(self.base)
        first, end = (0, questions) if lanes == 1 else claim(self.claims, lane, questions)
        while first < end:
            self._step_questions(first, end, lane, out)
            first, end = (0, 0) if lanes == 1 else claim(self.claims, lane, questions)

    @kernel
    def _step_questions(self, first: int, end: int, lane: int, out: Array) -> None:
        seen = self.transition
        ended = seen.terminated or seen.truncated
        for question in range(first, end):
            given = state.terms_at(seen.terms, question)
            terms = rules.over_step(given, seen.dt, seen.terminated, seen.norm)
            scalars = state.scalars_at(self.scalars, question)
            gain = rules.gain_of(self.rule, scalars, terms, rules.carry_of(self.rule, terms, ended))
            had_credit = self.live_count[question] > 0
            overlap = self._raise_trace(question, float32(gain))
            plan, after = rules.plan_step(self.rule, scalars, terms, overlap, ended)
            if gain or self.corrected or len(out):
                self._find_targets(question, lane, plan)
                if self.corrected:
                    self._correct(question, lane, plan, float32(gain), (scalars.fade, after.fade))
                self._read_rows(question, lane, plan, float32(gain if had_credit else 0))
                predictions = out[question] if len(out) else self.scratch[lane, _PREDICTION]
                self._credit_errors(question, lane, plan, terms.rho, predictions)
            live = self.live_count[question]
            if rules.must_fold(after) or not live:
                if live or gain:
                    self._fold(question, lane, after, plan.dither)
                after = rules.after_fold(after, question)
            if abs(after.fade) < rules.FADED:
                stamps = self.stamps[question]
                for row in range(len(stamps)):
                    stamps[row] = rules.restamped(stamps[row], after.fade)
                after = rules.after_restamp(after)
            state.store_scalars(self.scalars, question, after)

    @kernel
    def _raise_trace(self, question: int, gain: float32) -> Overlap:
        seen, trace, count = self.transition, self.trace[question], self.live_count[question]
        if seen.sparse:
            now, then, count = traces.raise_sparse(trace, self.live[question], count, seen, gain)
        else:
            now, then, count = traces.raise_dense(trace, count, seen, gain)
        self.live_count[question] = count
        return Overlap(now, then, seen.now_now, seen.now_then, seen.then_then)

    @kernel
    def _find_targets(self, question: int, lane: int, plan: Plan) -> None:
        seen, targets = self.transition, self.scratch[lane, _TARGET]
        observed, outcomes = seen.signals, seen.outcomes[min(question, len(seen.outcomes) - 1)]
        for signal in range(len(observed)):
            targets[signal] = rules.cumulant(plan, observed[signal], outcomes[signal])

    @kernel
    def _correct(
        self, question: int, lane: int, plan: Plan, gain: float32, fades: tuple[float, float]
    ) -> None:
        """Find the gradient rules' two pushes, and apply the one on the helpers."""
        seen, base, stamps = self.transition, self.helper_base[question], self.stamps[question]
        scratch, credit = self.scratch[lane], self.helper_credit[question]
        numbers, now = seen.rows[: seen.leading], seen.now
        amounts, keep = self.tables[lane, 0], self.tables[lane, 1]
        sparse = seen.sparse
        for place in range(len(numbers)):
            row = np.uint64(numbers[place] if sparse else place)  # The dense loop vectorises.
            faded, stamps[row] = float32(fades[0] / stamps[row]), fades[1]
            amounts[place], keep[place] = faded * now[place], faded * plan.decay
        sums, push, helper_push = scratch[_NOW], scratch[_PUSH], scratch[_HELPER_PUSH]
        rows = SweptRows(numbers, amounts, now, keep, not seen.sparse, self.onward)
        sweep(base, rows, Change(0, gain, credit, helper_push, float32(0)), sums, scratch[_THEN])
        u_h, targets = self.helper_overlap[question], scratch[_TARGET]
        for signal in range(len(credit)):
            push[signal], helper_push[signal], u_h[signal] = rules.corrections(
                plan, targets[signal], sums[signal], credit[signal], u_h[signal]
            )
        change = Change(len(numbers), plan.decay * gain, credit, helper_push, float32(0))
        sweep(
            base,
            SweptRows(numbers, now, now, keep, not seen.sparse, CACHED),
            change,
            sums,
            scratch[_THEN],
        )

    @kernel
    def _read_rows(self, question: int, lane: int, plan: Plan, gain: float32) -> None:
        """Find base·x and base·x′, and change those rows on the same trip through memory."""
        seen, base, scratch = self.transition, self.base[question], self.scratch[lane]
        rows = SweptRows(
            seen.rows[: seen.count], seen.now, seen.then, self.ones, not seen.sparse, self.onward
        )
        changed = seen.count if self.corrected and plan.correction else seen.leading if gain else 0
        change = Change(changed, gain, self.credit[question], scratch[_PUSH], plan.dither)
        sweep(base, rows, change, scratch[_NOW], scratch[_THEN])

    @kernel
    def _credit_errors(self, question: int, lane: int, plan: Plan, rho: float, out: Array) -> None:
        scratch, credit = self.scratch[lane], self.credit[question]
        errors, push = scratch[_ERROR, : len(credit)], scratch[_PUSH]
        targets, now, then = scratch[_TARGET], scratch[_NOW], scratch[_THEN]
        for signal in range(len(credit)):
            errors[signal], credit[signal], out[signal] = rules.td_step(
                plan, targets[signal], now[signal], then[signal], credit[signal], push[signal]
            )
        if self.corrected:
            credit, u_h = self.helper_credit[question], self.helper_overlap[question]
            push = scratch[_HELPER_PUSH]
            for signal in range(len(credit)):
                credit[signal], u_h[signal] = rules.helper_step(
                    plan, errors[signal], credit[signal], u_h[signal], push[signal]
                )
        squares, known, size = sweeps.tally(targets, errors, out)
        if not math.isfinite(squares + size):
            self.diverged = question
        state.average_errors(self.errors, question, float(squares), float(known), rho)

    @kernel
    def _fold(self, question: int, lane: int, scalars: TraceScalars, dither: float32) -> None:
        """Pay the credit into the live rows, and rescale their trace."""
        trace, live = self.trace[question], self.live[question, : self.live_count[question]]
        sparse, amounts, keep = self.transition.sparse, trace, self.tables[lane, 1]
        if sparse:
            amounts = self.tables[lane, 0]
            for place, row in enumerate(live):
                amounts[place] = trace[row]
        rows = SweptRows(live, amounts, self.zeros, self.ones, not sparse, min(self.onward, 0))
        self._pay(self.base[question], rows, self.credit[question], lane, dither)
        if self.corrected:
            stamps = self.stamps[question]
            for place, row in enumerate(live):
                keep[place], stamps[row] = scalars.fade / stamps[row], scalars.fade
            rows = SweptRows(live, amounts, self.zeros, keep, not sparse, min(self.onward, 0))
            self._pay(self.helper_base[question], rows, self.helper_credit[question], lane, dither)
        self.live_count[question] = (
            traces.rescale_sparse(trace, live, scalars.scale, self.negligible)
            if sparse
            else traces.rescale_dense(trace, scalars.scale, self.negligible)
        )

    @kernel
    def _pay(self, base: Array, rows: SweptRows, credit: Array, lane: int, dither: float32) -> None:
        change = Change(len(rows.numbers), float32(-1), credit, self.zeros, dither)
        sweep(base, rows, change, self.scratch[lane, _NOW], self.scratch[lane, _THEN])
        clear(credit)


def _filled(shape: tuple[int, ...], value: Array | float, dtype: type, lazy: bool) -> Array:
    """Writing every page now spares the first steps the operating system's page faults."""
    if dtype is not float32:
        return np.full(shape, value, dtype)
    if lazy and not np.any(value) and (size := 4 * math.prod(shape)):
        # NumPy would ask for huge pages, and one write would then take 2 MB.
        return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), float32).reshape(shape)
    array = aligned_rows(1, math.prod(shape)).reshape(shape)
    array[...] = value
    return array
