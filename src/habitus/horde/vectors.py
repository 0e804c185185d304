"""A run of float32 numbers as one value, which the CPU keeps in registers.

Numba vectorises only an innermost loop, and checks its arrays for overlap each time it starts.
The horde needs the opposite: a few signals held still while the loop runs down the rows. Vectors
add, subtract and multiply like numbers, so the functions of `rules` take them as they are.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from habitus.core.part import Array

_INT = ir.IntType(32)


def load(values: Array, start: int, count: int, width: int) -> Any:
    """`count` numbers from `start` in the flattened `values`, and zeros up to a constant width."""
    return np.pad(values.reshape(-1)[start : start + count], (0, width - count))


def store(values: Array, start: int, count: int, vector: Any) -> None:
    values.reshape(-1)[start : start + count] = vector[:count]


def total(vector: Any) -> np.float32:
    return vector.sum()


def prefetch(values: Array, start: int) -> None:
    """Ask the memory for the 16 numbers around `start`, which may lie outside the array."""


class _Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector{width}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(ir.FloatType(), vector.width))


def _loaded_type(values: Any, start: Any, count: Any, width: Any) -> Any:
    return _Vector(width.literal_value) if isinstance(width, types.IntegerLiteral) else None


type_callable(load)(lambda _: _loaded_type)
type_callable(store)(lambda _: lambda values, start, count, vector: types.none)
type_callable(total)(lambda _: lambda vector: types.float32)
type_callable(prefetch)(lambda _: lambda values, start: types.none)


def _repeated(builder: Any, number: Any, width: int) -> Any:
    empty = ir.VectorType(number.type, width)(ir.Undefined)
    first = builder.insert_element(empty, number, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, width)(None))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(data, [context.cast(builder, args[1], signature.args[1], types.intp)])


def _span(context: Any, builder: Any, signature: Any, args: Any, width: int) -> list[Any]:
    """The address, alignment and mask that LLVM's masked loads and stores take."""
    count = _repeated(
        builder, context.cast(builder, args[2], signature.args[2], types.int32), width
    )
    mask = builder.icmp_signed("<", count.type(list(range(width))), count)
    pointer = ir.VectorType(ir.FloatType(), width).as_pointer()
    return [builder.bitcast(_address(context, builder, signature, args), pointer), _INT(4), mask]


def _call(builder: Any, name: str, returns: Any, args: list[Any]) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@lower_builtin(load, types.Array, types.Integer, types.Integer, types.IntegerLiteral)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    width, kind = signature.return_type.width, context.get_value_type(signature.return_type)
    span = _span(context, builder, signature, args, width)
    return _call(builder, f"llvm.masked.load.v{width}f32.p0", kind, [*span, kind(None)])


@lower_builtin(store, types.Array, types.Integer, types.Integer, _Vector)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    width = signature.args[3].width
    span = _span(context, builder, signature, args, width)
    _call(builder, f"llvm.masked.store.v{width}f32.p0", ir.VoidType(), [args[3], *span])
    return context.get_dummy_value()


@lower_builtin(prefetch, types.Array, types.Integer)
def _prefetch(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    to_read, into_level_2, as_data = _INT(0), _INT(2), _INT(1)
    address = _address(context, builder, signature, args)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, to_read, into_level_2, as_data])
    return context.get_dummy_value()


@lower_builtin(total, _Vector)
def _total(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    (vector,), width = args, signature.args[0].width
    while width := width // 2:
        halves = [ir.VectorType(_INT, width)(list(range(at, at + width))) for at in (0, width)]
        vector = builder.fadd(*(builder.shuffle_vector(vector, vector, half) for half in halves))
    return builder.extract_element(vector, _INT(0))


def _define(operation: Any, instruction: str) -> None:
    """Between two vectors, or a vector and a float32."""

    def result_type(left: Any, right: Any) -> Any:
        kinds = {left, right} - {types.float32}
        return kinds.pop() if len(kinds) == 1 and isinstance(min(kinds), _Vector) else None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = signature.return_type.width
        operands = (
            _repeated(builder, arg, width) if kind == types.float32 else arg
            for kind, arg in zip(signature.args, args, strict=True)
        )
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(operation)(lambda _: result_type)
    for pair in [(_Vector, _Vector), (_Vector, types.float32), (types.float32, _Vector)]:
        lower_builtin(operation, *pair)(lower)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
