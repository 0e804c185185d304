"""Workers on a Dask cluster, which need not see this machine's disk."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import Any

from habitus.core.errors import InputError, missing_extra
from habitus.core.imports import own_sources
from habitus.experiments.jobs import KEPT_DYING, Call, Failure, attempt_packed, packed

try:
    from distributed import Client, KilledWorker
except ImportError:
    raise missing_extra("cluster") from None

SECONDS_WITHOUT_WORKERS = 60


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}: {error}") from None

    def run(self, calls: Sequence[Call]) -> Iterator[tuple[int, Any]]:
        """Yield each call's index with its result or `Failure`, as it finishes."""
        suspects = []
        for index, result in self._run(calls, range(len(calls))):
            if result is KEPT_DYING:
                suspects.append(index)
            else:
                yield index, result
        # Dask blames every job that was waiting at a worker that died, so each gets a try alone.
        for index in suspects:
            yield from self._run(calls, [index]) if len(suspects) > 1 else [(index, KEPT_DYING)]

    def close(self) -> None:
        self._client.close()

    def _run(self, calls: Sequence[Call], indices: Iterable[int]) -> Iterator[tuple[int, Any]]:
        executor, sources = self._client.get_executor(pure=False), own_sources()
        futures = {executor.submit(_work, sources, packed(calls[i])): i for i in indices}
        staffed_at = time.monotonic()
        while futures:
            done = wait(futures, 1, FIRST_COMPLETED).done
            for future in done:
                yield futures.pop(future), _outcome(future)
            if done or self._has_workers():
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > SECONDS_WITHOUT_WORKERS:
                executor.shutdown(wait=False)
                cause = f"the cluster had no worker for {SECONDS_WITHOUT_WORKERS} seconds"
                yield from ((index, Failure(cause)) for index in futures.values())
                return

    def _has_workers(self) -> bool:
        return self._client.status == "running" and bool(self._client.nthreads())


def _outcome(future: Future[object]) -> object:
    if future.cancelled():
        return Failure("the cluster's scheduler dropped it, or has gone")
    if isinstance(error := future.exception(), KilledWorker):
        return KEPT_DYING
    return Failure.of(error) if error else future.result()


class _SentCode:
    """The user's files, on a worker that outlives the command and so may meet a later version."""

    def __init__(self) -> None:
        self.sources: dict[str, bytes] = {}
        self.folder: tempfile.TemporaryDirectory[str] | None = None
        self.lock = threading.Lock()

    def install(self, sources: dict[str, bytes]) -> None:
        with self.lock:
            if sources == self.sources:
                return
            names = {Path(file).parts[0].removesuffix(".py") for file in sources | self.sources}
            for stale in [name for name in list(sys.modules) if name.partition(".")[0] in names]:
                del sys.modules[stale]
            if self.folder:
                sys.path.remove(self.folder.name)
                self.folder.cleanup()
            self.folder, self.sources = tempfile.TemporaryDirectory(prefix="habitus-"), sources
            for file, text in sources.items():
                (path := Path(self.folder.name, file)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text)
            sys.path.insert(0, self.folder.name)


_sent_code = _SentCode()


def _work(sources: dict[str, bytes], call: bytes) -> Any:
    _sent_code.install(sources)
    return attempt_packed(call)
