"""The CPU's loops over one question's trace.

With sparse features, `live` lists the rows that have a trace. With dense ones it lists every row
in order, and all count as live or none does, which lets these loops vectorise.
"""

from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.vectors import load, store, total, zeros
from habitus.horde.rules import raised, rescaled
from habitus.horde.sweeps import NARROW
from habitus.horde.transition import GvfTransition


@kernel
def raise_sparse(
    trace: Array, live: Array, count: int, seen: GvfTransition, gain: float32
) -> tuple[float, float, int]:
    """Add gain·x. Returns the old trace's dot products with x and x′, and the live count."""
    rows, now, then = seen.rows, seen.now, seen.then
    trace_now = trace_then = 0.0
    for place in range(seen.count):
        row = rows[place]
        before = trace[row]
        trace_now += before * now[place]
        trace_then += before * then[place]
        if gain and now[place]:
            trace[row] = raised(before, gain * now[place])
            if not before:
                live[count] = row
                count += 1
    return trace_now, trace_then, count


@kernel
def raise_dense(
    trace: Array, count: int, seen: GvfTransition, gain: float32
) -> tuple[float, float, int]:
    trace_now = trace_then = zeros(NARROW)
    now, then = seen.now, seen.then
    for start in range(0, len(trace), NARROW):
        length = min(NARROW, len(trace) - start)
        before, x = load(trace, start, NARROW, length), load(now, start, NARROW, length)
        trace_now = trace_now + before * x
        trace_then = trace_then + before * load(then, start, NARROW, length)
        store(trace, start, before + gain * x, length)
    return float(total(trace_now)), float(total(trace_then)), len(trace) if gain else count


@kernel
def rescale_sparse(trace: Array, live: Array, scale: float, negligible: float) -> int:
    """Drop the rows whose trace becomes negligible, and return how many are left."""
    kept = 0
    for row in live:
        trace[row] = rescaled(trace[row], scale, negligible)
        live[kept] = row
        kept += trace[row] != 0
    return kept


@kernel
def rescale_dense(trace: Array, scale: float, negligible: float) -> int:
    any_left = False
    for row in range(len(trace)):
        trace[row] = after = rescaled(trace[row], scale, negligible)
        any_left |= bool(after)
    return len(trace) if any_left else 0


@kernel(reorder=True)
def dot(trace: Array, x: Array) -> float32:
    product = float32(0)
    for row in range(len(trace)):
        product += trace[row] * x[row]
    return product
