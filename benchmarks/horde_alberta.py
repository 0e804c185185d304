"""The horde beside alberta-framework's, which needs Python 3.13.

Its compile time grows with the predictions, so this is the nexting workload with a tenth of the
signals.
"""

import time

import jax
import numpy as np
from alberta_framework import DemonType, GVFSpec, HordeLearner, create_horde_spec
from horde import measure
from horde_workloads import LAM, NEXTING

STEPS = 100

workload = NEXTING._replace(signals=54)
ours = measure(workload, "td", 3000)

demons = [
    GVFSpec(
        name=f"{gamma} {signal}",
        demon_type=DemonType.PREDICTION,
        gamma=gamma,
        lamda=LAM,
        cumulant_index=signal,
    )
    for gamma in workload.gammas.tolist()
    for signal in range(workload.signals)
]
learner = HordeLearner(create_horde_spec(demons), hidden_sizes=(), step_size=workload.step_size)
active, signals = workload.stream(STEPS)
x = np.zeros((STEPS + 1, workload.features), np.float32)
np.put_along_axis(x, active, 1, axis=1)
inputs = jax.device_put((x[:-1], np.tile(signals, len(workload.gammas)), x[1:]))


@jax.jit
def run(state, inputs):
    return jax.lax.scan(lambda now, step: (learner.update(now, *step).state, None), state, inputs)


state, times = learner.init(workload.features, jax.random.key(0)), []
for _ in range(4):
    start = time.perf_counter()
    jax.block_until_ready(run(state, inputs))
    times.append(time.perf_counter() - start)
theirs = min(times) / STEPS
print(f"  alberta-framework: {theirs * 1e3:.3g} ms a step, {theirs / ours:.0f} x as long")
print(f"  its first call took {times[0]:.0f} s")
