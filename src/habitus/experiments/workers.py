"""Running many jobs at once, on this machine's cores or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import joblib

from habitus.agents.progress import bars
from habitus.core.errors import HabitusError, InputError, missing_extra

Job = TypeVar("Job")

_TRIES = 3


class Failure(NamedTuple):
    """In the place of a result: what the job raised."""

    cause: str


class Workers:
    """A context in which `map` runs on `jobs` processes (default: every core) or on `cluster`."""

    def __init__(
        self, jobs: int | None = None, cluster: str | None = None, progress_bar: bool = True
    ) -> None:
        self.jobs, self.cluster, self.progress_bar = jobs or -1, cluster, progress_bar
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self.cluster:
            client = self._stack.enter_context(_connect(self.cluster))
            for path in _local_modules():
                client.upload_file(str(path), load=False)
            self._stack.enter_context(joblib.parallel_config("dask"))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def map(
        self, work: Callable[[Job], Any], jobs: Sequence[Job], title: str
    ) -> Iterator[tuple[Job, Any]]:
        """Yield each job with its result or `Failure`, as it finishes."""
        waiting = dict(enumerate(jobs))
        with bars(self.progress_bar) as display:
            task = display.add_task(title, total=len(jobs), note="")
            for _ in range(_TRIES):
                try:
                    for index, result in self._start(work, waiting):
                        yield waiting.pop(index), result
                        done = len(jobs) - len(waiting)
                        display.update(task, completed=done, note=f"{done} of {len(jobs)} runs")
                    return
                except BrokenProcessPool:
                    continue  # A worker was killed. Jobs are seeded, so running again is the same.
        yield from ((job, Failure("its worker process kept dying")) for job in waiting.values())

    def in_order(self, work: Callable[[Job], Any], jobs: Sequence[Job], title: str) -> list[Any]:
        """Each job's result or `Failure`."""
        results = {id(job): result for job, result in self.map(work, jobs, title)}
        return [results[id(job)] for job in jobs]

    def gather(self, work: Callable[[Job], Any], jobs: Sequence[Job], title: str) -> list[Any]:
        """As `in_order`, but any failure is an error."""
        results = self.in_order(work, jobs, title)
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Failure):
                raise HabitusError(f"{job} failed: {result.cause}")
        return results

    def _start(self, work: Callable[[Any], Any], waiting: dict[int, Any]) -> Any:
        calls = [joblib.delayed(_guarded)(work, index, job) for index, job in waiting.items()]
        count = 1 if len(calls) == 1 and not self.cluster else self.jobs
        return joblib.Parallel(
            count, return_as="generator_unordered", batch_size=1, max_nbytes=None
        )(calls)


def _guarded(work: Callable[[Any], Any], index: int, job: Any) -> tuple[int, Any]:
    try:
        return index, work(job)
    except Exception as error:
        return index, Failure(f"{type(error).__name__}: {error}")


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise missing_extra("cluster") from None
    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _local_modules() -> list[Path]:
    """The files imported from the working folder, which other machines do not have."""
    modules = [module for name, module in list(sys.modules.items()) if not name.startswith("__")]
    paths = [Path(file) for module in modules if (file := vars(module).get("__file__"))]
    return [path for path in paths if path.suffix == ".py" and path.resolve().parent == Path.cwd()]
