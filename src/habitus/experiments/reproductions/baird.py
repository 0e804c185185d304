"""Baird's counterexample: off-policy TD diverges, and the horde's default rule does not."""

from contextlib import suppress
from functools import partial

import numpy as np

from habitus.core.errors import DivergenceError
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.horde.horde import Horde
from habitus.horde.question import Question
from habitus.reports.curves import Band, band_plot
from habitus.reports.page import Plot, Section
from habitus.worlds import baird

STEPS, CONVERGED = 1_000_000, 0.01


def curves(seed: int, marks: Array) -> Array:
    """The value error at each mark under `td` and under the defaults: ∞ once it has diverged."""
    errors, questions = np.full((2, len(marks)), np.inf), [Question(baird.GAMMA)]
    build = partial(Horde, 8, 1, questions, initial_weights=baird.INITIAL_WEIGHTS)
    for row, horde in enumerate([build(rule="td"), build()]):
        random = np.random.default_rng(seed)
        with suppress(DivergenceError):
            for look, steps in enumerate(np.diff(marks, prepend=0)):
                horde.learn(**baird.experience(steps, random))
                errors[row, look] = baird.value_error(horde.weights[0, :, 0].astype(float))
    return errors


def run(bench: Bench) -> Findings:
    marks = np.unique(np.geomspace(1, bench.scaled(STEPS), 60).round().astype(int))
    runs = bench.workers.gather(partial(curves, marks=marks), list(bench.seeds), "baird")
    td, default = np.swapaxes(runs, 0, 1)
    diverged, worst = np.isinf(td[:, -1]).sum(), default[:, -1].max()
    start = baird.value_error(baird.INITIAL_WEIGHTS)
    claims = [
        Claim(
            "TD diverges, and the horde says so",
            "every seed",
            f"{diverged} of {len(td)} seeds",
            diverged == len(td),
        ),
        Claim(
            "The default rule, TDRC, converges",
            f"a value error below {CONVERGED}",
            f"from {start:.2f} to at most {worst:.1g}",
            worst < CONVERGED,
        ),
    ]
    bands = {}
    for name, errors in [("td", td), ("tdrc", default)]:
        shown = np.isfinite(errors).all(axis=0)
        spread = np.percentile(np.log10(errors[:, shown]), [50, 0, 100], axis=0)
        bands[name] = Band(marks[shown], *spread)
    figure = band_plot({"steps": bands}, "log₁₀ of the value error", log=True)
    plot = Plot(figure, "The median and the range over seeds, at the default step size.")
    return Findings(claims, [Section("Learning curves", [plot])])
