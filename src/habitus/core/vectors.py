"""A run of float32 numbers as one value, which the CPU keeps in registers (SIMD).

Numba vectorises only an innermost loop, and spends most of a short one on set-up, remainders and
checks for overlap. Vectors do arithmetic like numbers, and fix the order of every sum. A product
and the sum that it goes into are rounded once, together, on a CPU that can do so.

Each function here says in NumPy what it does. `core/instructions.py` says the same to LLVM.
"""

from typing import Any, TypeAlias

import numpy as np

from habitus.core import instructions
from habitus.core.instructions import compiled_as
from habitus.core.part import Array

Vector: TypeAlias = Any
"""An array in Python. In a kernel its width is a constant, and it cannot be indexed."""

LANES = 16
"""The float32 numbers in a cache line."""


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def aligned_rows(rows: int, length: int) -> Array:
    """Zero rows that each start a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * length + LANES, np.float32)
    first = -spare.ctypes.data // spare.itemsize % LANES
    return spare[first : first + rows * length].reshape(rows, length)


@compiled_as(instructions.zeros)
def zeros(width: int) -> Vector:
    return np.zeros(width, np.float32)


@compiled_as(instructions.load)
def load(values: Array, start: int, width: int, count: int | None = None) -> Vector:
    """The numbers from `start` in the flattened `values`. Any after the first `count` are 0."""
    vector = values.reshape(-1)[start : start + width][:count]
    return np.pad(vector, (0, width - len(vector)))


@compiled_as(instructions.store)
def store(values: Array, start: int, vector: Vector, count: int | None = None) -> None:
    values.reshape(-1)[start : start + len(vector)][:count] = vector[:count]


@compiled_as(instructions.prefetch)
def prefetch(values: Array, start: int) -> None:
    """Ask the memory for the cache line around `start`, which may lie outside the array."""


@compiled_as(instructions.total)
def total(vector: Vector) -> np.float32:
    return vector.sum()


@compiled_as(instructions.totals)
def totals(a: Vector, b: Vector, c: Vector, d: Vector) -> Vector:
    """The sum of each of four vectors of `LANES` numbers, for little more than the cost of one."""
    return np.sum([a, b, c, d], axis=1)


@compiled_as(instructions.rounded)
def rounded(product: Vector) -> Vector:
    """Round a product before it is added to, as arithmetic on single numbers does."""
    return product


@compiled_as(instructions.root)
def root(vector: Vector) -> Vector:
    """The square root of each number's size."""
    return np.sqrt(abs(vector))


@compiled_as(instructions.gated)
def gated(vector: Vector, gate: Vector) -> Vector:
    """`vector`, with 0 wherever `gate` is 0 or less."""
    return np.where(gate <= 0, 0, vector)


@compiled_as(instructions.append_nonzero)
def append_nonzero(vector: Vector, first: int, places: Array, values: Array, count: int) -> int:
    """Append each non-zero one of 8 numbers to `values`, and `first` plus its lane to `places`.

    Returns the new count. Both lists need room for all 8, and the rest of that room is spoiled.
    """
    lanes = np.flatnonzero(vector)
    end = count + len(lanes)
    places[count:end], values[count:end] = first + lanes, vector[lanes]
    return end


@compiled_as(instructions.lowest_bit)
def lowest_bit(bits: np.int64) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return int(bits & -bits).bit_length() - 1
