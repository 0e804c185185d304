"""The Maze's drop zone moves, unannounced. How many steps until the habit is good again?"""

from functools import partial
from typing import cast

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.agents.evaluation import evaluate
from habitus.agents.saving import saved_copy
from habitus.core.files import Saved
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.habits.actor import ActorHabit
from habitus.reports.curves import box_plot
from habitus.reports.page import Plot, Section
from habitus.reports.style import short
from habitus.worlds.maze import Maze

_BEFORE, _AFTER, _MOVES, _GOOD, _SIDE = 200_000, 1_000_000, 2, 0.9, 3
# With no options the engine has only optimism to explore by, so it gets several amounts.
_OPTIMISMS = (0.0, 0.001, 0.01)


def moved_maze(seed: int) -> Maze:
    """The zone is on any free square that leaves the number of areas, and so the spaces, alone."""
    old, rng = Maze(), np.random.default_rng(seed)
    while True:
        marks = np.array(old.core.floor.text)
        marks[marks == "D"] = "."
        row, column = rng.integers(1, np.array(marks.shape) - _SIDE)
        if ((zone := marks[row : row + _SIDE, column : column + _SIDE]) == ".").all():
            zone[:] = "D"
            if (
                new := Maze("\n".join(map("".join, marks)))
            ).observation_space == old.observation_space:
                return new


def steps_to_recover(trained: Saved, move: int, limit: int, optimism: float | None) -> float:
    """With an `optimism`, the engine keeps all that it knows but plans with actions only."""
    engine = Engine.from_saved(trained, moved_maze(move))
    if optimism is not None:
        engine.machine.skills.advising, engine.layer.skills.replay = False, 0.0
        cast(ActorHabit, engine.machine.habit).planner.optimism = optimism
    first = engine.steps
    while (taken := engine.steps - first) < limit:
        engine.learn(min(max(1000, taken // 10), limit - taken))
        if evaluate(engine, episodes=20).score >= _GOOD:
            return engine.steps - first
    return np.inf


def _after_moves(seed: int, bench: Bench) -> list[list[float]]:
    trained = saved_copy(Engine("maze", seed=seed).learn(bench.scaled(_BEFORE)))
    return [
        [steps_to_recover(trained, move, bench.scaled(_AFTER), x) for x in (None, *_OPTIMISMS)]
        for move in range(seed * _MOVES, (seed + 1) * _MOVES)
    ]


def run(bench: Bench) -> Findings:
    work = partial(_after_moves, bench=Bench(scale=bench.scale))
    needed = np.vstack(bench.workers.gather(work, list(bench.seeds), "moving the zone"))
    steps = {"with its skills": needed[:, 0], "with actions only": needed[:, 1:].min(axis=1)}
    limit = bench.scaled(_AFTER)
    ours, theirs = (float(np.median(np.minimum(each, limit))) for each in steps.values())
    counts = " and ".join(str(np.isfinite(each).sum()) for each in steps.values())
    claim = Claim(
        f"After the zone moves, skills bring the habit back to {_GOOD} sooner than actions alone",
        "a third of the steps",
        f"{short(ours)} against {short(theirs)}, where runs stop at {short(limit)}; "
        f"{counts} of {len(needed)} recover",
        ours <= theirs / 3,
    )
    caption = "A dot is a move. Actions get the best of three amounts of optimism for each."
    return Findings([claim], [Section("Steps", [Plot(box_plot({"real steps": steps}), caption)])])
