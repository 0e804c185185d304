"""The first and last kernels of a step, which have no signal axis. A block serves one question."""

from numba import cuda
from numpy import float32, float64, int64

from habitus.core.part import Array
from habitus.horde import rules, state
from habitus.horde.cuda.arguments import (
    FOLDS,
    GAIN,
    PARTIALS,
    RHO,
    Features,
    StepScalars,
    TraceArrays,
)

TEAM = 32
"""Threads in a block."""

# These take arrays, which the CUDA simulator cannot pass to a function compiled for the CPU.
_terms_at, _scalars_at, _store_scalars, _average_errors = (
    cuda.jit(getattr(shared, "py_func", shared), device=True)
    for shared in (state.terms_at, state.scalars_at, state.store_scalars, state.average_errors)
)


@cuda.jit
def raise_traces(arrays: TraceArrays, table: Array, features: Features, step: StepScalars) -> None:
    """Add x to the traces, and leave each question's plan for the sweep."""
    question, lane = cuda.blockIdx.x, cuda.threadIdx.x
    scalars = _scalars_at(arrays.scalars, question)
    terms = rules.over_step(_terms_at(table, question), step.dt, step.terminated, step.norm)
    gain = rules.gain_of(step.rule, scalars, terms, rules.carry_of(step.rule, terms, step.ended))
    sums = cuda.shared.array((2, TEAM), float64)
    sums[0, lane] = sums[1, lane] = 0.0
    for place in range(lane, features.length, TEAM):
        row, now = features.rows[place], features.values[0, place]
        before = arrays.trace[question, row]
        sums[0, lane] += before * now
        sums[1, lane] += before * features.values[1, place]
        if gain and now:
            arrays.trace[question, row] = rules.raised(before, float32(gain) * now)
            if not before:
                arrays.live[question, cuda.atomic.add(arrays.live_count, question, 1)] = row
    cuda.syncthreads()
    trace_now = trace_then = 0.0
    for other in range(min(TEAM, features.length)):
        trace_now += sums[0, other]
        trace_then += sums[1, other]
    overlap = rules.Overlap(trace_now, trace_then, step.now_now, step.now_then, step.then_then)
    plan, after = rules.plan_step(step.rule, scalars, terms, overlap, step.ended)
    if len(arrays.stamps):
        for place in range(lane, features.length, TEAM):
            if features.values[0, place]:
                row = features.rows[place]
                arrays.fades[question, row] = scalars.fade / arrays.stamps[question, row]
                arrays.stamps[question, row] = after.fade
    if lane == 0:
        _store_scalars(arrays.scalars, question, after)
        notes = arrays.plans[question]
        for field in range(len(plan)):
            notes[field] = plan[field]
        notes[GAIN], notes[RHO] = gain, terms.rho
        notes[FOLDS] = rules.must_fold(after) or arrays.live_count[question] == 0


@cuda.jit
def finish_step(arrays: TraceArrays, negligible: float) -> None:
    """Rescale the traces that the sweep folded, and average its errors."""
    question, lane = cuda.blockIdx.x, cuda.threadIdx.x
    scalars = _scalars_at(arrays.scalars, question)
    if arrays.plans[question, FOLDS]:
        _rescale(arrays, question, scalars, negligible)
        scalars = rules.after_fold(scalars, question)
    if abs(scalars.fade) < rules.FADED:
        for row in range(lane, arrays.stamps.shape[1], TEAM):
            arrays.stamps[question, row] = rules.restamped(
                arrays.stamps[question, row], scalars.fade
            )
        scalars = rules.after_restamp(scalars)
    cuda.syncthreads()
    if lane == 0:
        _store_scalars(arrays.scalars, question, scalars)
        squares = known = 0.0
        for block in range(arrays.tallies.shape[1]):
            for partial in range(PARTIALS):
                squares += arrays.tallies[question, block, 0, partial]
                known += arrays.tallies[question, block, 1, partial]
        _average_errors(
            arrays.errors, question, squares, known, float64(arrays.plans[question, RHO])
        )


@cuda.jit(device=True)
def _rescale(
    arrays: TraceArrays, question: int, scalars: rules.TraceScalars, negligible: float
) -> None:
    """Close up the list of live rows in place, a team's worth at a time."""
    lane, count = cuda.threadIdx.x, arrays.live_count[question]
    kept = cuda.shared.array(1, int64)
    kept[0] = 0
    for start in range(0, count, TEAM):
        row = arrays.live[question, min(start + lane, count - 1)]
        cuda.syncthreads()
        if start + lane < count:
            trace = rules.rescaled(arrays.trace[question, row], scalars.scale, negligible)
            arrays.trace[question, row] = trace
            if len(arrays.stamps):
                arrays.stamps[question, row] = scalars.fade
            if trace:
                arrays.live[question, cuda.atomic.add(kept, 0, 1)] = row
    cuda.syncthreads()
    if lane == 0:
        arrays.live_count[question] = kept[0]
