"""Operations on short float32 vectors whose length is a multiple of `LANES`.

Numba's own vectoriser suits long loops: on 100 inputs it spends most of its time in set-up and
remainders. These also fix the order of the sum, so results do not depend on what was inlined.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from habitus.core.part import Array

LANES = 16
VECTOR = ir.VectorType(ir.FloatType(), LANES)
ROW = types.float32[::1]
_INT = ir.IntType(32)


def padded(length: int) -> int:
    return -(-length // LANES) * LANES


def aligned_rows(rows: int, length: int) -> Array:
    """Zero rows that each start a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * length + LANES, np.float32)
    first = -spare.ctypes.data // spare.itemsize % LANES
    return spare[first : first + rows * length].reshape(rows, length)


def vectors(context: Any, builder: Any, row: Any) -> tuple[Any, Any]:
    array = context.make_array(ROW)(context, builder, row)
    count = builder.udiv(array.nitems, array.nitems.type(LANES))
    return builder.bitcast(array.data, VECTOR.as_pointer()), count


def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def shuffle(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    """The listed lanes of `a` and `b` laid end to end."""
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(lanes))(list(lanes)))


def splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(None), number, _INT(0))
    return shuffle(builder, first, first, [0] * LANES)


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    """a · b"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        (a, count), (b, _) = (vectors(context, builder, row) for row in args)
        sums = cgutils.alloca_once_value(builder, VECTOR(None))
        with cgutils.for_range(builder, count) as loop:
            x, y = (builder.load(builder.gep(row, [loop.index]), align=4) for row in (a, b))
            builder.store(multiply_add(builder, x, y, builder.load(sums)), sums)
        total = builder.load(sums)
        for half in (8, 4, 2, 1):
            swapped = shuffle(builder, total, total, [i ^ half for i in range(LANES)])
            total = builder.fadd(total, swapped)
        return builder.extract_element(total, _INT(0))

    return types.float32(ROW, ROW), generate


@intrinsic
def add_scaled(_: Any, a: Any, scale: Any, b: Any) -> Any:
    """a += scale × b"""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        (a, count), (b, _) = (vectors(context, builder, row) for row in args[::2])
        scale = splat(builder, args[1])
        with cgutils.for_range(builder, count) as loop:
            x, y = (builder.load(builder.gep(row, [loop.index]), align=4) for row in (a, b))
            builder.store(multiply_add(builder, scale, y, x), builder.gep(a, [loop.index]), align=4)

    return types.none(ROW, types.float32, ROW), generate
