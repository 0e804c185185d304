"""Workers on this machine. Each has an executor to itself, so that its crash costs no other job."""

import multiprocessing
import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import loky

from habitus.core.interrupts import exit_on_termination
from habitus.experiments.jobs import KEPT_DYING, Call, Failure, attempt_packed, packed

_TRIES = 3
_SECONDS_TO_STOP = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class Processes:
    def __init__(self, count: int | None) -> None:
        self.count = count or loky.cpu_count()
        self._idle: list[Executor] = []
        self._running: dict[Future[Any], tuple[int, Executor]] = {}
        # Nothing is sent. The workers see it close, even if this process is killed outright.
        self._their_end, self._lifeline = multiprocessing.Pipe(duplex=False)

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Yield each call's index with its result or `Failure`, as it finishes."""
        waiting, deaths = deque(range(len(calls))), Counter[int]()
        while waiting or self._running:
            while waiting and len(self._running) < self.count:
                self._start(index := waiting.popleft(), packed(calls[index]))
            for future in wait(self._running, return_when=FIRST_COMPLETED).done:
                index, executor = self._running.pop(future)
                if not isinstance(error := future.exception(), BrokenProcessPool):
                    self._idle.append(executor)
                    yield index, Failure.of(error) if error else future.result()
                    continue
                deaths[index] += 1
                if deaths[index] < _TRIES:
                    waiting.append(index)  # Jobs are seeded, so running again is the same.
                else:
                    yield index, KEPT_DYING

    def close(self) -> None:
        if self._running:
            self._lifeline.close()
        for executor in [*self._idle, *(executor for _, executor in self._running.values())]:
            executor.shutdown()
        self._lifeline.close()
        self._their_end.close()

    def _start(self, index: int, call: bytes) -> None:
        executor = self._idle.pop() if self._idle else self._new_executor()
        try:
            self._running[executor.submit(_work, call)] = index, executor
        except BrokenProcessPool:  # It was killed while idle.
            self._start(index, call)

    def _new_executor(self) -> Executor:
        share = str(max(loky.cpu_count() // self.count, 1))
        limits = {name: os.environ.get(name, share) for name in _THREAD_LIMITS}
        return loky.ProcessPoolExecutor(
            1, initializer=_become_worker, initargs=(self._their_end,), env=limits
        )


_busy = threading.Lock()


def _become_worker(lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears Ctrl-C, and then stops us.
    exit_on_termination()
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _work(call: bytes) -> Any:
    with _busy:
        try:
            return attempt_packed(call)
        except SystemExit:
            os._exit(1)  # The executor would report it and carry on.


def _end_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    if not _busy.acquire(blocking=False):
        os.kill(os.getpid(), signal.SIGTERM)  # Lets the job close its environments.
        _busy.acquire(timeout=_SECONDS_TO_STOP)
    os._exit(1)
