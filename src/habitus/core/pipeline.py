"""The passes that turn one kernel's bytecode into LLVM code."""

import inspect
from typing import Any

from numba.core import compiler, lowering, typed_passes, untyped_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass

from habitus.core.arrays import array_at, is_plain_index, locate

_RARE_NAMES = {"literal_unroll", "isinstance", "hasattr", "objmode"}
_RARELY_NEEDED = {
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,  # Marks where to release references.
    typed_passes.AnnotateTypes,
    typed_passes.DumpParforDiagnostics,
}


class Pipeline(compiler.Compiler):
    """Numba's pipeline, less the passes that a plain kernel has no use for."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        unneeded = _RARELY_NEEDED if self._is_plain() else ()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
            if step not in unneeded
        ]
        return [pipeline]

    def _is_plain(self) -> bool:
        code = self.state.func_id.code
        has_closure = any(map(inspect.iscode, code.co_consts))
        return not (self.state.flags.nrt or has_closure or _RARE_NAMES.intersection(code.co_names))


class ShortLoopPipeline(Pipeline):
    """Asks LLVM neither to unroll nor to vectorise."""

    def define_pipelines(self) -> list[Any]:
        self.state.metadata["short_loops"] = True
        return super().define_pipelines()


class _Lower(lowering.Lower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        if self.metadata.get("short_loops"):
            self.function.attributes.add("optsize")
        elif compute_cfg_from_blocks(self.func_ir.blocks).loops() and not description.inline:
            # Inlined into a kernel with short loops, these would not be vectorised.
            self.function.attributes.add("noinline")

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


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name = "habitus_lowering"
    lowering_class = _Lower
