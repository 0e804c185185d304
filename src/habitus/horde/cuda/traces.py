"""The first and last kernels of a step, which have no signal axis. A block serves one question."""

from numba import cuda
from numpy import float32, float64, int64

from habitus.core.part import Array
from habitus.horde import rules, state
from habitus.horde.cuda.arguments import FOLDS, GAIN, PARTIALS, RHO, Books, Facts, Features

TEAM = 32
"""Threads in a block."""

# These take arrays, which the CUDA simulator cannot pass to a function compiled for the CPU.
_terms_at, _clock_at, _store_clock, _average_errors = (
    cuda.jit(getattr(shared, "py_func", shared), device=True)
    for shared in (state.terms_at, state.clock_at, state.store_clock, state.average_errors)
)


@cuda.jit
def raise_traces(books: Books, table: Array, features: Features, facts: Facts) -> None:
    """Add x to the traces, and leave each question's plan for the sweep."""
    question, lane = cuda.blockIdx.x, cuda.threadIdx.x
    clock = _clock_at(books.clocks, question)
    terms = rules.over_step(_terms_at(table, question), facts.dt, facts.terminated, facts.norm)
    gain = rules.gain_of(facts.rule, clock, terms, rules.carry_of(facts.rule, terms, facts.ended))
    sums = cuda.shared.array((2, TEAM), float64)
    sums[0, lane] = sums[1, lane] = 0.0
    for place in range(lane, features.length, TEAM):
        row, now = features.rows[place], features.values[0, place]
        before = books.trace[question, row]
        sums[0, lane] += before * now
        sums[1, lane] += before * features.values[1, place]
        if gain and now:
            books.trace[question, row] = rules.raised(before, float32(gain) * now)
            if not before:
                books.live[question, cuda.atomic.add(books.live_count, question, 1)] = row
    cuda.syncthreads()
    trace_now = trace_then = 0.0
    for other in range(min(TEAM, features.length)):
        trace_now += sums[0, other]
        trace_then += sums[1, other]
    overlap = rules.Overlap(trace_now, trace_then, facts.now_now, facts.now_then, facts.then_then)
    plan, after = rules.plan_step(facts.rule, clock, terms, overlap, facts.ended)
    if len(books.stamps):
        for place in range(lane, features.length, TEAM):
            if features.values[0, place]:
                row = features.rows[place]
                books.fades[question, row] = clock.fade / books.stamps[question, row]
                books.stamps[question, row] = after.fade
    if lane == 0:
        _store_clock(books.clocks, question, after)
        notes = books.plans[question]
        for field in range(len(plan)):
            notes[field] = plan[field]
        notes[GAIN], notes[RHO] = gain, terms.rho
        notes[FOLDS] = rules.must_fold(after) or books.live_count[question] == 0


@cuda.jit
def close_books(books: Books, negligible: float) -> None:
    """Rescale the traces that the sweep folded, and average its errors."""
    question, lane = cuda.blockIdx.x, cuda.threadIdx.x
    clock = _clock_at(books.clocks, question)
    if books.plans[question, FOLDS]:
        _rescale(books, question, clock, negligible)
        clock = rules.after_fold(clock, question)
    if abs(clock.fade) < rules.FADED:
        for row in range(lane, books.stamps.shape[1], TEAM):
            books.stamps[question, row] = rules.restamped(books.stamps[question, row], clock.fade)
        clock = rules.after_restamp(clock)
    cuda.syncthreads()
    if lane == 0:
        _store_clock(books.clocks, question, clock)
        squares = known = 0.0
        for block in range(books.tallies.shape[1]):
            for partial in range(PARTIALS):
                squares += books.tallies[question, block, 0, partial]
                known += books.tallies[question, block, 1, partial]
        _average_errors(books.errors, question, squares, known, float64(books.plans[question, RHO]))


@cuda.jit(device=True)
def _rescale(books: Books, question: int, clock: rules.Clock, negligible: float) -> None:
    """Close up the list of live rows in place, a team's worth at a time."""
    lane, count = cuda.threadIdx.x, books.live_count[question]
    kept = cuda.shared.array(1, int64)
    kept[0] = 0
    for start in range(0, count, TEAM):
        row = books.live[question, min(start + lane, count - 1)]
        cuda.syncthreads()
        if start + lane < count:
            trace = rules.rescaled(books.trace[question, row], clock.scale, negligible)
            books.trace[question, row] = trace
            if len(books.stamps):
                books.stamps[question, row] = clock.fade
            if trace:
                books.live[question, cuda.atomic.add(kept, 0, 1)] = row
    cuda.syncthreads()
    if lane == 0:
        books.live_count[question] = kept[0]
