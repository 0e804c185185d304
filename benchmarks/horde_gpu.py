"""Ten million predictions on a GPU: agreement with the CPU, speed, and JAX on the same card.

python benchmarks/horde_gpu.py [QUESTIONS]
"""

import gc
import os
import sys
import time

import numpy as np
from horde_workloads import jax_seconds, million, require_same_answer
from numba import cuda

from habitus.horde.rules import RULES

WARM_UP, STEPS = 300, 2000


def disagreement(rule, steps=500):
    """The largest difference in any weight, over the largest weight."""
    workload = million(20)
    (x, signals), rho = workload.stream(steps), workload.ratios(steps)
    weights = []
    for device in ("cpu", "cuda"):
        horde = workload.horde(rule, device=device)
        horde.step_size = 1e-3  # Emphasis under these ratios needs a small step.
        horde.learn(x[:-1], signals, x[1:], rho=rho, pi=rho / 2)
        weights.append(horde.weights)
    return np.abs(weights[0] - weights[1]).max() / np.abs(weights[0]).max()


def copy_bandwidth(size=2**32, repeats=20):
    """Bytes read and written each second."""
    source = cuda.to_device(np.random.default_rng(0).random(size // 4, np.float32))
    destination = cuda.device_array_like(source)
    for count in (1, repeats):
        cuda.synchronize()
        start = time.perf_counter()
        for _ in range(count):
            destination.copy_to_device(source)
        cuda.synchronize()
    return 2 * size * repeats / (time.perf_counter() - start)


def seconds_a_step(workload, rule, off_policy):
    """When steps are only queued, and when each waits for one question's predictions."""
    horde = workload.horde(rule, device="cuda")
    (x, signals), rho = workload.stream(STEPS), workload.ratios(STEPS)
    results = []
    for steps, fetches in [(WARM_UP, True), (STEPS, False), (STEPS, True)]:
        start = time.perf_counter()
        for t in range(steps):
            predictions = horde.update(
                x[t], signals[t], x[t + 1], rho=rho[t] if off_policy else None
            )
            if fetches or t == steps - 1:
                assert np.isfinite(predictions[0]).all()
        results.append((time.perf_counter() - start) / steps)
    return results[1:]


def bytes_a_step(workload):
    """Read the rows of x or x′, and write those of x and the predictions. Folds do not count."""
    x, _ = workload.stream(STEPS)
    rows = 2 * workload.active + (x[1:] != x[:-1]).sum(axis=1).mean() + 1
    return 4 * rows * len(workload.gammas) * workload.signals


def release_memory():
    gc.collect()
    cuda.current_context().deallocations.clear()


def main(questions=10_000):
    print(cuda.get_current_device().name)
    for rule in RULES:
        print(f"{rule}: differs from the CPU by {(difference := disagreement(rule)):.1e}")
        assert difference < 1e-4
    workload, bandwidth = million(questions), copy_bandwidth()
    print(f"{questions * workload.signals:,} predictions; a copy moves {bandwidth / 1e9:,.0f} GB/s")
    times = {}
    for rule, off_policy in [("td", False), ("tdrc", True)]:
        release_memory()
        queued, waiting = times[rule] = seconds_a_step(workload, rule, off_policy)
        print(
            f"{rule}{' with random rho' * off_policy}: {1 / queued:,.0f} steps/s, "
            f"or {1 / waiting:,.0f} fetching one question after each"
        )
    needed = bytes_a_step(workload)
    print(
        f"td must touch {needed / 1e6:,.0f} MB a step: "
        f"{needed / times['td'][0] / bandwidth:.0%} of the copy's bandwidth"
    )
    release_memory()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    seconds, weights = jax_seconds(workload, 50)
    require_same_answer(workload, 50, weights)
    print(f"JAX: {1 / seconds:,.0f} steps/s, so td is {seconds / times['td'][0]:.1f} times as fast")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
