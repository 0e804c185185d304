"""Letting threads share an agent, a horde or a predictor: they take turns."""

import os
import threading
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])

_locks: "weakref.WeakSet[Any]" = weakref.WeakSet()


def new_lock() -> "threading.RLock":
    """A reentrant lock that is free in a forked child, where its holder may not exist."""
    _locks.add(lock := threading.RLock())
    return lock


def locked(method: Method) -> Method:
    """Run a method under its object's `_lock`."""

    @wraps(method)
    def in_turn(self: Any, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            return method(self, *arguments, **keywords)

    return cast(Method, in_turn)


def _free_locks() -> None:
    for lock in _locks:
        if not lock._is_owned():
            lock._at_fork_reinit()  # As the standard library's logging does with its own.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_free_locks)
