"""The kernels that touch weights. A thread serves one signal of one question.

A thread that waits for each weight before it asks for the next leaves the memory idle, so the
loops over rows first ask for several, into registers, and then use them.
"""

import math
from functools import cache
from typing import Any

from numba import cuda
from numpy import float32, int32, int64

from habitus.core.part import Array
from habitus.horde import rules
from habitus.horde.cuda.arguments import FOLDS, GAIN, PARTIALS, Books, Features, Weights
from habitus.horde.rules import Clock, Plan

BLOCK = 128
"""Threads in a block."""

AHEAD = 8
"""Rows that a thread asks for at once."""

_FADE = Clock._fields.index("fade")


@cache
def sweep_kernel(corrected: bool) -> Any:
    """The step's middle kernel. Without helpers it needs fewer registers, so more threads run."""

    def sweep(
        weights: Weights,
        books: Books,
        features: Features,
        observed: tuple[Array, Array],
        out: Array,
        diverged: Array,
    ) -> None:
        question, signal = _place(books.tallies.shape[1])
        error, known = float32(0), False
        if signal < out.shape[1]:
            plan, gain = _plan_at(books.plans, question), books.plans[question, GAIN]
            signals, outcomes = observed
            outcome = outcomes[min(question, len(outcomes) - 1), signal]
            target = rules.cumulant(plan, signals[signal], outcome)
            base, credit = weights.base[question, :, signal], weights.credit[question, signal]
            push = float32(0)
            if corrected:
                helpers, fades = weights.helper_base[question, :, signal], books.fades[question]
                helper_credit = weights.helper_credit[question, signal]
                u_h = weights.helper_overlap[question, signal]
                push, helper_push, u_h = rules.corrections(
                    plan, target, _read_helpers(helpers, fades, features), helper_credit, u_h
                )
                _move_helpers(helpers, fades, features, plan, (gain, helper_credit, helper_push))
            now, then = _read_and_move(base, features, gain, credit, push)
            error, credit, prediction = rules.td_step(plan, target, now, then, credit, push)
            out[question, signal], known = prediction, target == target
            if not math.isfinite(float32(error * error + prediction * prediction)):
                diverged[0] = question
            folds = books.plans[question, FOLDS]
            weights.credit[question, signal] = float32(0) if folds else credit
            if folds:
                _fold(base, credit, books, question, False)
            if corrected:
                helper_credit, u_h = rules.helper_step(plan, error, helper_credit, u_h, helper_push)
                weights.helper_overlap[question, signal] = u_h
                weights.helper_credit[question, signal] = float32(0) if folds else helper_credit
                if folds:
                    _fold(helpers, helper_credit, books, question, True)
        _tally(books.tallies[question, signal // BLOCK], error * error, known)

    return cuda.jit(sweep)


@cuda.jit(device=True)
def _place(blocks_per_question: int) -> tuple[int, int]:
    question, block = divmod(cuda.blockIdx.x, blocks_per_question)
    return question, block * BLOCK + cuda.threadIdx.x


@cuda.jit(device=True)
def _plan_at(plans: Array, question: int) -> Plan:
    p = plans[question]
    return Plan(
        p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7],
        p[8], p[9], p[10], p[11], p[12], p[13], p[14],
    )  # fmt: skip


@cuda.jit(device=True)
def _ask(column: Array, rows: Array, start: int, count: int, held: Array) -> None:
    for ahead in range(AHEAD):
        if start + ahead < count:
            held[ahead] = column[rows[start + ahead]]


@cuda.jit(device=True)
def _read_and_move(
    base: Array, features: Features, gain: float32, credit: float32, push: float32
) -> tuple[float32, float32]:
    rows, values, count = features
    held, sum_now, sum_then = cuda.local.array(AHEAD, float32), float32(0), float32(0)
    for start in range(0, count, AHEAD):
        _ask(base, rows, start, count, held)
        for ahead in range(AHEAD):
            if start + ahead < count:
                now, then = values[0, start + ahead], values[1, start + ahead]
                sum_now += now * held[ahead]
                sum_then += then * held[ahead]
                moved = rules.moved(held[ahead], gain * now, credit, then, push)
                if moved != held[ahead]:
                    base[rows[start + ahead]] = moved
    return sum_now, sum_then


@cuda.jit(device=True)
def _read_helpers(helpers: Array, fades: Array, features: Features) -> float32:
    rows, values, count = features
    held, total = cuda.local.array(AHEAD, float32), float32(0)
    for start in range(0, count, AHEAD):
        _ask(helpers, rows, start, count, held)
        for ahead in range(AHEAD):
            if start + ahead < count:
                total += values[0, start + ahead] * fades[rows[start + ahead]] * held[ahead]
    return total


@cuda.jit(device=True)
def _move_helpers(
    helpers: Array, fades: Array, features: Features, plan: Plan, amounts: tuple[float32, ...]
) -> None:
    (rows, values, count), (gain, credit, push) = features, amounts
    held = cuda.local.array(AHEAD, float32)
    for start in range(0, count, AHEAD):
        _ask(helpers, rows, start, count, held)
        for ahead in range(AHEAD):
            if start + ahead < count and values[0, start + ahead]:
                row, now = rows[start + ahead], values[0, start + ahead]
                faded = plan.decay * fades[row] * held[ahead]
                helpers[row] = rules.moved(faded, plan.decay * gain * now, credit, now, push)


@cuda.jit(device=True)
def _fold(column: Array, credit: float32, books: Books, question: int, fades: bool) -> None:
    rows, count = books.live[question], books.live_count[question]
    held = cuda.local.array(AHEAD, float32)
    for start in range(0, count, AHEAD):
        _ask(column, rows, start, count, held)
        for ahead in range(AHEAD):
            if start + ahead < count:
                row, value = rows[start + ahead], held[ahead]
                if fades:
                    value *= float32(books.clocks[question, _FADE] / books.stamps[question, row])
                column[row] = rules.folded(value, books.trace[question, row], credit)


@cuda.jit(device=True)
def _tally(tallies: Array, square: float32, known: bool) -> None:
    lane, squares = cuda.threadIdx.x, cuda.shared.array(BLOCK, float32)
    squares[lane] = square
    count = cuda.syncthreads_count(int32(known))
    if lane < PARTIALS:
        total = float32(0)
        for share in range(BLOCK // PARTIALS):
            total += squares[share * PARTIALS + lane]
        tallies[lane], tallies[PARTIALS] = total, count


@cuda.jit
def predict(
    weights: Weights,
    trace: Array,
    x: Array,
    sparse: bool,
    asked: Array,
    out: Array,
    diverged: Array,
) -> None:
    answer, signal = _place((out.shape[1] + BLOCK - 1) // BLOCK)
    if signal < out.shape[1]:
        question, total, overlap = asked[answer], float32(0), 0.0
        for place in range(len(x)):
            row, value = (int64(x[place]), float32(1)) if sparse else (place, float32(x[place]))
            total += value * weights.base[question, row, signal]
            overlap += value * trace[question, row]
        out[answer, signal] = rules.folded(
            total, float32(overlap), weights.credit[question, signal]
        )
        if not math.isfinite(out[answer, signal]):
            diverged[0] = question


@cuda.jit
def fill(base: Array, weights: Array) -> None:
    """Give every question the same `weights`, in which an axis of length 1 is repeated."""
    question, signal = _place((base.shape[2] + BLOCK - 1) // BLOCK)
    if signal < base.shape[2]:
        rows, columns = weights.shape
        for row in range(base.shape[1]):
            base[question, row, signal] = weights[min(row, rows - 1), min(signal, columns - 1)]
