"""Predictions about options, fed back as state, remember what an observation no longer shows."""

from functools import partial

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.agents.evaluation import evaluate
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm_estimate
from habitus.options.option import Option, Tabulated, tabulate
from habitus.reports.curves import Band, band_plot
from habitus.reports.page import Plot, Section
from habitus.worlds.small import TMaze

_STEPS, _MARKS = 100_000, 10
_PROOF = (
    "Only a turn at the junction ends an episode, and the junction looks the same under both "
    "signs. A policy with no memory, even a random one, takes the north arm with one chance p "
    "and the south arm with at most 1 − p whatever the sign was, and wins at most half the time. "
    "The optimum wins every time."
)


def t_maze_engine(seed: int, predictive: bool) -> Engine:
    """Its two options walk east and take one arm. Neither knows of the sign."""

    def take(arm: int, name: str) -> Tabulated:
        option = Option(
            lambda seen: arm if seen == TMaze.JUNCTION else TMaze.EAST, False, name=name
        )
        return tabulate(option, range(5), 4)

    options = [take(TMaze.NORTH, "north"), take(TMaze.SOUTH, "south")]
    state = ["north:reward", "south:reward"] if predictive else []
    return Engine(
        TMaze(), seed=seed, options=options, predictive_state=state, gamma=0.9, episode_limit=100
    )


def _curves(seed: int, steps: int) -> Array:
    engines = [t_maze_engine(seed, predictive) for predictive in (True, False)]
    return np.array(
        [
            [
                evaluate(e.learn(steps), TMaze(), 100, seed, max_steps=20).score
                for _ in range(_MARKS)
            ]
            for e in engines
        ]
    )


def run(bench: Bench) -> Findings:
    steps = bench.scaled(_STEPS // _MARKS)
    found = bench.workers.gather(partial(_curves, steps=steps), list(bench.seeds), "T-maze")
    curves = dict(zip(("predictive state", "no memory"), np.stack(found, -1), strict=True))
    ours, theirs = (curve[-1] for curve in curves.values())
    claim = Claim(
        "With predictive state the engine solves a T-maze that no memoryless policy can",
        "90% of optimal, where 50% is the limit without memory",
        f"{ours.mean():.0%} (worst seed {ours.min():.0%}); {theirs.mean():.0%} without it",
        ours.mean() >= 0.9,
    )
    marks = steps * np.arange(1, _MARKS + 1)
    bands = {label: Band(marks, *iqm_estimate(curve)) for label, curve in curves.items()}
    plot = Plot(band_plot({"steps": bands}, "share of episodes won"), "The greedy actor.")
    return Findings([claim], [Section("The T-maze", [_PROOF, plot])])
