"""Arithmetic on float32 rows whose length is a multiple of `LANES`, and on a few listed rows of a
matrix whose width is a multiple of `BLOCK`. In the sums, i runs below `count`.
"""

from numpy import float32

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.vectors import LANES, Vector, append_nonzero, load, store, total, totals, zeros

BLOCK = 64
"""The numbers that a sum over rows keeps in registers."""

SPARE = 8
"""The entries that a list needs beyond its last, since so many are listed at once."""


@kernel(forceinline=True)
def dot(a: Array, b: Array) -> float32:
    sums = zeros(LANES)
    for line in range(len(a) // LANES):
        sums = sums + load(a, line * LANES, LANES) * load(b, line * LANES, LANES)
    return total(sums)


@kernel(forceinline=True)
def add_scaled(a: Array, scale: float, b: Array) -> None:
    """a += scale × b"""
    for line in range(len(a) // LANES):
        at = line * LANES
        store(a, at, load(a, at, LANES) + float32(scale) * load(b, at, LANES))


@kernel(forceinline=True)
def list_nonzero(vector: Array, first: int, rows: Array, levels: Array, count: int) -> int:
    """Append each non-zero vector[j] to `levels`, and `first` + j to `rows`. Returns the count."""
    for at in range(0, len(vector), SPARE):
        count = append_nonzero(load(vector, at, SPARE), first + at, rows, levels, count)
    return count


@kernel(forceinline=True)
def combine(matrix: Array, rows: Array, levels: Array, count: int, start: int) -> Vector:
    """Σ levels[i] × matrix[rows[i]], for the block of columns from `start`."""
    sums = zeros(BLOCK)
    for i in range(count):
        sums = sums + levels[i] * load(matrix, rows[i] * matrix.shape[1] + start, BLOCK)
    return sums


@kernel(forceinline=True)
def project(vector: Array, matrix: Array, rows: Array, products: Array, count: int) -> None:
    """products[i] = matrix[rows[i]] · vector, four rows at a time."""
    width = len(vector)
    for four in range((count + 3) // 4):
        i, sums = 4 * four, zeros(4)
        for block in range(width // BLOCK):
            a = b = c = d = zeros(LANES)
            for line in range(BLOCK // LANES):
                at = block * BLOCK + line * LANES
                x = load(vector, at, LANES)
                a = a + x * load(matrix, rows[i] * width + at, LANES)
                b = b + x * load(matrix, rows[i + 1] * width + at, LANES)
                c = c + x * load(matrix, rows[i + 2] * width + at, LANES)
                d = d + x * load(matrix, rows[i + 3] * width + at, LANES)
            sums = sums + totals(a, b, c, d)
        store(products, i, sums)
