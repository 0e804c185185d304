"""The passes that turn one kernel's bytecode into LLVM code."""

from typing import Any

from numba.core import compiler, lowering, typed_passes
from numba.core.compiler_machinery import register_pass


class Pipeline(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        return [pipeline]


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
        elif self.func_ir.variable_lifetime.cfg.loops() and not description.inline:
            # Inlined into a kernel with short loops, these would not be vectorised.
            self.function.attributes.add("noinline")


@register_pass(mutates_CFG=False, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name = "habitus_lowering"
    lowering_class = _Lower
