"""The CPU's inner loops. Each runs along the signals of one question, and vectorises."""

from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.horde.rules import folded, moved


@kernel
def clear(values: Array) -> None:
    for signal in range(len(values)):
        values[signal] = 0


@kernel
def add_to(values: Array, amount: float32, row: Array) -> None:
    for signal in range(len(values)):
        values[signal] = folded(values[signal], amount, row[signal])


@kernel
def fade_and_add_to(values: Array, fade: float32, amount: float32, row: Array) -> None:
    for signal in range(len(values)):
        values[signal] = folded(fade * values[signal], amount, row[signal])


@kernel
def fade_and_move(
    row: Array, fade: float32, added: float32, credit: Array, along: float32, push: Array
) -> None:
    for signal in range(len(row)):
        row[signal] = moved(fade * row[signal], added, credit[signal], along, push[signal])


@kernel
def read(row: Array, now: float32, then: float32, sums: tuple[Array, Array]) -> None:
    """Add a row's share to the values of x and x′."""
    sums_now, sums_then = sums
    for signal in range(len(row)):
        base = row[signal]
        sums_now[signal] += now * base
        sums_then[signal] += then * base


@kernel
def read_and_move(
    row: Array,
    now: float32,
    then: float32,
    sums: tuple[Array, Array],
    added: float32,
    credit: Array,
    push: Array,
) -> None:
    """As `read`, and change the row on the same trip through memory."""
    sums_now, sums_then = sums
    for signal in range(len(row)):
        base = row[signal]
        row[signal] = moved(base, added, credit[signal], then, push[signal])
        sums_now[signal] += now * base
        sums_then[signal] += then * base


@kernel(reorder=True)
def tally(targets: Array, errors: Array, predictions: Array) -> tuple[float32, float32, float32]:
    """The sum of squared errors, how many signals had one, and the sum of squared predictions."""
    squares = known = size = float32(0)
    for signal in range(len(errors)):
        squares += errors[signal] * errors[signal]
        known += float32(targets[signal] == targets[signal])
        size += predictions[signal] * predictions[signal]
    return squares, known, size
