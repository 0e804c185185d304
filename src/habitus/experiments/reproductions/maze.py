"""The slides' first experiment: HABS is an order of magnitude faster, smaller and suboptimal."""

from typing import cast

import numpy as np

from habitus.agents.habs_2007.agent import Habs2007
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import comparison_sections, finals, steps_to, typical
from habitus.experiments.trial import Trial, log_marks
from habitus.reports.portrait import portrait
from habitus.reports.style import short
from habitus.worlds.maze import Maze


def run(bench: Bench) -> Findings:
    def trial(agent: str, steps: int) -> Trial:
        return Trial("maze", agent, 0, log_marks(200_000, steps), episodes=100)

    groups = bench.run(trial("habs-2007", 10_000_000), keep=True)
    groups |= bench.run(trial("flat", 150_000_000), trial("flat-sweeping", 10_000_000))
    habs, flat = groups["habs-2007"], groups["flat"]
    agents = [cast(Habs2007, each.trial.make_agent(each.saved)) for each in habs]

    ours, theirs, sweeping = (steps_to(runs, 0.5) for runs in groups.values())
    maze = Maze()
    table = maze.core.floor.cells * (maze.core.floor.cells + 1) * len(maze.action_names)
    size = max(agent.size for agent in agents)
    complete = sum(set(maze.action_names) <= set(agent.skill_names) for agent in agents)
    claims = [
        Claim(
            "HABS reaches a score of 0.5 an order of magnitude sooner than flat Q-learning",
            "a tenth of the steps",
            f"{short(ours)} against {short(theirs)} ({short(sweeping)} with sweeping)",
            np.isfinite(ours) and ours <= theirs / 10,
        ),
        Claim(
            "It ends suboptimal, but not far off",
            "0.75 or more",
            f"{iqm_estimate(finals(habs))} against {iqm_estimate(finals(flat))}",
            iqm(finals(habs)) >= 0.75,
        ),
        Claim(
            "It stores far fewer values than a full flat table",
            "a fiftieth",
            f"at most {size:,} against {table:,}",
            size <= table / 50,
        ),
        Claim(
            "Its skills become the four directions, pickup and drop",
            "9 seeds in 10",
            f"{complete} of {len(agents)} seeds",
            complete >= 0.9 * len(agents),
        ),
    ]
    shown = agents[habs.index(typical(habs))]
    return Findings(claims, comparison_sections(groups, log=True) + portrait(shown, "habs-2007"))
