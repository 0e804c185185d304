"""Writes a kernel's LLVM code: as Numba does, but briefly for indexing and for `range`."""

from typing import Any

from numba import types
from numba.core import cgutils, ir, ir_utils, lowering
from numba.core.analysis import compute_cfg_from_blocks

from habitus.core.arrays import array_at, is_plain_index, locate

# In a longer kernel a call is lost in the work, and each caller would optimise all of it again.
_MOST_INSTRUCTIONS_INLINED = 300


class Lower(lowering.Lower):
    def post_lower(self) -> None:
        super().post_lower()
        attributes, long_loops = self.function.attributes, self.metadata["long_loops"]
        if not long_loops:
            attributes.add("optsize")  # Stops most vectorising.
        size = sum(len(block.instructions) for block in self.function.blocks)
        # A long loop that is inlined into an "optsize" kernel would not be vectorised.
        vectorised = long_loops and compute_cfg_from_blocks(self.func_ir.blocks).loops()
        if (vectorised or size > _MOST_INSTRUCTIONS_INLINED) and not self.fndesc.inline:
            attributes.add("noinline")

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign) and not self.context.enable_debuginfo:
            name = statement.target.name  # Numba would first describe the statement in words.
            self.storevar(self.lower_assign(self.typeof(name), statement), name)
        else:
            super().lower_inst(statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        match expression.op:
            case "getiter" if self._counts_by_one(expression.value):
                return self._start_counting(kind, self.loadvar(expression.value.name))
            case "iternext" if self.typeof(expression.value.name) == types.range_iter64_type:
                return self._count(kind, self.loadvar(expression.value.name))
            case "pair_first" | "pair_second" if not self.context.enable_nrt:
                pair = self.loadvar(expression.value.name)
                return self.builder.extract_value(pair, int(expression.op == "pair_second"))
        return super().lower_expr(kind, expression)

    def _counts_by_one(self, numbers: Any) -> bool:
        if self.typeof(numbers.name) != types.range_state64_type:
            return False
        call = ir_utils.guard(ir_utils.get_definition, self.func_ir, numbers)
        if getattr(call, "op", None) != "call" or len(call.args) > 2 or call.vararg:
            return False
        return getattr(self.typeof(call.func.name), "typing_key", None) is range

    def _start_counting(self, kind: Any, numbers: Any) -> Any:
        builder = self.builder
        start, stop, step = (builder.extract_value(numbers, field) for field in range(3))
        place, left = (
            cgutils.alloca_once_value(builder, value) for value in (start, builder.sub(stop, start))
        )
        return self._pack(kind, place, stop, step, left)

    def _count(self, kind: Any, iterator: Any) -> Any:
        builder = self.builder
        place, step, left = (builder.extract_value(iterator, field) for field in (0, 2, 3))
        number, count = builder.load(place), builder.load(left)
        builder.store(builder.add(number, step), place)
        builder.store(builder.sub(count, count.type(1), flags=["nsw"]), left)
        return self._pack(kind, number, builder.icmp_signed(">", count, count.type(0)))

    def _pack(self, kind: Any, *fields: Any) -> Any:
        return cgutils.make_anonymous_struct(
            self.builder, fields, self.context.get_value_type(kind)
        )

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, call: Any) -> Any:
        if not self._indexes_plainly(array, index):
            return super().lower_getitem(kind, expression, array, index, call)
        address, shape = self._locate(array, index)
        if shape:
            value = array_at(self.context, self.builder, call.return_type, address, shape)
        else:
            value = self.context.unpack_value(self.builder, call.return_type, address)
        return self.context.cast(self.builder, value, call.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, call: Any) -> Any:
        if self._indexes_plainly(array, index):
            address, shape = self._locate(array, index)
            if not shape:
                item = self.typeof(array.name).dtype
                self.context.pack_value(self.builder, item, self._cast_var(value, item), address)
                return None
        return super().lower_setitem(array, index, value, call)

    def _indexes_plainly(self, array: Any, index: Any) -> bool:
        checked = self.context.enable_nrt or self.context.enable_boundscheck
        return not checked and is_plain_index(self.typeof(array.name), self.typeof(index.name))

    def _locate(self, array: Any, index: Any) -> tuple[Any, list[Any]]:
        operands = [part(v.name) for v in (array, index) for part in (self.typeof, self.loadvar)]
        return locate(self.context, self.builder, *operands)
