"""The slides' motive: skills form before any reward, and a random walk over them goes further."""

from functools import partial
from typing import NamedTuple

import numpy as np

from habitus.agents.agent import Agent
from habitus.agents.evaluation import act_out
from habitus.agents.flat.agent import Flat
from habitus.agents.habs_2007.agent import Habs2007
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm_estimate
from habitus.reports.curves import Band, band_plot
from habitus.reports.page import Plot, Section
from habitus.worlds.maze import Maze

_WALK, _WALKS, _PRACTICE = 1000, 20, 2_000_000


class _Outcome(NamedTuple):
    by_skills: Array
    by_actions: Array
    skills: set[str]


def _coverage(agent: Agent, seed: int) -> Array:
    """The share of the floor that a walk has touched after each step."""
    maze, random, shares = Maze(), Random(seed), np.zeros(_WALK)
    for walk in range(_WALKS):
        cells = [
            maze.core.cell for _ in act_out(agent, maze, seed * _WALKS + walk, False, random, _WALK)
        ]
        shares[np.unique(cells, return_index=True)[1]] += 1 / (_WALKS * maze.core.floor.cells)
    return shares.cumsum()


def _explore(seed: int, steps: int) -> _Outcome:
    # The high level picks uniformly and is shown no reward; skills never see it.
    agent = Habs2007("maze", seed=seed, high={"epsilon": 1, "reward_scale": 0}).learn(steps)
    walker = Flat("maze", seed=seed, epsilon=1)
    return _Outcome(_coverage(agent, seed), _coverage(walker, seed), set(agent.skill_names))


def run(bench: Bench) -> Findings:
    work = partial(_explore, steps=bench.scaled(_PRACTICE))
    by_skills, by_actions, skills = zip(
        *bench.workers.gather(work, list(bench.seeds), "walking"), strict=True
    )
    bands = {
        label: Band(np.arange(_WALK)[19::20] + 1, *iqm_estimate(100 * np.transpose(walks)[19::20]))
        for label, walks in (("random skills", by_skills), ("random actions", by_actions))
    }
    ours, theirs = bands.values()
    complete = sum(set(Maze.action_names) <= formed for formed in skills)
    claims = [
        Claim(
            f"Random skills cover more of the Maze in {_WALK:,} steps than random actions",
            "more",
            f"{ours.middle[-1]:.1f}% against {theirs.middle[-1]:.1f}% of the cells",
            ours.low[-1] > theirs.high[-1],
        ),
        Claim(
            "With no task reward, skills become the four directions, pickup and drop",
            "9 seeds in 10",
            f"{complete} of {len(skills)} seeds",
            complete >= 0.9 * len(skills),
        ),
    ]
    caption = f"Skills had {bench.scaled(_PRACTICE):,} steps of practice with no reward."
    return Findings(
        claims,
        [Section("Coverage", [Plot(band_plot({"steps": bands}, "% of cells visited"), caption)])],
    )
