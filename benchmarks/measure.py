"""Timing one case in a process of its own, and printing cases as a table."""

import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple


class Result(NamedTuple):
    rate: float
    megabytes: float


def seconds(run, *arguments):
    began = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - began


def steady_rate(run, least_seconds=0.1):
    """Steps a second of `run(steps)`: the best of three runs that each last `least_seconds`."""
    run(steps := 4)
    while (took := seconds(run, steps)) < least_seconds:
        steps = int(steps * min(1.2 * least_seconds / took, 10)) + 1
    return steps / min(took, seconds(run, steps), seconds(run, steps))


def command_seconds(*arguments, **options):
    """A whole Python process, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        options |= {"cwd": folder, "check": True, "capture_output": True}
        return seconds(lambda: subprocess.run([sys.executable, *map(str, arguments)], **options))


def measure(case):
    """The rate that `case()` returns and its peak memory, leaving compilation out of both."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", "habitus.agents.agent", "habitus.core.jit"])
    for _ in range(2):
        with ProcessPoolExecutor(1, context) as process:
            result, compiled = process.submit(_measure_here, case).result()
        if not compiled:
            break
    return result


def _measure_here(case):
    from habitus.core.cache import cache_folder

    def cached():
        return len(list(cache_folder().rglob("*.nbc")))

    before, rate = cached(), case()
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return Result(rate, peak / (2**20 if sys.platform == "darwin" else 2**10)), cached() > before


def table(title, columns, peer, rows):
    """`peer` and each of `rows` is a name and a function of a column's value that gives a rate."""
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (1 + len(columns))}")
    theirs = [measure(partial(peer[1], value)) for value in columns.values()]
    cells = [f"{_short(result.rate)}; {result.megabytes:,.0f} MB" for result in theirs]
    print(f"| *{peer[0]}* | {' | '.join(cells)} |", flush=True)
    for name, case in rows:
        cells = []
        for value, peers in zip(columns.values(), theirs, strict=True):
            rate, megabytes = measure(partial(case, value))
            ratio = float(f"{rate / peers.rate:.2g}") if rate else None
            cells.append(f"{_short(rate)}, **{ratio:g}×**; {megabytes:,.0f} MB" if rate else "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def _short(rate):
    size, suffix = next(
        pair for pair in ((1e6, "M"), (1e3, "k"), (0, "")) if rate >= pair[0] * 0.9995
    )
    return f"{rate / max(size, 1):.3g}{suffix}"
