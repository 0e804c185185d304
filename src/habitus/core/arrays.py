"""Short LLVM code for C-contiguous arrays.

Numba copies an array's whole description to the stack for each use. LLVM removes the copies, but
writing and reading them would be half of the work of lowering.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.np.arrayobj import fix_integer_index
from numba.np.numpy_support import as_dtype


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: Sequence[Any]) -> Any:
    """An array of type `kind` over memory that something else owns."""
    model, word = context.data_model_manager[kind], shape[0].type
    stride = itemsize = word(as_dtype(kind.dtype).itemsize)
    array = ir.Constant(model.get_value_type(), None)
    items = shape[-1]
    for axis in reversed(range(len(shape))):
        array = builder.insert_value(array, shape[axis], [model.get_field_position("shape"), axis])
        array = builder.insert_value(array, stride, [model.get_field_position("strides"), axis])
        if axis:
            stride, items = builder.mul(stride, shape[axis]), builder.mul(items, shape[axis - 1])
    for field, value in {"data": data, "nitems": items, "itemsize": itemsize}.items():
        array = model.set(builder, array, value, field)
    return array


def is_plain_index(kind: Any, index: Any) -> bool:
    """Whether an index of type `index` picks an item or a row of a contiguous array of numbers."""
    return (
        isinstance(kind, types.Array)
        and kind.layout == "C"
        and kind.aligned
        and isinstance(kind.dtype, types.Number | types.Boolean)
        and len(axes := _axes(index)) > 0
        and all(isinstance(axis, types.Integer) for axis in axes)
    )


def locate(
    context: Any, builder: Any, kind: Any, array: Any, index_kind: Any, index: Any
) -> tuple[Any, list[Any]]:
    """The address and the shape of `array[index]`."""
    model = context.data_model_manager[kind]
    field = model.get_field_position("shape")
    shape = [builder.extract_value(array, [field, axis]) for axis in range(kind.ndim)]
    axes, offset = _axes(index_kind), None
    for axis, length in enumerate(shape):
        if offset is not None:
            offset = builder.mul(offset, length)
        if axis < len(axes):
            place = index if axes[0] is index_kind else builder.extract_value(index, axis)
            place = fix_integer_index(context, builder, axes[axis], place, length)
            offset = place if offset is None else builder.add(offset, place)
    return builder.gep(model.get(builder, array, "data"), [offset]), shape[len(axes) :]


def _axes(index: Any) -> Sequence[Any]:
    return index.types if isinstance(index, types.BaseTuple) else (index,)
