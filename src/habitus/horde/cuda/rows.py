"""A GPU thread's loops over rows.

A thread serves a few signals of one question: `first`, `first + BLOCK` and so on. If it waited for
each weight before it asked for the next, the memory would idle. So each loop first asks for all
that `held` has room for, a few rows of those signals, and then uses them. Every small array here
has a constant shape, and lives in registers.
"""

from numba import cuda
from numpy import float32, uint32

from habitus.core.part import Array
from habitus.horde import rules
from habitus.horde.cuda.arguments import Features, TraceArrays

BLOCK = 128
"""Threads in a block."""

_NONE = float32(0)
_FADE = rules.TraceScalars._fields.index("fade")


@cuda.jit(device=True)
def _ask(matrix: Array, first: int, rows: Array, start: int, count: int, held: Array) -> None:
    for ahead in range(held.shape[0]):
        if start + ahead < count:
            row = matrix[rows[uint32(start + ahead)]]  # Unsigned, so not an index from the end.
            for own in range(held.shape[1]):
                signal = first + own * BLOCK
                held[ahead, own] = row[signal] if signal < len(row) else float32(0)


@cuda.jit(device=True)
def _put(row: Array, first: int, own: int, value: float32) -> None:
    if first + own * BLOCK < len(row):
        row[first + own * BLOCK] = value


@cuda.jit(device=True)
def read_and_move(
    base: Array, first: int, features: Features, change: tuple, sums: Array, held: Array
) -> None:
    """Add base·x and base·x′ to `sums`, and change those rows on the same trip."""
    (rows, values, count), (gain, credit, push, dither) = features, change
    for start in range(0, count, len(held)):
        _ask(base, first, rows, start, count, held)
        for ahead in range(len(held)):
            place = uint32(start + ahead)
            if place < count:
                row, now, then = base[rows[place]], values[0, place], values[1, place]
                for own in range(held.shape[1]):
                    before = held[ahead, own]
                    sums[0, own] += now * before
                    sums[1, own] += then * before
                    after = rules.moved(before, gain * now, credit[own], then, push[own], dither)
                    if after != before:
                        _put(row, first, own, after)


@cuda.jit(device=True)
def read_helpers(
    helpers: Array, first: int, features: Features, fades: Array, sums: Array, held: Array
) -> None:
    rows, values, count = features
    for start in range(0, count, len(held)):
        _ask(helpers, first, rows, start, count, held)
        for ahead in range(len(held)):
            place = uint32(start + ahead)
            if place < count:
                amount = values[0, place] * fades[rows[place]]
                for own in range(held.shape[1]):
                    sums[own] += amount * held[ahead, own]


@cuda.jit(device=True)
def move_helpers(
    helpers: Array, first: int, features: Features, fades: Array, change: tuple, held: Array
) -> None:
    (rows, values, count), (decay, gain, credit, push) = features, change
    for start in range(0, count, len(held)):
        _ask(helpers, first, rows, start, count, held)
        for ahead in range(len(held)):
            place = uint32(start + ahead)
            if place < count and values[0, place]:
                row, now, keep = helpers[rows[place]], values[0, place], decay * fades[rows[place]]
                for own in range(held.shape[1]):
                    kept, added = keep * held[ahead, own], decay * gain * now
                    after = rules.moved(kept, added, credit[own], now, push[own], _NONE)
                    _put(row, first, own, after)


@cuda.jit(device=True)
def fold(
    matrix: Array,
    first: int,
    arrays: TraceArrays,
    question: int,
    change: tuple,
    fades: bool,
    held: Array,
) -> None:
    """Pay the credit into the live rows, and clear it."""
    credit, dither = change
    rows, count, trace = arrays.live[question], arrays.live_count[question], arrays.trace[question]
    for start in range(0, count, len(held)):
        _ask(matrix, first, rows, start, count, held)
        for ahead in range(len(held)):
            if start + ahead < count:
                number, keep = rows[uint32(start + ahead)], float32(1)
                if fades:
                    keep = float32(
                        arrays.scalars[question, _FADE] / arrays.stamps[question, number]
                    )
                row, amount = matrix[number], trace[number]
                for own in range(held.shape[1]):
                    kept = keep * held[ahead, own]
                    _put(
                        row,
                        first,
                        own,
                        rules.moved(kept, -amount, credit[own], _NONE, _NONE, dither),
                    )
    for own in range(len(credit)):
        credit[own] = 0


@cuda.jit(device=True)
def gather(row: Array, first: int, values: Array) -> None:
    """This thread's share of an array that has one number a signal."""
    for own in range(len(values)):
        signal = first + own * BLOCK
        values[own] = row[signal] if signal < len(row) else float32(0)


@cuda.jit(device=True)
def scatter(values: Array, row: Array, first: int) -> None:
    for own in range(len(values)):
        _put(row, first, own, values[own])
