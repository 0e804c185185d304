"""The JIT options. No other module calls `numba.njit`."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

import numba
from numba.core import compiler, event, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

from habitus.core.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise. Plain `fastmath=True` would also delete checks for NaN.
_REORDER = {"reassoc", "contract", "nsz"}


# Elsewhere a loop runs over a handful of actions, and unrolling it only costs compile time.
_LAYERS_WITH_LONG_LOOPS = ("habitus.horde", "habitus.streams")


class _ShortLoops(compiler.Compiler):
    """Numba's usual pipeline, with LLVM asked neither to unroll nor to vectorise."""

    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_CompactLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        return [pipeline]


@register_pass(mutates_CFG=True, analysis_only=False)
class _CompactLowering(typed_passes.BaseNativeLowering):
    _name = "habitus_compact_lowering"

    class lowering_class(lowering.Lower):
        def setup_function(self, description: Any) -> None:
            super().setup_function(description)
            self.function.attributes.add("optsize")


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, allocates: bool = False, reorder: bool = False, **options: Any
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, allocates: bool = False, reorder: bool = False, **options: Any
) -> Any:
    """Compile a function, or a method of a `Part`, on first call.

    Reference counting costs more than a learning step, so it is off: a kernel creates no array
    and returns none, unless it says `allocates`. `reorder` lets floating-point sums vectorise,
    and `long_loops=True` asks for vectorised loops in a layer where they are not the default.
    """
    if function is None:
        return partial(kernel, allocates=allocates, reorder=reorder, **options)
    if not options.pop("long_loops", function.__module__.startswith(_LAYERS_WITH_LONG_LOOPS)):
        options["pipeline_class"] = _ShortLoops
    compiled = numba.njit(
        function,
        error_model="numpy",
        fastmath=_REORDER if reorder else False,
        no_cfunc_wrapper=True,
        _nrt=allocates,
        **options,
    )
    if not numba.config.DISABLE_JIT and function.__module__.startswith("habitus."):
        compiled._cache = KernelCache(function)
    return compiled


def on_first_compile(announce: Callable[[], object]) -> None:
    """Call `announce` once, if anything has to be compiled because the cache lacks it."""
    waiting = [announce]

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            if waiting:
                waiting.pop()()

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Listener())
