"""The horde on the CPU, through the public `update`, beside JAX on the same cores.

python benchmarks/horde.py [nexting] [million] [dense] [small]
"""

import sys
import time
import tracemalloc

import numpy as np
from horde_workloads import (
    NEXTING,
    Workload,
    jax_seconds,
    million,
    require_same_answer,
)

WARM_UP = 300
"""Steps before the clock starts, so that the traces are as long as they will get."""

DENSE = [
    Workload(np.linspace(0.8, 0.99, questions), signals, features, None)
    for questions, signals, features in [
        (4, 540, 1000),
        (100, 100, 256),
        (1000, 1, 256),
        (4, 24, 50),
    ]
]


def step_times(workload, rule, steps, off_policy=False):
    horde = workload.horde(rule)
    (x, signals), rho = workload.stream(WARM_UP + steps), workload.ratios(WARM_UP + steps)
    keywords = [{"rho": row} if off_policy else {} for row in rho]
    times = []
    for now, observed, then, given in zip(x, signals, x[1:], keywords, strict=False):
        start = time.perf_counter()
        horde.update(now, observed, then, **given)
        times.append(time.perf_counter() - start)
    return np.array(times[WARM_UP:])


def measure(workload, rule, steps, off_policy=False):
    """The mean step of the quickest of three runs, as for JAX. Prints every run's tail."""
    runs = [step_times(workload, rule, steps, off_policy) for _ in range(3)]
    mean = min(times.mean() for times in runs)
    tails = ", ".join(f"{np.percentile(times, 99) / times.mean():.2f}" for times in runs)
    name = rule + " with random rho" * off_policy
    print(f"  {name}: {mean * 1e3:.3g} ms a step; 99th percentile / mean: {tails}")
    return mean


def beside_jax(workload, steps, jax_steps):
    td = measure(workload, "td", steps)
    tdrc = measure(workload, "tdrc", steps)
    seconds, weights = jax_seconds(workload, jax_steps)
    require_same_answer(workload, jax_steps, weights)
    print(
        f"  JAX: {seconds * 1e3:.3g} ms; JAX / td = {seconds / td:.1f}; tdrc / td = {tdrc / td:.2f}"
    )
    return td


def batch_seconds(workload, steps=3000):
    """Like JAX's `scan`, `learn` returns to Python only at the end."""
    horde, (x, signals), times = workload.horde("td"), workload.stream(steps), []
    for _ in range(3):
        start = time.perf_counter()
        horde.learn(x[:-1], signals, x[1:])
        times.append(time.perf_counter() - start)
    return min(times) / steps


def uncached_add_seconds():
    """NumPy's `a += 1` over 64 MB, taking turns among more arrays than the cache holds."""
    arrays, times = np.ones((16, 16_000_000), np.float32), []
    for array in [*arrays] * 3:
        start = time.perf_counter()
        array += 1
        times.append(time.perf_counter() - start)
    return np.median(times)


def memory_over_weights(workload):
    x, signals = workload.stream(2)
    tracemalloc.start()
    horde = workload.horde("td")
    for t in range(2):
        horde.update(x[t], signals[t], x[t + 1])
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / (4 * len(workload.gammas) * workload.features * workload.signals)


def nexting():
    beside_jax(NEXTING, 3000, 200)


def million_predictions():
    td = beside_jax(million(), 1000, 10)
    measure(million(), "tdrc", 1000, off_policy=True)
    add = uncached_add_seconds()
    print(f"  a += 1 over 64 MB: {add * 1e3:.3g} ms; td / that = {td / add:.2f}")
    print(f"  peak memory: {memory_over_weights(million()):.3f} x the weights")


def dense():
    for workload in DENSE:
        print(f" {len(workload.gammas)} x {workload.signals}, {workload.features} features")
        beside_jax(workload, 1000, 300)
        print(f"  td through learn: {batch_seconds(workload) * 1e3:.3g} ms a step")


def small():
    for questions, signals in [(10, 1), (1, 10)]:
        workload = Workload(np.linspace(0.8, 0.99, questions), signals, 512, 8)
        print(f" {questions} x {signals}")
        for rule, off_policy in [("td", False), ("tdrc", False), ("tdrc", True)]:
            measure(workload, rule, 30_000, off_policy)


BENCHMARKS = {"nexting": nexting, "million": million_predictions, "dense": dense, "small": small}

if __name__ == "__main__":
    for name in sys.argv[1:] or BENCHMARKS:
        print(name)
        BENCHMARKS[name]()
