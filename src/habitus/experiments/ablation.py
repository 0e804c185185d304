"""Does the hierarchy earn its place? The same habit, bonuses and replay, with skills off."""

import numpy as np

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.minigrid_abstraction import progress
from habitus.experiments.statistics import iqm, probability_of_improvement
from habitus.experiments.summary import curves_plot
from habitus.experiments.trial import Trial, even_marks
from habitus.reports.page import Section

_VARIANTS: dict[str, dict[str, object]] = {
    "habs": {},
    "random actions for skills": {"skills.most": 0},
    "the habit alone": {"skills.most": 0, "exploring_share": 0},
}


def run(bench: Bench) -> Findings:
    claims, sections = [], []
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
