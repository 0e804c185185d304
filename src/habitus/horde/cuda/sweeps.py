"""The kernels that touch weights. A block serves a run of one question's signals."""

import math
from functools import cache

from numba import cuda
from numpy import float32, int64, uint32

from habitus.core.part import Array
from habitus.horde import rules
from habitus.horde.cuda import rows
from habitus.horde.cuda.arguments import (
    FOLDS,
    GAIN,
    PARTIALS,
    CudaKernel,
    Features,
    TraceArrays,
    WeightArrays,
)
from habitus.horde.cuda.rows import BLOCK, gather, scatter
from habitus.horde.rules import Plan

IN_FLIGHT, IN_FLIGHT_FOLDING = 8, 24
"""Weights that a thread asks for at once. A fold has registers to spare, and many rows."""

_BUSY = 1024
"""Blocks that it takes to keep a large GPU busy."""


def span_for(questions: int, signals: int, corrected: bool) -> int:
    """Signals a thread. Several share the work of finding a row, if there are threads enough."""
    for span in (4, 2) if corrected else (8, 4, 2):
        if 2 * signals > span * BLOCK and questions * blocks_for(signals, span) >= _BUSY:
            return span
    return 1


def blocks_for(signals: int, span: int = 1) -> int:
    return -(-signals // (span * BLOCK))


@cache
def sweep_kernel(corrected: bool, span: int) -> CudaKernel:
    """The step's middle kernel. Without helpers it needs fewer registers, so more threads run."""
    ahead, ahead_folding = max(1, IN_FLIGHT // span), max(1, IN_FLIGHT_FOLDING // span)

    def sweep(
        weights: WeightArrays,
        arrays: TraceArrays,
        features: Features,
        observed: tuple[Array, Array],
        out: Array,
        diverged: Array,
    ) -> None:
        question, block, first = _place(out.shape[1], span)
        plan, gain = _plan_at(arrays.plans, question), arrays.plans[question, GAIN]
        held, sums = cuda.local.array((ahead, span), float32), cuda.local.array((3, span), float32)
        mine = cuda.local.array((6, span), float32)
        targets, credit, push = mine[0], mine[1], mine[2]
        helper_credit, helper_push, u_h = mine[3], mine[4], mine[5]
        _find_targets(plan, observed, question, first, targets)
        gather(weights.credit[question], first, credit)
        for own in range(span):
            sums[0, own] = sums[1, own] = sums[2, own] = push[own] = 0
        if corrected:
            helpers, fades = weights.helper_base[question], arrays.fades[question]
            gather(weights.helper_credit[question], first, helper_credit)
            gather(weights.helper_overlap[question], first, u_h)
            rows.read_helpers(helpers, first, features, fades, sums[2], held)
            for own in range(span):
                push[own], helper_push[own], u_h[own] = rules.corrections(
                    plan, targets[own], sums[2, own], helper_credit[own], u_h[own]
                )
            change = plan.decay, gain, helper_credit, helper_push
            rows.move_helpers(helpers, first, features, fades, change, held)
        rows.read_and_move(
            weights.base[question], first, features, (gain, credit, push, plan.dither), sums, held
        )
        squares = known = size = float32(0)
        for own in range(span):
            error, credit[own], sums[1, own] = rules.td_step(
                plan, targets[own], sums[0, own], sums[1, own], credit[own], push[own]
            )
            if corrected:
                helper_credit[own], u_h[own] = rules.helper_step(
                    plan, error, helper_credit[own], u_h[own], helper_push[own]
                )
            squares, size = squares + error * error, size + sums[1, own] * sums[1, own]
            known += float32(targets[own] == targets[own])
        scatter(sums[1], out[question], first)
        if not math.isfinite(float32(squares + size)):
            diverged[0] = question
        if arrays.plans[question, FOLDS]:
            more = cuda.local.array((ahead_folding, span), float32)
            rows.fold(
                weights.base[question], first, arrays, question, (credit, plan.dither), False, more
            )
            if corrected:
                rows.fold(
                    helpers, first, arrays, question, (helper_credit, plan.dither), True, more
                )
        scatter(credit, weights.credit[question], first)
        if corrected:
            scatter(helper_credit, weights.helper_credit[question], first)
            scatter(u_h, weights.helper_overlap[question], first)
        _tally(arrays.tallies[question, block], squares, known)

    return cuda.jit(sweep)


@cuda.jit(device=True)
def _place(signals: int, span: int) -> tuple[int, int, int]:
    """This thread's question, its block within that question, and its first signal."""
    question, block = divmod(cuda.blockIdx.x, (signals - 1) // (span * BLOCK) + 1)
    first = block * span * BLOCK + cuda.threadIdx.x
    return int64(uint32(question)), int64(uint32(block)), int64(uint32(first))  # type: ignore[return-value]


@cuda.jit(device=True)
def _plan_at(plans: Array, question: int) -> Plan:
    p = plans[question]
    return Plan(
        p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7],
        p[8], p[9], p[10], p[11], p[12], p[13], p[14], p[15],
    )  # fmt: skip


@cuda.jit(device=True)
def _find_targets(
    plan: Plan, observed: tuple[Array, Array], question: int, first: int, targets: Array
) -> None:
    """Places past the last signal count as missing."""
    signals, outcomes = observed[0], observed[1][min(question, len(observed[1]) - 1)]
    for own in range(len(targets)):
        signal, targets[own] = first + own * BLOCK, math.nan
        if signal < len(signals):
            targets[own] = rules.cumulant(plan, signals[signal], outcomes[signal])


@cuda.jit(device=True)
def _tally(tallies: Array, squares: float32, known: float32) -> None:
    lane, shared = cuda.threadIdx.x, cuda.shared.array((2, BLOCK), float32)
    shared[0, lane], shared[1, lane] = squares, known
    cuda.syncthreads()
    if lane < PARTIALS:
        for share in range(1, BLOCK // PARTIALS):
            squares += shared[0, uint32(share * PARTIALS + lane)]
            known += shared[1, uint32(share * PARTIALS + lane)]
        tallies[0, lane], tallies[1, lane] = squares, known


@cuda.jit
def predict(
    weights: WeightArrays,
    trace: Array,
    x: Array,
    sparse: bool,
    asked: Array,
    out: Array,
    diverged: Array,
) -> None:
    answer, _, signal = _place(out.shape[1], 1)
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
    question, _, signal = _place(base.shape[2], 1)
    if signal < base.shape[2]:
        height, width = weights.shape
        for row in range(base.shape[1]):
            base[question, row, signal] = weights[min(row, height - 1), min(signal, width - 1)]
