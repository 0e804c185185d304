"""Operations on a few listed rows of a float32 matrix whose width `BLOCK` divides.

They are a sparse network's passes. Each keeps a block of its vector in registers while it walks
the rows, which Numba's own loops cannot be made to do. In all of them, i runs below `count`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.vectors import LANES, ROW, VECTOR, multiply_add, shuffle, splat, vectors

BLOCK = 64
_PARTS = range(BLOCK // LANES)
_INDICES = types.int32[::1]
_SIGNATURE = types.none(ROW, types.float32[:, ::1], _INDICES, ROW, types.int64)


class _Walk:
    """The loops that these operations share: over blocks, and within each over the rows."""

    def __init__(self, context: Any, builder: Any, args: Any) -> None:
        self.builder, self.count = builder, args[4]
        self.vector, self.width = vectors(context, builder, args[0])
        matrix, self.indices, self.levels = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(_SIGNATURE.args[1:4], args[1:4], strict=True)
        )
        self.matrix = builder.bitcast(matrix, VECTOR.as_pointer())

    @contextmanager
    def blocks(self) -> Iterator[list[Any]]:
        """Yields pointers to the vector's block."""
        index = self.width.type
        with cgutils.for_range_slice(self.builder, index(0), self.width, index(len(_PARTS))) as at:
            self.first = at[0]
            yield self._block(self.vector, self.first)

    @contextmanager
    def rows(self) -> Iterator[tuple[list[Any], Any]]:
        """Yields pointers to a row's block, and to its level."""
        with cgutils.for_range(self.builder, self.count) as loop:
            yield self.row(loop.index), self.builder.gep(self.levels, [loop.index])

    def row(self, i: Any) -> list[Any]:
        builder = self.builder
        row = builder.zext(builder.load(builder.gep(self.indices, [i])), self.width.type)
        return self._block(self.matrix, builder.add(builder.mul(row, self.width), self.first))

    def load(self, block: list[Any]) -> list[Any]:
        return [self.builder.load(part, align=4) for part in block]

    def add_scaled(self, block: list[Any], level: Any, parts: list[Any]) -> None:
        scale = splat(self.builder, self.builder.load(level))
        for target, old, part in zip(block, self.load(block), parts, strict=True):
            self.builder.store(multiply_add(self.builder, scale, part, old), target, align=4)

    def _block(self, data: Any, start: Any) -> list[Any]:
        return [self.builder.gep(data, [self.builder.add(start, start.type(i))]) for i in _PARTS]


@intrinsic
def combine(_: Any, vector: Any, matrix: Any, rows: Any, levels: Any, count: Any) -> Any:
    """vector = Σ levels[i] × matrix[rows[i]]"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        walk = _Walk(context, builder, args)
        sums = [cgutils.alloca_once(builder, VECTOR) for _ in _PARTS]
        with walk.blocks() as block:
            for part in sums:
                builder.store(VECTOR(None), part)
            with walk.rows() as (row, level):
                walk.add_scaled(sums, level, walk.load(row))
            for target, part in zip(block, walk.load(sums), strict=True):
                builder.store(part, target, align=4)

    return _SIGNATURE, generate


@intrinsic
def scatter(_: Any, vector: Any, matrix: Any, rows: Any, levels: Any, count: Any) -> Any:
    """matrix[rows[i]] += levels[i] × vector"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        walk = _Walk(context, builder, args)
        with walk.blocks() as block:
            parts = walk.load(block)
            with walk.rows() as (row, level):
                walk.add_scaled(row, level, parts)

    return _SIGNATURE, generate


@intrinsic
def project(_: Any, vector: Any, matrix: Any, rows: Any, levels: Any, count: Any) -> Any:
    """levels[i] = matrix[rows[i]] · vector

    Four rows share one sum across lanes, so both lists need three spare entries.
    """
    four = ir.VectorType(VECTOR.element, 4)

    def add_neighbours(builder: Any, a: Any, b: Any) -> Any:
        even, odd = (shuffle(builder, a, b, range(first, 2 * LANES, 2)) for first in (0, 1))
        return builder.fadd(even, odd)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        walk, index = _Walk(context, builder, args), args[4].type
        with walk.blocks() as block:
            parts, is_first = walk.load(block), cgutils.is_null(builder, walk.first)
            with cgutils.for_range_slice(builder, index(0), walk.count, index(4)) as (i, _):
                sums = [VECTOR(None)] * 4
                for j in range(4):
                    row = walk.load(walk.row(builder.add(i, index(j))))
                    for weights, part in zip(row, parts, strict=True):
                        sums[j] = multiply_add(builder, weights, part, sums[j])
                packed = add_neighbours(
                    builder, *(add_neighbours(builder, *sums[j : j + 2]) for j in (0, 2))
                )
                for _ in range(2):
                    packed = add_neighbours(builder, packed, packed)
                target = builder.bitcast(builder.gep(walk.levels, [i]), four.as_pointer())
                earlier = builder.select(is_first, four(None), builder.load(target, align=4))
                builder.store(
                    builder.fadd(earlier, shuffle(builder, packed, packed, range(4))),
                    target,
                    align=4,
                )

    return _SIGNATURE, generate


@kernel(long_loops=True)
def list_nonzero(vector: Array, first: int, rows: Array, levels: Array, count: int) -> int:
    """Append each non-zero vector[j] to `levels`, and `first` + j to `rows`. Returns the count.

    Each entry is written, then kept or not by the count: a branch would mispredict. So both lists
    need a spare entry.
    """
    end = np.uint64(count)
    for j in range(len(vector)):
        value = vector[j]
        rows[end], levels[end] = first + j, value
        end += np.uint64(value != 0)
    return np.int64(end)  # type: ignore[return-value]
