"""Joins kernels' LLVM code, and makes machine code of it only where Python calls.

Numba would optimise and emit every kernel together with all its callees, so that an inner kernel
is paid for again in each kernel above it.
"""

from dataclasses import dataclass
from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler, config, typing
from numba.core.environment import lookup_environment
from numba.core.runtime import rtsys


@dataclass(eq=False)
class Unit:
    """A kernel, lowered for one signature. To Numba's own linker it looks like a library."""

    description: Any
    modules: tuple[bytes, ...]
    """Its bitcode and that of all it reaches, each module after those that it calls."""
    environments: frozenset[Any]
    _reload_init: set[Any]

    @property
    def signature(self) -> Any:
        return typing.signature(self.description.restype, *self.description.argtypes)

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> Any:
        # The linker drops what nothing calls yet, so callers go first.
        joined, *callees = map(llvm.parse_bitcode, reversed(self.modules))
        for callee in callees:
            joined.link_in(callee)
        return joined


class UnitLibrary(codegen.CPUCodeLibrary):
    """Receives a kernel's code from Numba, and is never finalised."""

    def _optimize_functions(self, module: Any) -> None:
        # Just enough to make the bitcode small.
        module.data_layout = self.codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self.codegen._pass_builder())

    def unit(self, description: Any, environment: Any) -> Unit:
        modules: list[bytes] = []
        environments = {environment}
        for callee in dict.fromkeys(self._linking_libraries):
            self._reload_init |= callee._reload_init
            if isinstance(callee, Unit):
                modules += callee.modules
                environments |= callee.environments
            else:
                modules.append(callee._get_module_for_linking().as_bitcode())
        self.get_function(description.mangled_name).linkage = "linkonce_odr"
        modules.append(self._final_module.as_bitcode())
        description.typemap = description.calltypes = None  # Large, and not to be pickled.
        return Unit(
            description, tuple(dict.fromkeys(modules)), frozenset(environments), self._reload_init
        )


class _EntryLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr and function.name.startswith("_ZN"):
                # LLVM may now change how it is called. Were it only "internal", the JIT would
                # still offer it to other code by its name.
                function.linkage = "private"
        tuning = llvm.create_pipeline_tuning_options(speed_level=int(config.OPT))
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        tuning.loop_unrolling = False  # Slow to compile, and no faster to run.
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


def entry(unit: Unit, context: Any, release_gil: bool) -> Any:
    """Machine code for `unit` that Python can call, as Numba's `CompileResult`."""
    description = unit.description
    environment = lookup_environment(description.env_name)
    library = _EntryLibrary(context.codegen(), description.qualname)
    library.enable_object_caching()
    library.add_linking_library(unit)
    wrapping = context.subtarget(environment=environment, fndesc=description)
    with wrapping.push_code_library(library):
        wrapping.create_cpython_wrapper(library, description, environment, None, release_gil)
    library.add_linking_library(rtsys.library)
    result = compiler.compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=context.get_executable(library, description, environment),
        library=library,
        signature=unit.signature,
        objectmode=False,
        lifted=(),
        fndesc=description,
        environment=environment,
        metadata={},
        reload_init=list(unit._reload_init),
    )
    for used in result._find_referenced_environments():
        library.codegen.set_env(used.env_name, used)
    return result
