"""Running many jobs at once, on this machine's cores or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from habitus.agents.progress import bars
from habitus.core.errors import HabitusError
from habitus.experiments.jobs import Call, Failure, attempt
from habitus.experiments.processes import Processes

Job = TypeVar("Job")
Result = TypeVar("Result")


class Workers:
    """A context in which `map` runs on `jobs` processes (default: every core) or on `cluster`.

    With `jobs=0` it runs in this process, where a debugger reaches it and a crash ends everything.
    """

    def __init__(
        self, jobs: int | None = None, cluster: str | None = None, progress_bar: bool = True
    ) -> None:
        self.jobs, self.cluster, self.progress_bar = jobs, cluster, progress_bar
        self._pool: Any = None

    def __enter__(self) -> Self:
        if self.cluster:
            from habitus.experiments.cluster import Cluster

            self._pool = Cluster(self.cluster)
        elif self.jobs != 0:
            self._pool = Processes(self.jobs)
        return self

    def __exit__(self, *_: object) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def map(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], title: str
    ) -> Iterator[tuple[Job, Result | Failure]]:
        """Yield each job with its result or `Failure`, as it finishes."""
        calls: list[Call] = [partial(work, job) for job in jobs]
        results = self._pool.run(calls) if self._pool else enumerate(map(attempt, calls))
        with bars(self.progress_bar) as display:
            task = display.add_task(title, total=len(jobs), note="")
            for done, (index, result) in enumerate(results, 1):
                yield jobs[index], result
                display.update(task, completed=done, note=f"{done} of {len(jobs)} runs")

    def in_order(
        self, work: Callable[[Job], Result], jobs: Sequence[Job], title: str
    ) -> list[Result | Failure]:
        """Each job's result or `Failure`."""
        results = {id(job): result for job, result in self.map(work, jobs, title)}
        return [results[id(job)] for job in jobs]

    def gather(self, work: Callable[[Job], object], jobs: Sequence[Job], title: str) -> list[Any]:
        """As `in_order`, but any failure is an error."""
        results = self.in_order(work, jobs, title)
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, Failure):
                raise HabitusError(f"{job} failed: {result.cause}")
        return results
