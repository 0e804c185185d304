"""Requests to stop, such as Ctrl-C, that wait for a safe moment."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

_TERMINATIONS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_raising: dict[int, Any] = {signal.SIGINT: signal.default_int_handler}
"""The handlers that raise an exception wherever the program happens to be."""


def exit_on_termination() -> None:
    """Make SIGTERM and SIGHUP raise `SystemExit`, so that work is saved as it is on Ctrl-C."""
    for number in _TERMINATIONS:
        if signal.getsignal(number) is signal.SIG_DFL:  # Under nohup, SIGHUP stays ignored.
            signal.signal(number, _raising.setdefault(number, _exit))


def _exit(number: int, _: object) -> NoReturn:
    raise SystemExit(128 + number)


@contextmanager
def deferred_interrupt() -> Iterator[list[int]]:
    """Hold a request to stop until the block ends, so that it never lands in the middle of a step.

    The yielded list turns truthy when the block should finish. The same request again does not
    wait.
    """
    pending: list[int] = []
    in_main_thread = threading.current_thread() is threading.main_thread()
    held = [n for n in _raising if in_main_thread and signal.getsignal(n) is _raising[n]]

    def hold(number: int, _: object) -> None:
        pending.append(number)
        signal.signal(number, _raising[number])

    for number in held:
        signal.signal(number, hold)
    try:
        yield pending
    finally:
        for number in held:
            signal.signal(number, _raising[number])
    if pending:
        _raising[pending[0]](pending[0], None)
