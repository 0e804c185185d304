"""How threads share out the questions of one step. Who takes which changes no result."""

from collections.abc import Callable

import numpy as np
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from habitus.core.jit import kernel
from habitus.core.part import Array

_PIECES = 32
"""Into which each thread's share is cut."""


def no_claims(lanes: int) -> Array:
    """How many questions of each thread's share are taken, each on a cache line of its own."""
    return np.zeros((lanes, 8), np.int64)


@kernel
def claim(claims: Array, lane: int, questions: int) -> tuple[int, int]:
    """A range of this thread's own questions, which are in its cache, or else of another's."""
    lanes = len(claims)
    piece = max(1, questions // (lanes * _PIECES))
    for turn in range(lanes):
        owner = (lane + turn) % lanes
        first = questions * owner // lanes + _fetch_and_add(claims[owner], piece)
        end = questions * (owner + 1) // lanes
        if first < end:
            return first, min(first + piece, end)
    return 0, 0


@intrinsic
def _fetch_and_add(
    _: object, counter: types.Array, amount: types.Integer
) -> tuple[Signature, Callable[..., Value]]:
    def generate(
        context: BaseContext, builder: IRBuilder, _: Signature, args: list[Value]
    ) -> Value:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, args[1], "monotonic")

    return types.int64(counter, types.int64), generate
