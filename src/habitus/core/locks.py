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


class FairLock:
    """As `new_lock`, but its last holder cannot take it again ahead of a thread that waits."""

    def __init__(self) -> None:
        self._held: Any = new_lock()
        self._queue = new_lock()

    def __enter__(self) -> None:
        if self._held._is_owned():
            self._held.acquire()
            return
        with self._queue:
            self._held.acquire()

    def __exit__(self, *_: object) -> None:
        self._held.release()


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
