"""The CPU's one loop over weights, which reads some rows of one question and may change them."""

from typing import NamedTuple

from numpy import float32, int64, uint64

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.vectors import load, prefetch, store, total, zeros
from habitus.horde.rules import folded, moved

GROUP, GROUP_WEIGHTS = 8, 2048
"""Rows are read side by side in groups of at least this many rows and weights."""

CACHED = -1
"""The `SweptRows.onward` of rows that are probably in the cache, where prefetching is a waste."""

WIDE, NARROW = 64, 16
"""Signals held in registers at once: as many as fit, and then the rest."""

FEW = 6
"""Below this many signals, single numbers are quicker than mostly empty vectors."""


class SweptRows(NamedTuple):
    """Which rows to visit, and for each its weight in the two sums and in the change."""

    numbers: Array
    now: Array
    then: Array
    keep: Array
    in_order: bool
    """Whether `numbers` is 0, 1, 2 and so on."""
    onward: int
    """Each group prefetches the next. The last prefetches the first, this many rows further on."""


class Change(NamedTuple):
    """Each row becomes keep·row − gain·now·credit − then·push, among the first `length`."""

    length: int
    gain: float32
    credit: Array
    push: Array
    dither: float32


@kernel
def sweep(
    matrix: Array, rows: SweptRows, change: Change, sums_now: Array, sums_then: Array
) -> None:
    """Put Σ now·row and Σ then·row, from before the change, in the two sums."""
    signals = matrix.shape[1]
    if signals == 1 and rows.in_order:
        sums_now[0], sums_then[0] = _sweep_down(matrix, rows, change)
    elif signals < FEW:
        _sweep_singly(matrix, rows, change, sums_now, sums_then)
    elif change.dither:
        _sweep_tiles(matrix, rows, change, sums_now, sums_then, change.dither)
    else:  # With None in its type, this copy of the loop is compiled with no dither in it.
        _sweep_tiles(matrix, rows, change, sums_now, sums_then, None)


@kernel
def _sweep_tiles(
    matrix: Array, rows: SweptRows, change: Change, now: Array, then: Array, dither: float32 | None
) -> None:
    count, signals = len(rows.numbers), matrix.shape[1]
    clear(now[:signals])
    clear(then[:signals])
    wide, group = signals - signals % WIDE, max(GROUP, GROUP_WEIGHTS // signals)
    for first in range(0, count, group):
        last = min(first + group, count)
        for start in range(0, wide, WIDE):
            _tile(matrix, rows, change, now, then, (first, last, start, WIDE), WIDE, dither)
        for start in range(wide, signals, NARROW):
            part = first, last, start, min(NARROW, signals - start)
            _tile(matrix, rows, change, now, then, part, NARROW, dither)


@kernel(inline="always")
def _tile(
    matrix: Array,
    rows: SweptRows,
    change: Change,
    sums_now: Array,
    sums_then: Array,
    part: tuple[int, int, int, int],
    width: int,
    dither: float32 | None,
) -> None:
    first, last, start, length = part
    count, signals = len(rows.numbers), matrix.shape[1]
    sum_now, sum_then = load(sums_now, start, width, length), load(sums_then, start, width, length)
    credit = load(change.credit, start, width, length)
    push = load(change.push, start, width, length)
    for signed in range(first, last):
        if rows.onward != CACHED:
            ahead = signed + last - first
            skip, ahead = (0, ahead) if ahead < count else (rows.onward, ahead - count)
            for line in range(width // NARROW):
                row = skip + int64(rows.numbers[uint64(ahead)])
                prefetch(matrix, row * signals + start + line * NARROW)
        place = uint64(signed)  # Spares the check for an index from the end.
        at = int64(rows.numbers[place]) * signals + start
        now, then = rows.now[place], rows.then[place]
        base = load(matrix, at, width, length)
        sum_now, sum_then = sum_now + now * base, sum_then + then * base
        if signed < change.length:
            kept = rows.keep[place] * base
            after = moved(kept, change.gain * now, credit, then, push, dither)
            store(matrix, at, after, length)
    store(sums_now, start, sum_now, length)
    store(sums_then, start, sum_then, length)


@kernel
def _sweep_down(matrix: Array, rows: SweptRows, change: Change) -> tuple[float32, float32]:
    """With one signal and every row, the vectors can run down the rows instead."""
    sum_now = sum_then = zeros(NARROW)
    credit, push, count = change.credit[0], change.push[0], len(rows.numbers)
    for start in range(0, count, NARROW):
        length = min(NARROW, count - start)
        now, then = load(rows.now, start, NARROW, length), load(rows.then, start, NARROW, length)
        base = load(matrix, start, NARROW, length)
        sum_now, sum_then = sum_now + now * base, sum_then + then * base
        if start < change.length:
            kept = load(rows.keep, start, NARROW, length) * base
            after = moved(kept, change.gain * now, credit, then, push, change.dither)
            store(matrix, start, after, length)
    return total(sum_now), total(sum_then)


@kernel
def _sweep_singly(
    matrix: Array, rows: SweptRows, change: Change, sums_now: Array, sums_then: Array
) -> None:
    for signal in range(matrix.shape[1]):
        credit, push = change.credit[signal], change.push[signal]
        sum_now = sum_then = float32(0)
        for place in range(len(rows.numbers)):
            row = rows.numbers[place]
            base, now, then = matrix[row, signal], rows.now[place], rows.then[place]
            sum_now, sum_then = sum_now + now * base, sum_then + then * base
            if place < change.length:
                matrix[row, signal] = moved(
                    rows.keep[place] * base, change.gain * now, credit, then, push, change.dither
                )
        sums_now[signal], sums_then[signal] = sum_now, sum_then


@kernel
def clear(values: Array) -> None:
    for signal in range(len(values)):
        values[signal] = 0


@kernel
def add_to(values: Array, amount: float32, row: Array) -> None:
    for signal in range(len(values)):
        values[signal] = folded(values[signal], amount, row[signal])


@kernel(reorder=True)
def tally(targets: Array, errors: Array, predictions: Array) -> tuple[float32, float32, float32]:
    """The sum of squared errors, how many signals had one, and the sum of squared predictions."""
    squares = known = size = float32(0)
    for signal in range(len(errors)):
        squares += errors[signal] * errors[signal]
        known += float32(targets[signal] == targets[signal])
        size += predictions[signal] * predictions[signal]
    return squares, known, size
