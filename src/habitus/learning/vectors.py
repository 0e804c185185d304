"""Two operations on short float32 vectors whose length is a multiple of `LANES`.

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

LANES = 16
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
        first_lane = builder.insert_element(_VECTOR(None), args[1], _INT(0))
        scale = _shuffle(builder, first_lane, [0] * LANES)
        with cgutils.for_range(builder, count) as loop:
            x, y = (builder.load(builder.gep(row, [loop.index]), align=4) for row in (a, b))
            builder.store(
                _multiply_add(builder, scale, y, x), builder.gep(a, [loop.index]), align=4
            )

    return types.none(_ROW, types.float32, _ROW), generate
