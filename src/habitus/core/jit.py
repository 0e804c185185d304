"""The JIT options and the compile cache. No other module calls `numba.njit`."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
from numba.core import compiler, event, lowering, typed_passes
from numba.core.compiler_machinery import register_pass

Function = TypeVar("Function", bound=Callable[..., Any])

# These layers define no kernels and no kernel imports them, so editing them keeps the cache.
_UNCOMPILED_LAYERS = {"cli", "experiments", "reports"}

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


@cache
def cache_folder() -> Path:
    """A folder named after the sources, because Numba misses edits to a callee in another file."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(package.rglob("*.py")):
        if source.relative_to(package).parts[0] not in _UNCOMPILED_LAYERS:
            digest.update(source.read_bytes())
    root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(root).expanduser() / "habitus" / digest.hexdigest()[:16]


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
        _enable_caching(compiled)
    return compiled


def _enable_caching(compiled: Any) -> None:
    with suppress(OSError):
        cache_folder().mkdir(parents=True, exist_ok=True)
    if os.access(cache_folder(), os.W_OK):  # With nowhere to write, every start compiles.
        # Numba reads the folder here, once; the user's own functions keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        compiled.enable_caching()
        numba.config.CACHE_DIR = theirs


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
