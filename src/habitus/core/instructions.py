"""Teaches Numba the vector type, and the LLVM instructions for each function of `core/vectors.py`.

An instruction is given the builder and its arguments' LLVM values, except that an array arrives as
a pointer to its data, any other integer as 64 bits, and a constant width as itself.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin, models, register_model

from habitus.core.cache import source_digest
from habitus.core.jit import Function

_INT, _BYTE, _FLOAT = ir.IntType(32), ir.IntType(8), ir.FloatType()
_ALIGNMENT = 4

# For each set of 8 lanes, as bits: the lanes in the set, and then zeros.
_MEMBERS = b"".join(
    bytes(lane for lane in range(8) if bits >> lane & 1).ljust(8, b"\0") for bits in range(256)
)


class VectorType(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        # A kernel that is handed vectors compiles their arithmetic in, so its cache must follow it.
        super().__init__(f"Vector{width}_{source_digest(__name__)}")


@register_model(VectorType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: object, vector: VectorType) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


class Instruction(NamedTuple):
    returns: Callable[..., types.Type | None]
    """The result's type, given the arguments' types."""
    emit: Callable[..., Value | None]


def compiled_as(instruction: Instruction) -> Callable[[Function], Function]:
    """Have kernels use `instruction` in place of a call to the decorated function."""

    def lower(
        context: BaseContext, builder: IRBuilder, kinds: Signature, args: list[Value]
    ) -> Value:
        plain = (_plain(context, builder, *pair) for pair in zip(kinds.args, args, strict=True))
        return instruction.emit(builder, *plain) or context.get_dummy_value()

    def register(function: Function) -> Function:
        _declare(function, instruction.returns)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _declare(function: Callable[..., object], returns: Callable[..., types.Type | None]) -> None:
    """As Numba's `type_callable`, but quick to refuse, since every sum in every kernel asks it."""

    class Typing(AbstractTemplate):
        key, prefer_literal = function, True

        def generic(self, args: Sequence[types.Type], _: object) -> Signature | None:
            result = returns(*args)
            return result and result(*args)

    infer_global(function, types.Function(Typing))


def _plain(context: BaseContext, builder: IRBuilder, kind: types.Type, value: Value) -> Value:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.IntegerLiteral):
        return cgutils.intp_t(kind.literal_value)
    return context.cast(builder, value, kind, types.intp) if kind in types.integer_domain else value


def _returning(returns: Callable[..., types.Type | None]) -> Callable[..., Instruction]:
    return lambda emit: Instruction(returns, emit)


def _of_width(width: types.Type) -> VectorType | None:
    return VectorType(width.literal_value) if isinstance(width, types.IntegerLiteral) else None


def _call(builder: IRBuilder, name: str, returns: ir.Type, *args: Value) -> Value:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _each(builder: IRBuilder, name: str, vector: Value) -> Value:
    return _call(builder, f"llvm.{name}.v{vector.type.count}f32", vector.type, vector)


def _shuffle(builder: IRBuilder, a: Value, b: Value, lanes: Iterable[int]) -> Value:
    """The listed lanes of `a` and `b` laid end to end."""
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.VectorType(_INT, len(lanes))(lanes))


def _repeated(builder: IRBuilder, number: Value, width: int) -> Value:
    empty = ir.VectorType(number.type, width)(ir.Undefined)
    first = builder.insert_element(empty, number, _INT(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(_INT, width)(None))


def _address(builder: IRBuilder, data: Value, start: Value, kind: ir.Type) -> Value:
    return builder.bitcast(builder.gep(data, [start]), kind.as_pointer())


def _first_lanes(builder: IRBuilder, count: Value, width: int) -> Value:
    counts = _repeated(builder, builder.trunc(count, _INT), width)
    return builder.icmp_signed("<", counts.type(list(range(width))), counts)


@_returning(_of_width)
def zeros(_: IRBuilder, width: ir.Constant) -> Value:
    return ir.VectorType(_FLOAT, width.constant)(None)


@_returning(lambda values, start, width, count=None: _of_width(width))
def load(
    builder: IRBuilder, data: Value, start: Value, width: ir.Constant, count: Value | None = None
) -> Value:
    kind = ir.VectorType(_FLOAT, width.constant)
    address = _address(builder, data, start, kind)
    if count is None:
        return builder.load(address, align=_ALIGNMENT)
    mask, name = _first_lanes(builder, count, kind.count), f"llvm.masked.load.v{kind.count}f32.p0"
    return _call(builder, name, kind, address, _INT(_ALIGNMENT), mask, kind(None))


@_returning(lambda *_: types.none)
def store(
    builder: IRBuilder, data: Value, start: Value, vector: Value, count: Value | None = None
) -> None:
    address, width = _address(builder, data, start, vector.type), vector.type.count
    if count is None:
        builder.store(vector, address, align=_ALIGNMENT)
    else:
        mask, name = _first_lanes(builder, count, width), f"llvm.masked.store.v{width}f32.p0"
        _call(builder, name, ir.VoidType(), vector, address, _INT(_ALIGNMENT), mask)


@_returning(lambda *_: types.none)
def prefetch(builder: IRBuilder, data: Value, start: Value) -> None:
    to_read, into_level_2, as_data = _INT(0), _INT(2), _INT(1)
    address = _address(builder, data, start, _BYTE)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, into_level_2, as_data)


@_returning(lambda _: types.float32)
def total(builder: IRBuilder, vector: Value) -> Value:
    while half := vector.type.count // 2:
        halves = (_shuffle(builder, vector, vector, range(at, at + half)) for at in (0, half))
        vector = builder.fadd(*halves)
    return builder.extract_element(vector, _INT(0))


@_returning(lambda *_: VectorType(4))
def totals(builder: IRBuilder, a: Value, b: Value, c: Value, d: Value) -> Value:
    def add_neighbours(x: Value, y: Value) -> Value:
        """Within each group of four lanes, since a shuffle between groups is slow."""
        evens = [group + lane for group in range(0, 16, 4) for lane in (0, 2, 16, 18)]
        return builder.fadd(*(_shuffle(builder, x, y, (i + odd for i in evens)) for odd in (0, 1)))

    sums = add_neighbours(add_neighbours(a, b), add_neighbours(c, d))
    groups = [_shuffle(builder, sums, sums, range(at, at + 4)) for at in range(0, 16, 4)]
    return builder.fadd(builder.fadd(*groups[:2]), builder.fadd(*groups[2:]))


@_returning(lambda product: product)
def rounded(builder: IRBuilder, product: Value) -> Value:
    return _each(builder, "arithmetic.fence", product)


@_returning(lambda vector: vector)
def root(builder: IRBuilder, vector: Value) -> Value:
    return _each(builder, "sqrt", _each(builder, "fabs", vector))


@_returning(lambda vector, gate: vector)
def gated(builder: IRBuilder, vector: Value, gate: Value) -> Value:
    nothing = vector.type(None)
    return builder.select(builder.fcmp_ordered("<=", gate, nothing), nothing, vector)


@_returning(lambda *_: types.int64)
def append_nonzero(
    builder: IRBuilder, vector: Value, first: Value, places: Value, values: Value, count: Value
) -> Value:
    """A table says which lanes to keep, because a branch on each would mispredict."""
    bits = builder.bitcast(builder.fcmp_unordered("!=", vector, vector.type(None)), _BYTE)
    bits = builder.zext(bits, count.type)
    table = cgutils.global_constant(builder, "members", cgutils.make_bytearray(_MEMBERS))
    entry = builder.gep(builder.bitcast(table, ir.VectorType(_BYTE, 8).as_pointer()), [bits])
    lanes, kept = builder.zext(builder.load(entry, align=1), ir.VectorType(_INT, 8)), vector
    for place in map(_INT, range(8)):  # LLVM makes one permutation of these.
        value = builder.extract_element(vector, builder.extract_element(lanes, place))
        kept = builder.insert_element(kept, value, place)
    firsts = _repeated(builder, builder.trunc(first, _INT), 8)
    store.emit(builder, places, count, builder.add(firsts, lanes))
    store.emit(builder, values, count, kept)
    return builder.add(count, builder.ctpop(bits))


@_returning(lambda _: types.uint64)
def lowest_bit(builder: IRBuilder, bits: Value) -> Value:
    return builder.cttz(bits, cgutils.true_bit)


def _define(operation: Callable[..., object], name: str) -> None:
    """Arithmetic between two vectors, or a vector and a float32."""

    def returns(left: types.Type, right: types.Type) -> VectorType | None:
        kinds = {left, right} - {types.float32}
        return kinds.pop() if len(kinds) == 1 and isinstance(min(kinds), VectorType) else None

    def lower(_: BaseContext, builder: IRBuilder, kinds: Signature, args: list[Value]) -> Value:
        width = kinds.return_type.width
        vectors = (_repeated(builder, arg, width) if arg.type == _FLOAT else arg for arg in args)
        return getattr(builder, name)(*vectors, flags=["contract"])

    _declare(operation, returns)
    for pair in [(VectorType,) * 2, (VectorType, types.float32), (types.float32, VectorType)]:
        lower_builtin(operation, *pair)(lower)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
