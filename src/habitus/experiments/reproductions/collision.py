"""Ghiassian and Sutton's (2021) comparison of off-policy rules, at each rule's best step size."""

from functools import partial
from typing import NamedTuple

import numpy as np

from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.horde.horde import Horde
from habitus.horde.question import Question
from habitus.reports.curves import Band, band_plot
from habitus.reports.page import Plot, Section
from habitus.worlds import collision

STEPS = 20_000

RUNS_A_SEED = 20
"""The luck of the features decides most of a run's error. Ten seeds halve the error bars."""


class Entry(NamedTuple):
    rule: str
    lam: float
    step_size: float
    published: float
    recomputed: float
    """By a plain NumPy script that shares no code with habitus."""
    spread: float
    """The error bar of `recomputed`."""


ENTRIES = {
    "TD(0)": Entry("td", 0, 2**-5, 0.32, 0.326, 0.02),
    "TDRC(0)": Entry("tdrc", 0, 2**-5, 0.33, 0.327, 0.02),
    "TD(1)": Entry("td", 1, 2**-8, 0.10, 0.108, 0.004),
    "ETD(0)": Entry("etd", 0, 2**-8, 0.12, 0.126, 0.006),
    "Tree Backup(1)": Entry("tree-backup", 1, 2**-6, 0.16, 0.163, 0.009),
}


def marks_until(steps: int) -> Array:
    """When the error is measured: most often at first, while it falls fastest."""
    return np.unique(np.rint(steps * np.linspace(0, 1, 41) ** 2)).astype(int)


def curves(run_number: int, marks: Array) -> Array:
    """Each entry's value error at each mark, from one experience."""
    random = np.random.default_rng(run_number)
    features = collision.draw_features(random)
    arrays = collision.experience(marks[-1], features, random)
    weights = np.zeros((len(ENTRIES), len(marks), collision.FEATURES))
    for row, (rule, lam, step_size, *_) in enumerate(ENTRIES.values()):
        questions = [Question(collision.GAMMA, lam)]
        horde = Horde(collision.FEATURES, 1, questions, rule=rule, step_size=step_size)
        for look in range(1, len(marks)):
            steps = slice(marks[look - 1], marks[look])
            horde.learn(**{name: values[steps] for name, values in arrays.items()})
            weights[row, look] = horde.weights[0, :, 0]
    return collision.value_error(weights, features)


def claims_about(errors: Array, marks: Array) -> list[Claim]:
    """`errors` is indexed by run, entry and mark."""
    means, claims = np.trapezoid(errors, marks) / marks[-1], []
    for (name, entry), runs in zip(ENTRIES.items(), means.T, strict=True):
        mean, spread = runs.mean(), runs.std(ddof=1) / np.sqrt(len(runs))
        claims.append(
            Claim(
                f"The mean value error of {name} is as published",
                f"{entry.published:.2f}; recomputed {entry.recomputed} ± {entry.spread}",
                f"{mean:.3f} ± {spread:.3f}",
                abs(mean - entry.recomputed) <= entry.spread + spread,
            )
        )
    return claims


def run(bench: Bench) -> Findings:
    marks = marks_until(bench.scaled(STEPS))
    numbers = [seed * RUNS_A_SEED + each for seed in bench.seeds for each in range(RUNS_A_SEED)]
    work = partial(curves, marks=marks)
    errors = np.array(bench.workers.gather(work, numbers, "collision"))
    means, spreads = errors.mean(axis=0), errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
    bands = {
        name: Band(marks, mean, mean - spread, mean + spread)
        for name, mean, spread in zip(ENTRIES, means, spreads, strict=True)
    }
    caption = (
        f"Means of {len(errors)} runs, each with features of its own, and their standard errors. "
        "A claim holds when our error bar overlaps the recomputed one."
    )
    plot = Plot(band_plot({"steps": bands}, "value error"), caption)
    return Findings(claims_about(errors, marks), [Section("Learning curves", [plot])])
