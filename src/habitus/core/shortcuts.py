"""Spares Numba work that it would repeat, for as long as one of our kernels compiles."""

import gc
import operator
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any

from numba import types
from numba.core import base, postproc, transforms
from numba.core.targetconfig import ConfigStack
from numba.cpython.builtins import do_minmax
from numba.extending import lower_builtin

_resolve = types.BaseFunction.get_call_type
_analyse = postproc.PostProcessor.run
_has_location = lru_cache(1000)(base._has_loc)
_resolved: dict[Any, Any] = {}


def with_shortcuts(compile_: Callable[..., Any], *args: Any) -> Any:
    """Call this only with Numba's compiler lock held, so that no other compilation is affected."""
    with ExitStack() as undo:
        for owner, name, replacement in [
            (types.BaseFunction, "get_call_type", _resolve_once),
            (postproc.PostProcessor, "run", _analyse_lazily),
            (base, "_has_loc", _has_location),
        ]:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, replacement)
        # Otherwise the collector searches the compiler's millions of objects again and again.
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(50_000, 10**6)
        return compile_(*args)


# CPython maps and unmaps a piece of its stack whenever calls cross the end of the last piece,
# which in deep recursion costs seconds. A huge frame gets a piece with as much room again after it.
with_shortcuts.__code__ = with_shortcuts.__code__.replace(co_stacksize=2**17)


def _resolve_once(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """Numba tries dozens of templates for each `+` and `[]`, in every round of type inference."""
    flags = ConfigStack.top_or_none()
    inherited = flags and (flags.nrt, bool(flags.fastmath), flags.forceinline, flags.error_model)
    key = function, tuple(args), tuple(dict(keywords).items()), inherited
    if key not in _resolved:
        _resolved[key] = _resolve_anew(function, context, args, keywords)
    signature, implementation = _resolved[key]
    function._impl_keys[signature.args] = implementation
    return signature


def _resolve_anew(function: Any, context: Any, args: Any, keywords: Any) -> tuple[Any, Any]:
    """The call's signature, and the key of its implementation."""
    numbers = all(isinstance(kind, types.Integer | types.Float) for kind in args)
    if function.typing_key in (min, max) and numbers and len(args) > 1 and not keywords:
        kinds = list(map(types.unliteral, args))
        return context.unify_types(*kinds)(*kinds), (__name__, function.typing_key)
    signature = _resolve(function, context, args, keywords)
    return signature, function.get_impl_key(signature)


def _lower_extreme(compare: Any, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """What Numba would wrap in a function of its own for each mix of types."""
    return do_minmax(context, builder, signature.args, args, compare)


for _extreme, _compare in [(min, operator.lt), (max, operator.gt)]:
    lower_builtin((__name__, _extreme), types.VarArg(types.Number))(
        partial(_lower_extreme, _compare)
    )


def _analyse_lazily(processor: Any, emit_dels: bool = False, **options: Any) -> None:
    """Numba works out the lifetimes of variables after most passes, and seldom reads them."""
    code = processor.func_ir
    if emit_dels or code.is_generator:
        _analyse(processor, emit_dels, **options)
    else:
        code.blocks = transforms.canonicalize_cfg(code.blocks)
        code.variable_lifetime = postproc.VariableLifetime(code.blocks)
        code.generator_info = None
