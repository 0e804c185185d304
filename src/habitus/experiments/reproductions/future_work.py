"""The slides' future work: finding the abstraction, a third layer, and skills that transfer."""

from dataclasses import replace
from functools import partial

import numpy as np

from habitus.agents.habs.agent import Habs
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.summary import steps_to
from habitus.experiments.trial import Trial, log_marks
from habitus.reports.curves import box_plot
from habitus.reports.page import Plot, Section
from habitus.reports.style import short
from habitus.worlds.generated import generate_maze
from habitus.worlds.maze import Maze

_GOOD = 0.9
# `within` is the position in a hand-made area, so an agent that finds its own may not see it.
UNAIDED: dict[str, object] = {"abstraction": None, "skill_features": ["status", "radar"]}


def maze_trial(label: str, steps: int, settings: dict[str, object], **world: object) -> Trial:
    marks = log_marks(steps // 100, steps, 60)
    return Trial("maze", "habs", 0, marks, settings, world, 10, label, _GOOD)


def _adopt_skills(practice: int, further_maps: int, agent: Habs) -> None:
    """Skills from the Maze, carried through further maps in which only the hierarchy acts."""
    old = Habs("maze", seed=agent.seed).learn(practice)
    for number in range(further_maps):
        new = Habs(Maze(generate_maze(number)), seed=agent.seed, exploring_share=1)
        new.adopt_skills(old)
        old = new.learn(practice)
    agent.adopt_skills(old)


def run(bench: Bench) -> Findings:
    large = {"map": generate_maze(100, 110, 116), "max_steps": 5000}
    new = maze_trial("new skills", 200_000, {}, map=generate_maze(105))
    adopt = partial(_adopt_skills, bench.scaled(25_000))
    groups = bench.run(
        maze_trial("given abstraction", 300_000, {}),
        maze_trial("found abstraction", 300_000, UNAIDED),
        maze_trial("two layers", 1_500_000, {}, **large),
        maze_trial("three layers", 1_500_000, {"layers": 3}, **large),
        new,
        replace(new, label="skills from one map", prepare=partial(adopt, 0)),
        replace(new, label="skills from six maps", prepare=partial(adopt, 5)),
    )

    def claim(statement: str, first: str, second: str, factor: float, expected: str) -> Claim:
        ours, theirs = steps_to(groups[first], _GOOD), steps_to(groups[second], _GOOD)
        measured = f"{short(ours)} against {short(theirs)} steps to {_GOOD}"
        return Claim(
            statement, expected, measured, bool(np.isfinite(ours) and ours < factor * theirs)
        )

    claims = [
        claim(
            "The abstraction can be left out",
            "found abstraction",
            "given abstraction",
            3,
            "at most 3 times the steps",
        ),
        claim(
            "On ten times the cells, three layers beat two",
            "three layers",
            "two layers",
            1,
            "fewer steps",
        ),
        *(
            claim(
                f"{name.capitalize()} speed up a new one", name, "new skills", 0.5, "half the steps"
            )
            for name in ("skills from one map", "skills from six maps")
        ),
    ]
    steps = {name: np.array([run.steps_to(_GOOD) for run in runs]) for name, runs in groups.items()}
    plot = Plot(box_plot({f"steps to a score of {_GOOD}": steps}), "A dot is a seed.")
    return Findings(claims, [Section("Steps", [plot])])
