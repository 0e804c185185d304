"""The slides' future work: finding the abstraction, a third layer, and skills that transfer."""

from functools import partial

import numpy as np

from habitus.agents.habs import Habs
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.summary import by_agent, steps_to
from habitus.experiments.trial import Run, Trial, log_marks, train
from habitus.reports.curves import box_plot
from habitus.reports.page import Plot, Section
from habitus.reports.style import short
from habitus.worlds.generated import generate_maze

_GOOD = 0.9
# `within` is the position in a hand-made area, so an agent that finds its own may not see it.
_UNAIDED: dict[str, object] = {"abstraction": None, "skill_features": ["status", "radar"]}
# On a large map, random actions lose the object before it has been carried far.
_STEADY: dict[str, object] = {"skills.epsilon": 0.03, "high.wander": 0.15, "high.sweeps": 100}


def _trial(label: str, steps: int, settings: dict[str, object], **world: object) -> Trial:
    return Trial(
        "maze", "habs", 0, log_marks(steps // 100, steps, 40), settings, world, 10, label, _GOOD
    )


def _with_old_skills(trial: Trial, practice: int) -> Run:
    agent, evaluations = trial.make_agent(), trial.evaluations()
    assert isinstance(agent, Habs)
    agent.adopt_skills(Habs("maze", seed=trial.seed).learn(practice))
    train(agent, evaluations, stop_at=trial.stop_at)
    return Run(trial, evaluations.curve)


def run(bench: Bench) -> Findings:
    large, new = {"map": generate_maze(100, 110, 116), "max_steps": 5000}, generate_maze(105)
    groups = bench.run(
        _trial("given abstraction", 1_000_000, {}),
        _trial("found abstraction", 1_000_000, _UNAIDED),
        _trial("two layers", 1_500_000, _STEADY, **large),
        _trial("three layers", 1_500_000, {**_STEADY, "layers": 3}, **large),
        _trial("new skills", 1_000_000, {}, map=new),
    )
    trials = bench.expand(_trial("transferred skills", 1_000_000, {}, map=new))
    work = partial(_with_old_skills, practice=bench.scaled(150_000))
    groups |= by_agent(bench.workers.gather(work, trials, "transferred skills"))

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
        claim(
            "Transferred skills speed up a new map",
            "transferred skills",
            "new skills",
            0.5,
            "half the steps",
        ),
    ]
    steps = {name: np.array([run.steps_to(_GOOD) for run in runs]) for name, runs in groups.items()}
    plot = Plot(box_plot({f"steps to a score of {_GOOD}": steps}), "A dot is a seed.")
    return Findings(claims, [Section("Steps", [plot])])
