"""Teaches Numba to see a `Part` as one pointer to a row of 64-bit slots.

A number or an inner part takes one slot; an array takes its address and then its shape. Unlike a
jitclass this caches, and unlike a tuple of arrays it costs nothing to pass around.
"""

import hashlib
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

from habitus.core.arrays import array_at
from habitus.core.cache import source_digest

_SLOT = ir.IntType(64)


class PartType(types.Type):
    """A class together with the types of its fields, so each combination compiles by itself."""

    def __init__(self, cls: type, fields: dict[str, Any]) -> None:
        self.cls, self.fields = cls, fields
        self.offsets, self.slots = {}, 0
        for name, field in fields.items():
            self.offsets[name] = self.slots
            self.slots += 1 + getattr(field, "ndim", 0)
        # A kernel that is handed this part compiles its methods in, so its cache must follow them.
        described = repr((source_digest(cls.__module__), cls.__module__, cls.__qualname__, fields))
        super().__init__(f"{cls.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:12]}")


register_model(PartType)(models.OpaqueModel)


@unbox(PartType)
def _unbox(_: PartType, part: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(part, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Attributes(AttributeTemplate):
    key = PartType

    def generic_resolve(self, part: PartType, name: str) -> Any:
        if name in part.fields:
            return part.fields[name]
        if not hasattr(getattr(part.cls, name, None), "py_func"):
            return None
        return _bound_method(part, name)


@cache
def _bound_method(part: PartType, name: str) -> Any:
    method = getattr(part.cls, name)._type

    class Call(AbstractTemplate):
        key = (PartType, name)

        def generic(self, args: Any, kws: Any) -> Any:
            return method.get_call_type(self.context, (part, *args), kws).as_method()

    return types.BoundFunction(Call, part)


@cache
def register_method(name: str) -> None:
    """Let compiled code call `part.name(...)`, choosing the method by the part's class."""

    @lower_builtin((PartType, name), PartType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        method = getattr(signature.args[0].cls, name)._type
        return context.get_function(method, signature)(builder, args)


def _slot(builder: Any, pointer: Any, offset: int, holding: Any) -> Any:
    slot = builder.gep(pointer, [_SLOT(offset * _SLOT.width // 8)])  # It points to bytes.
    return builder.bitcast(slot, holding.as_pointer())


def _load_fixed(builder: Any, slot: Any) -> Any:
    # Only Python moves arrays and parts. Told so, LLVM lifts these loads out of loops.
    value = builder.load(slot)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(PartType)
def _get(context: Any, builder: Any, part: PartType, pointer: Any, name: str) -> Any:
    field, offset = part.fields[name], part.offsets[name]
    if not isinstance(field, types.Array):
        slot = _slot(builder, pointer, offset, context.get_data_type(field))
        if isinstance(field, PartType):
            return _load_fixed(builder, slot)
        return context.unpack_value(builder, field, slot)
    address = context.get_data_type(field.dtype).as_pointer()
    data, *shape = (
        _load_fixed(builder, _slot(builder, pointer, offset + place, holding))
        for place, holding in enumerate([address, *[_SLOT] * field.ndim])
    )
    return array_at(context, builder, field, data, shape)


@lower_setattr_generic(PartType)
def _set(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    part, given = signature.args
    field = part.fields[name]
    if not isinstance(field, types.Number | types.Boolean):
        raise TypeError(f"Compiled code can assign only numbers, not {part.cls.__name__}.{name}")
    slot = _slot(builder, args[0], part.offsets[name], context.get_data_type(field))
    context.pack_value(builder, field, context.cast(builder, args[1], given, field), slot)
