"""The slides' second experiment: neural HABS against one flat network with the same sensors."""

from collections.abc import Sequence

import numpy as np

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import comparison_sections, finals, steps_to, typical
from habitus.experiments.trial import Trial, even_marks
from habitus.reports.portrait import portrait
from habitus.reports.style import short

_GOOD = 30


def run(bench: Bench) -> Findings:
    marks = even_marks(8_000_000)
    trials = [Trial("cleaner", agent, 0, marks, episodes=30) for agent in ("habs-2007", "flat")]
    groups = bench.run(*trials, keep=True)
    habs, flat = both = groups["habs-2007"], groups["flat"]

    steps = [steps_to(runs, _GOOD) for runs in both]
    seconds = [
        n * iqm([r.curve[-1].seconds / r.curve[-1].steps for r in runs])
        for n, runs in zip(steps, both, strict=True)
    ]
    scores = [iqm(finals(runs)) for runs in both]
    score_spread = [float(np.std(finals(runs))) for runs in both]
    time_spread = [
        float(np.std([min(r.rise_steps(), r.curve[-1].steps) for r in runs])) for runs in both
    ]

    def pair(values: Sequence[float]) -> str:
        return f"{short(values[0])} against {short(values[1])}"

    reached = bool(np.isfinite(steps[0]))
    claims = [
        Claim(
            "HABS learns the task",
            "35 deliveries",
            str(iqm_estimate(finals(habs))),
            scores[0] >= 35,
        ),
        Claim(
            f"It is much faster to {_GOOD} deliveries, in steps",
            "half or less",
            pair(steps),
            reached and steps[0] <= steps[1] / 2,
        ),
        Claim(
            f"It is much faster to {_GOOD} deliveries, in seconds",
            "half or less",
            pair(seconds),
            reached and seconds[0] <= seconds[1] / 2,
        ),
        Claim(
            "It is only slightly suboptimal",
            "90% of flat's score",
            f"{scores[0]:.3g} against {iqm_estimate(finals(flat))}",
            scores[0] >= 0.9 * scores[1],
        ),
        Claim(
            "Flat's final score varies more",
            "a larger deviation",
            pair(score_spread),
            score_spread[0] < score_spread[1],
        ),
        Claim(
            "Flat's steps to first reach 90% of its gain vary far more",
            "twice the deviation",
            pair(time_spread),
            time_spread[0] < time_spread[1] / 2,
        ),
    ]
    shown = typical(habs)
    return Findings(
        claims,
        comparison_sections(groups) + portrait(shown.trial.make_agent(shown.saved), "habs-2007"),
    )
