"""Spares Numba work that it would repeat, for as long as one of our kernels compiles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba import types
from numba.core.targetconfig import ConfigStack

_resolve = types.BaseFunction.get_call_type
_resolved: dict[Any, Any] = {}


@contextmanager
def shortcuts() -> Iterator[None]:
    """Enter this only with Numba's compiler lock held, so that no other compilation sees it."""
    resolve, collecting = types.BaseFunction.get_call_type, gc.isenabled()
    types.BaseFunction.get_call_type = _resolve_once
    gc.disable()  # It would search the compiler's millions of objects again and again.
    try:
        yield
    finally:
        types.BaseFunction.get_call_type = resolve
        if collecting:
            gc.enable()


def _resolve_once(function: Any, context: Any, args: Any, keywords: Any) -> Any:
    """Numba tries dozens of templates for each `+` and `[]`, in every round of type inference."""
    flags = ConfigStack.top_or_none()
    inherited = flags and (flags.nrt, bool(flags.fastmath), flags.forceinline, flags.error_model)
    key = function, tuple(args), tuple(dict(keywords).items()), inherited
    if key not in _resolved:
        signature = _resolve(function, context, args, keywords)
        _resolved[key] = signature, function.get_impl_key(signature)
    signature, implementation = _resolved[key]
    function._impl_keys[signature.args] = implementation
    return signature
