"""The horde's and the predictor's rows of the matrix. Rates are steps or readings a second."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from horde_workloads import NEXTING, Workload, jax_seconds, jax_step
from measure import command_seconds, seconds, steady_rate, table
from streams import river_predictions
from streams_logs import smooth

import habitus
from habitus.horde.rules import RULES

HORDES = {
    "4 × 24, 50 dense": Workload(np.linspace(0.8, 0.99, 4), 24, 50, None),
    "nexting, 4 × 540": NEXTING,
    "nexting, 40 × 540": NEXTING._replace(gammas=np.tile(NEXTING.gammas, 10)),
}
_STEPS = 200


def prepared(rule, workload):
    horde = workload.horde(rule)
    horde.step_size = workload.step_size / 100  # Emphasis needs a small one.
    x, signals = workload.stream(_STEPS if workload.active else 20 * _STEPS)
    return horde, (x[:-1], signals, x[1:])


def updating(rule, workload):
    horde, arrays = prepared(rule, workload)
    steps = list(zip(*arrays, strict=True))

    def run():
        for x, signals, x_next in steps:
            horde.update(x, signals, x_next)

    return len(steps) / min(seconds(run) for _ in range(2))


def batch(rule, workload):
    horde, arrays = prepared(rule, workload)
    return len(arrays[0]) / min(seconds(horde.learn, *arrays) for _ in range(2))


def scanning(workload):
    return 1 / jax_seconds(workload, 10 if workload.active else 20 * _STEPS, repeats=2)[0]


def stepping(workload):
    """JAX as a live stream needs it: one call a step, with the weights updated in place."""
    import jax

    step = jax.jit(partial(jax_step(workload), True), donate_argnums=0)
    x, signals = workload.stream(1)
    shape = len(workload.gammas), workload.features, workload.signals
    carry = jax.numpy.zeros(shape), jax.numpy.zeros(shape[:2])

    def run(steps):
        nonlocal carry
        for _ in range(steps):
            carry, _ = step(carry, (x[0], signals[0], x[1]))
        jax.block_until_ready(carry)

    return steady_rate(run)


def hordes():
    for title, case, peer in (
        ("`Horde.update`", updating, ("TD(λ) in JAX, a call a step", stepping)),
        ("`Horde.learn`", batch, ("TD(λ) in one JAX `scan`", scanning)),
    ):
        table(title, HORDES, peer, [(f"`{rule}`", partial(case, rule)) for rule in RULES])


def log_of(signals, rows=None):
    rows = rows or 1_280_000 // signals
    return smooth(np.random.default_rng(0), rows, signals).round(4)


def as_csv(log):
    header = ",".join(["time", *(f"s{signal}" for signal in range(log.shape[1]))])
    table = np.column_stack([np.arange(len(log)) / 100, log])
    np.savetxt(text := io.BytesIO(), table, "%.10g", ",", header=header, comments="")
    return text.getvalue()


def live(named, signals):
    readings, update = list(log_of(signals, 1000)), habitus.Predictor().update
    if named:
        names = [f"s{signal}" for signal in range(signals)]
        readings = [dict(zip(names, row.tolist(), strict=True)) for row in readings]
    return steady_rate(lambda rows: [update(readings[row % 1000]) for row in range(rows)])


def whole_array(signals):
    log = log_of(signals, 128_000 // signals)
    habitus.Predictor().learn(log[:2])
    return len(log) / seconds(habitus.Predictor().learn, log)


def command(source, signals):
    log = log_of(signals)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "log.csv")).write_bytes(text := as_csv(log))
        if source == "pipe":
            return len(log) / command_seconds("-m", "habitus", "predict", "-", input=text)
        report = [] if source == "report" else ["--no-report"]
        return len(log) / command_seconds("-m", "habitus", "predict", path, *report)


def river_rate(signals):
    """Horizon 1 learns from every row, and three horizons need three sets of models."""
    log = log_of(signals, max(20_000 // signals, 10))
    river_predictions(log[:2], 1, 1e-3)
    return len(log) / (3 * seconds(river_predictions, log, 1, 1e-3))


def streams():
    rows = [
        ("`update`, array", partial(live, False)),
        ("`update`, dict", partial(live, True)),
        ("`learn`", whole_array),
        ("`habitus predict -`", partial(command, "pipe")),
        ("`habitus predict FILE --no-report`", partial(command, "file")),
        ("`habitus predict FILE`", partial(command, "report")),
    ]
    sizes = {f"{signals} signals": signals for signals in (6, 64, 640)}
    table("Predictor", sizes, ("river", river_rate), rows)
