"""Finding a state's row by its fingerprint, as `features/states.py` does."""

import math

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor
from spox import Var
from spox.opset.ai.onnx import v21 as op

from habitus.agents.export.tensors import Reading, filled, look_up
from habitus.core.part import Array
from habitus.features.states import _ODD, States

_LEAST_EXPONENT = -1022
_POWERS = np.ldexp(1.0, np.arange(_LEAST_EXPONENT, 128))  # No reading is beyond 1e30.


def state_row(states: States, reading: Reading) -> Tensor:
    first, second = fingerprint(reading, states.columns)
    return find(states.fingerprints[1 : states.count], first, second)


def fingerprint(reading: Reading, view: Array) -> tuple[Tensor, Tensor]:
    words = scramble(bits(reading.of(view)))

    def absorb(column: Var, goes_on: Var, *carried: Var) -> list[Var]:
        first, second = map(ndx.asarray, carried)
        word = ndx.take(words, ndx.reshape(ndx.asarray(column), (1,)), axis=1)
        first = (first ^ (first >> 32)) * _ODD + word
        second = (second ^ (second >> 29) ^ word) * _ODD
        return [goes_on, first.unwrap_spox(), second.unwrap_spox()]

    start = [filled(words, np.array([n], np.uint64)).unwrap_spox() for n in (1, 2)]
    ends = op.loop(op.const([len(view)]), op.const([True]), start, body=absorb)
    first, second = (ndx.asarray(op.reshape(end, op.const([-1]))) for end in ends)
    return first, second


def scramble(word: Tensor) -> Tensor:
    word = (word ^ (word >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> 27)) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> 31)


def bits(values: Tensor) -> Tensor:
    """Each float64's 64 bits, by exact arithmetic, since this opset has no cast that keeps them."""
    size = ndx.abs(values)
    nearest = ndx.round(ndx.log(ndx.maximum(size, _POWERS[0])) / math.log(2))
    exponent = nearest.astype(ndx.int64) - _LEAST_EXPONENT
    exponent -= ((size < look_up(_POWERS, exponent)) & (exponent > 0)).astype(ndx.int64)
    # The significand's leading 1 carries into the exponent, as the format's bias needs.
    significand = (size / look_up(_POWERS, exponent) * 2.0**52).astype(ndx.uint64)
    sign = (values < 0).astype(ndx.uint64)
    return (sign << 63) + (exponent.astype(ndx.uint64) << 52) + significand


def find(keys: Array, first: Tensor, second: Tensor) -> Tensor:
    """Which line of `keys` is (`first`, `second`), counting from 1. It is 0 if none is.

    Lines are sorted into buckets by their leading bits, and a bucket's are all tried at once.
    """
    shift = 64 - max(len(keys).bit_length() - 1, 1)
    buckets = (keys[:, 0] >> shift).astype(np.int64)
    sizes = np.bincount(buckets, minlength=1 << (64 - shift))
    depth = max(sizes.max(), 1)
    order = np.pad(1 + np.argsort(buckets), (0, depth)).astype(np.int32)
    starts = look_up(
        (np.cumsum(sizes) - sizes).astype(np.int32), (first >> shift).astype(ndx.int64)
    )
    lines = look_up(order, starts[:, None] + np.arange(depth, dtype=np.int32))
    tried = look_up(np.pad(keys, ((1, 0), (0, 0))), lines)
    same = (tried[..., 0] == first[:, None]) & (tried[..., 1] == second[:, None])
    return ndx.max(lines * same.astype(ndx.int32), axis=1).astype(ndx.int64)
