"""The passes that turn one kernel's bytecode into LLVM code."""

import inspect
from typing import Any

from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import register_pass

from habitus.core.lowering import Lower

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

    long_loops = True

    def define_pipelines(self) -> list[Any]:
        self.state.metadata["long_loops"] = self.long_loops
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
    long_loops = False


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name = "habitus_lowering"
    lowering_class = Lower
