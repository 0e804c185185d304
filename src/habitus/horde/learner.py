"""The horde's state and its step on the CPU, as a part that other compiled parts can hold."""

import math
from collections.abc import Sequence

import numpy as np
from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.horde import rules, state, sweeps
from habitus.horde.question import Question
from habitus.horde.rules import Clock, Overlap, Plan
from habitus.horde.transition import Transition

# A lane is one thread's scratch space: a row of each of these, one number a signal.
_TARGET, _NOW, _THEN, _PUSH, _HELPER_PUSH, _ERROR, _PREDICTION = range(7)


class Learner(Part):
    """Checks nothing: `Horde` is the validated interface.

    In compiled code, write this step's ρ, γ and so on into `transition`, then call `update` or
    `learn`. `diverged` turns from −1 to the number of a question whose values overflow.
    """

    saved = state.SAVED
    base: Array
    trace: Array
    credit: Array
    helper_base: Array
    helper_credit: Array
    helper_overlap: Array
    stamps: Array
    clocks: Array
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
    ) -> None:
        self.rule = rules.RULES.index(rule)
        self.corrected = self.rule in (rules.TDC, rules.TDRC)
        self.negligible = rules.NEGLIGIBLE if sparse else rules.TINY
        self.transition = Transition(features, signals, questions, sparse)
        self.transition.set_step_size(step_size)
        self.diverged = -1
        for name, (shape, dtype) in state.layout(features, signals, len(questions), rule).items():
            setattr(self, name, np.full(shape, state.start_of(name, len(questions)), dtype))
        # The padding keeps rows far enough apart for the vectorised loops' overlap checks.
        self.scratch = np.zeros((lanes, _PREDICTION + 1, signals + 80), float32)

    def weights(self) -> Array:
        """A copy of w, indexed by question, feature and signal."""
        return state.weights_of(self.base, self.trace, self.credit)

    def restored(self) -> None:
        self.diverged = -1
        self.live[:], self.live_count[:] = state.live_rows(self.trace)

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
        base, trace, sparse = self.base[question], self.trace[question], self.transition.sparse
        sweeps.clear(out)
        overlap = 0.0
        for place in range(len(x)):
            row, value = (int(x[place]), float32(1)) if sparse else (place, float32(x[place]))
            if value:
                sweeps.add_to(out, value, base[row])
                overlap += value * trace[row]
        if overlap:
            sweeps.add_to(out, float32(overlap), self.credit[question])

    @kernel
    def step(self, out: Array) -> int:
        """Learn from `transition` as it stands, and return `diverged`. `out` may have no rows."""
        self.step_lane(0, 1, out)
        return self.diverged

    @kernel
    def step_lane(self, lane: int, lanes: int, out: Array) -> None:
        """Step one thread's share of the questions."""
        seen, scratch, signals = self.transition, self.scratch[lane], self.base.shape[2]
        ended = seen.terminated or seen.truncated
        questions = len(self.base)
        for question in range(questions * lane // lanes, questions * (lane + 1) // lanes):
            given = state.terms_at(seen.terms, question)
            clock = state.clock_at(self.clocks, question)
            terms = rules.over_step(given, seen.dt, seen.terminated, seen.norm)
            gain = rules.gain_of(self.rule, clock, terms, rules.carry_of(self.rule, terms, ended))
            had_credit = self.live_count[question] > 0
            overlap = self._raise_trace(question, float32(gain))
            plan, after = rules.plan_step(self.rule, clock, terms, overlap, ended)
            if gain or self.corrected or len(out):
                targets = scratch[_TARGET]
                outcomes = seen.outcomes[question if len(seen.outcomes) > 1 else 0]
                observed = seen.signals
                for signal in range(signals):
                    targets[signal] = rules.cumulant(plan, observed[signal], outcomes[signal])
                if self.corrected:
                    self._correct(question, plan, float32(gain), clock.fade, after.fade, scratch)
                self._read_rows(question, plan, float32(gain if had_credit else 0), scratch)
                predictions = out[question] if len(out) else scratch[_PREDICTION]
                self._credit_errors(question, plan, scratch, predictions)
                self._record(question, terms.rho, scratch, predictions)
            live = self.live_count[question]
            if rules.must_fold(after) or not live:
                if live or gain:
                    self._fold(question, after)
                after = rules.after_fold(after, question)
            if abs(after.fade) < rules.FADED:
                stamps = self.stamps[question]
                for row in range(len(stamps)):
                    stamps[row] = rules.restamped(stamps[row], after.fade)
                after = rules.after_restamp(after)
            state.store_clock(self.clocks, question, after)

    @kernel
    def _raise_trace(self, question: int, gain: float32) -> Overlap:
        seen, trace, live = self.transition, self.trace[question], self.live[question]
        rows, now, then, count = seen.rows, seen.now, seen.then, self.live_count[question]
        trace_now = trace_then = 0.0
        for place in range(seen.count):
            row = rows[place]
            before = trace[row]
            trace_now += before * now[place]
            trace_then += before * then[place]
            if gain and now[place]:
                trace[row] = rules.raised(before, gain * now[place])
                if not before:
                    live[count] = row
                    count += 1
        self.live_count[question] = count
        return Overlap(trace_now, trace_then, seen.now_now, seen.now_then, seen.then_then)

    @kernel
    def _correct(
        self,
        question: int,
        plan: Plan,
        gain: float32,
        fade: float,
        next_fade: float,
        scratch: Array,
    ) -> None:
        """Find the gradient rules' two pushes, and apply the one on the helpers."""
        seen, base, stamps = self.transition, self.helper_base[question], self.stamps[question]
        rows, now, credit = seen.rows, seen.now, self.helper_credit[question]
        u_h, targets = self.helper_overlap[question], scratch[_TARGET]
        sums, push, helper_push = (
            scratch[_NOW, : len(credit)],
            scratch[_PUSH],
            scratch[_HELPER_PUSH],
        )
        sweeps.clear(sums)
        for place in range(seen.count):
            if now[place]:
                row = rows[place]
                sweeps.add_to(sums, now[place] * float32(fade / stamps[row]), base[row])
        for signal in range(len(credit)):
            push[signal], helper_push[signal], u_h[signal] = rules.corrections(
                plan, targets[signal], sums[signal], credit[signal], u_h[signal]
            )
        for place in range(seen.count - 1, -1, -1):  # The last rows read are still in the cache.
            if now[place]:
                row, added = rows[place], plan.decay * gain * now[place]
                faded, stamps[row] = float32(next_fade / stamps[row]), next_fade
                sweeps.fade_and_move(base[row], faded, added, credit, now[place], helper_push)

    @kernel
    def _read_rows(self, question: int, plan: Plan, gain: float32, scratch: Array) -> None:
        seen, base, credit = self.transition, self.base[question], self.credit[question]
        rows, now, then, push = seen.rows, seen.now, seen.then, scratch[_PUSH]
        sums = scratch[_NOW, : len(credit)], scratch[_THEN, : len(credit)]
        sweeps.clear(sums[0])
        sweeps.clear(sums[1])
        pushed = self.corrected and plan.correction != 0
        for place in range(seen.count):
            row, added = base[rows[place]], gain * now[place]
            if added or (pushed and then[place]):
                sweeps.read_and_move(row, now[place], then[place], sums, added, credit, push)
            else:
                sweeps.read(row, now[place], then[place], sums)

    @kernel
    def _credit_errors(self, question: int, plan: Plan, scratch: Array, out: Array) -> None:
        credit, errors, push = self.credit[question], scratch[_ERROR], scratch[_PUSH]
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

    @kernel
    def _record(self, question: int, rho: float, scratch: Array, predictions: Array) -> None:
        errors = scratch[_ERROR, : self.base.shape[2]]
        squares, known, size = sweeps.tally(scratch[_TARGET], errors, predictions)
        if not math.isfinite(squares + size):
            self.diverged = question
        state.average_errors(self.errors, question, float(squares), float(known), rho)

    @kernel
    def _fold(self, question: int, clock: Clock) -> None:
        """Pay the credit into the live rows, and drop those whose trace is now negligible."""
        base, credit = self.base[question], self.credit[question]
        trace, live, kept = self.trace[question], self.live[question], 0
        for place in range(self.live_count[question]):
            row = live[place]
            sweeps.add_to(base[row], trace[row], credit)
            if self.corrected:
                stamps, helpers = self.stamps[question], self.helper_base[question, row]
                faded, stamps[row] = float32(clock.fade / stamps[row]), clock.fade
                sweeps.fade_and_add_to(helpers, faded, trace[row], self.helper_credit[question])
            trace[row] = rules.rescaled(trace[row], clock.scale, self.negligible)
            live[kept] = row
            kept += trace[row] != 0
        self.live_count[question] = kept
        sweeps.clear(credit)
        if self.corrected:
            sweeps.clear(self.helper_credit[question])
