"""Does each part earn its place? The default agent, with one of them switched off."""

from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from habitus.agents.evaluation import evaluate
from habitus.agents.habs.agent import Habs
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.minigrid_abstraction import progress
from habitus.experiments.reproductions.future_work import UNAIDED, maze_trial
from habitus.experiments.statistics import iqm, probability_of_improvement
from habitus.experiments.summary import curves_plot, steps_to
from habitus.experiments.trial import Trial, even_marks
from habitus.options.skills.free import FreeSkill
from habitus.reports.page import Section
from habitus.reports.style import short

_VARIANTS: dict[str, dict[str, object]] = {
    "habs": {},
    "the free skill alone": {"skills.most": 0},
    "the habit alone": {"skills.most": 0, "exploring_share": 0},
}


def _explore_blindly(agent: Habs) -> None:
    cast(FreeSkill, agent.layer.free).weights[:] = 1


def _guess_no_way_back(agent: Habs) -> None:
    agent.layer.undoing = 0.0


_MECHANISMS: dict[str, dict[str, Any]] = {
    "skills": {"settings": {"skills.most": 0}},
    "the skills' replay": {"settings": {"skills.replay": 0}},
    "the skills' boredom": {"settings": {"skills.boredom": 0}},
    "the free skill's memory": {"prepare": _explore_blindly},
    "guessed ways back": {"prepare": _guess_no_way_back},
}


def _in_the_maze(
    bench: Bench, where: str, settings: dict[str, Any], parts: list[str]
) -> list[Claim]:
    whole = maze_trial("habs", 300_000, settings)
    groups = bench.run(whole, *(replace(whole, label=name, **_MECHANISMS[name]) for name in parts))
    steps = {name: steps_to(runs, 0.9) for name, runs in groups.items()}
    return [
        Claim(
            f"{where}, habs is slower without {name}",
            "more steps to 0.9",
            f"{short(steps[name])} against {short(steps['habs'])}",
            steps[name] > steps["habs"],
        )
        for name in parts
    ]


def _network_scores(seed: int, steps: int) -> list[float]:
    """Of a network habit by itself in the Maze, with and without the plan's guidance."""
    settings = ({"approximator": "network"} | off for off in ({}, {"guidance": 0}))
    agents = (Habs("maze", seed=seed, habit=each).learn(steps) for each in settings)
    return [evaluate(agent.habit(), episodes=20, seed=seed).score for agent in agents]


def _guidance(bench: Bench) -> Claim:
    work = partial(_network_scores, steps=bench.scaled(120_000))
    ours, theirs = np.transpose(bench.workers.gather(work, list(bench.seeds), "guidance"))
    return Claim(
        "In the Maze, a network habit is worse without the plan's guidance",
        "a lower score by itself",
        f"{iqm(theirs):.2f} against {iqm(ours):.2f}; guidance is better with probability "
        f"{probability_of_improvement(ours, theirs)}",
        iqm(ours) > iqm(theirs),
    )


def run(bench: Bench) -> Findings:
    claims, sections = _in_the_maze(bench, "In the Maze", {}, list(_MECHANISMS)), []
    claims += _in_the_maze(bench, "With a found abstraction", UNAIDED, ["guessed ways back"])
    claims.append(_guidance(bench))
    for name, steps in (("Unlock", 24_000), ("DoorKey-8x8", 64_000)):
        env, marks = f"minigrid:MiniGrid-{name}-v0", even_marks(steps, 4)[1:]
        groups = bench.run(
            *(
                Trial(env, "habs", 0, marks, {"abstraction": progress, **settings}, {}, 10, label)
                for label, settings in _VARIANTS.items()
            )
        )
        means = {
            label: [np.mean([p.score for p in run.curve]) for run in runs]
            for label, runs in groups.items()
        }
        ours = means.pop("habs")
        for label, theirs in means.items():
            chance = probability_of_improvement(ours, theirs)
            measured = (
                f"{iqm(ours):.2f} against {iqm(theirs):.2f}; better with probability {chance}"
            )
            claims.append(
                Claim(
                    f"On {name}, habs beats {label}",
                    "a higher mean score over the run",
                    measured,
                    iqm(ours) > iqm(theirs),
                )
            )
        sections.append(Section(name, [curves_plot(groups)]))
    return Findings(claims, sections)
