"""The default agent in the Cleaner, against the slides' flat network."""

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import comparison_sections, finals, steps_to
from habitus.experiments.trial import Trial, even_marks
from habitus.reports.style import short

_FLAT_STEPS = 8_000_000


def run(bench: Bench) -> Findings:
    groups = bench.run(
        Trial("cleaner", "habs", 0, even_marks(1_000_000, 5), episodes=30),
        Trial("cleaner", "flat", 0, even_marks(_FLAT_STEPS, 10), episodes=30),
    )
    ours, theirs = (finals(runs) for runs in groups.values())
    steps = steps_to(groups["habs"], iqm(theirs))
    claims = [
        Claim("habs cleans well", "70 deliveries", str(iqm_estimate(ours)), iqm(ours) >= 70),
        Claim(
            "It reaches the flat network's final score early",
            "a quarter of the steps",
            f"{iqm(theirs):.3g} after {short(steps)} against {short(bench.scaled(_FLAT_STEPS))}",
            steps <= bench.scaled(_FLAT_STEPS) / 4,
        ),
    ]
    return Findings(claims, comparison_sections(groups))
