"""Operations on short float32 vectors whose length is a multiple of `LANES`.

Numba's own vectoriser suits long loops: on 100 inputs it spends most of its time in set-up and
remainders. These also fix the order of the sum, so results do not depend on what was inlined.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from habitus.core.part import Array

LANES, BLOCK = 16, 64
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ROW = types.float32[::1]
_INT = ir.IntType(32)


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def aligned_rows(rows: int, length: int) -> Array:
    """Zero rows that each start a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * length + LANES, np.float32)
    first = -spare.ctypes.data // spare.itemsize % LANES
    return spare[first : first + rows * length].reshape(rows, length)


def _vectors(context: Any, builder: Any, row: Any) -> tuple[Any, Any]:
    array = context.make_array(_ROW)(context, builder, row)
    count = builder.udiv(array.nitems, array.nitems.type(LANES))
    return builder.bitcast(array.data, _VECTOR.as_pointer()), count


def _multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT, LANES)(lanes))


def _splat(builder: Any, number: Any) -> Any:
    return _shuffle(builder, builder.insert_element(_VECTOR(None), number, _INT(0)), [0] * LANES)


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """a · b"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        (a, count), (b, _) = (_vectors(context, builder, row) for row in args)
        sums = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range(builder, count) as loop:
            x, y = (builder.load(builder.gep(row, [loop.index]), align=4) for row in (a, b))
            builder.store(_multiply_add(builder, x, y, builder.load(sums)), sums)
        total = builder.load(sums)
        for half in (8, 4, 2, 1):
            total = builder.fadd(total, _shuffle(builder, total, [i ^ half for i in range(LANES)]))
        return builder.extract_element(total, _INT(0))

    return types.float32(_ROW, _ROW), generate


@intrinsic
def add_scaled(_: Any, a: Any, scale: Any, b: Any) -> Any:
    """a += scale × b"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        (a, count), (b, _) = (_vectors(context, builder, row) for row in args[::2])
        scale = _splat(builder, args[1])
        with cgutils.for_range(builder, count) as loop:
            x, y = (builder.load(builder.gep(row, [loop.index]), align=4) for row in (a, b))
            builder.store(
                _multiply_add(builder, scale, y, x), builder.gep(a, [loop.index]), align=4
            )

    return types.none(_ROW, types.float32, _ROW), generate


@intrinsic
def combine(_: Any, out: Any, matrix: Any, rows: Any, levels: Any, count: Any) -> Any:
    """out = Σ levels[i] × matrix[rows[i]] over i < count, for widths that `BLOCK` divides."""
    signature = types.none(_ROW, types.float32[:, ::1], types.int64[::1], _ROW, types.int64)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        out, width = _vectors(context, builder, args[0])
        matrix, rows, levels = (
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(signature.args[1:4], args[1:4], strict=True)
        )
        matrix, parts = builder.bitcast(matrix, _VECTOR.as_pointer()), range(BLOCK // LANES)
        sums = [cgutils.alloca_once(builder, _VECTOR) for _ in parts]  # These stay in registers.
        with cgutils.for_range_slice(builder, width.type(0), width, width.type(len(parts))) as (
            first,
            _,
        ):
            for total in sums:
                builder.store(_VECTOR(None), total)
            with cgutils.for_range(builder, args[4]) as loop:
                row, level = (builder.load(builder.gep(x, [loop.index])) for x in (rows, levels))
                start = builder.gep(matrix, [builder.add(builder.mul(row, width), first)])
                for part, total in enumerate(sums):
                    vector = builder.load(builder.gep(start, [_INT(part)]), align=4)
                    builder.store(
                        _multiply_add(builder, _splat(builder, level), vector, builder.load(total)),
                        total,
                    )
            for part, total in enumerate(sums):
                builder.store(
                    builder.load(total),
                    builder.gep(out, [builder.add(first, first.type(part))]),
                    align=4,
                )

    return signature, generate
