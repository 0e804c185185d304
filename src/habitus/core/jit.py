"""The JIT options. Only `kernel` makes a function compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

import numba
from numba.core import event

from habitus.core.dispatch import Kernel
from habitus.core.pipeline import Pipeline, ShortLoopPipeline

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums vectorise. Plain `fastmath=True` would also delete checks for NaN.
_REORDER = {"reassoc", "contract", "nsz"}


# Elsewhere a loop runs over a handful of actions, and vectorising it only costs compile time.
_LAYERS_WITH_LONG_LOOPS = ("habitus.horde", "habitus.streams")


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
    if numba.config.DISABLE_JIT:
        return function
    long_loops = options.pop("long_loops", function.__module__.startswith(_LAYERS_WITH_LONG_LOOPS))
    options.update(
        nopython=True, error_model="numpy", fastmath=_REORDER if reorder else False, _nrt=allocates
    )
    return Kernel(function, {}, options, Pipeline if long_loops else ShortLoopPipeline)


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
