"""Sutton's hypothesis: skills need not be executed. The engine organises its own in the Maze."""

from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import curves_plot, finals, steps_to
from habitus.experiments.trial import Trial, log_marks
from habitus.reports.page import Section
from habitus.reports.style import short

_STEPS, _GOOD, _FLAT = 500_000, 0.95, "engine with no options"
_AGENTS: dict[str, tuple[str, dict[str, object]]] = {
    "engine": ("engine", {}),
    "engine, executing its skills": ("engine", {"execute": True}),
    "habs": ("habs", {}),
    "habs, executing nothing": ("habs", {"execute": False}),
    _FLAT: ("engine", {"options": 0, "planning.optimism": None}),
}


def run(bench: Bench) -> Findings:
    marks = log_marks(5000, _STEPS, 50)
    groups = bench.run(
        *(
            Trial("maze", agent, 0, marks, settings, {}, 20, label, final_episodes=100)
            for label, (agent, settings) in _AGENTS.items()
        )
    )
    claims = [
        Claim(
            f"From nothing, {label} {'fails in' if label == _FLAT else 'masters'} the Maze",
            f"{'no ' * (label == _FLAT)}{_GOOD} within {short(_STEPS)} steps",
            f"{iqm_estimate(finals(runs))}, worst {finals(runs).min():.2f}; first 0.5 after "
            f"{short(steps_to(runs, 0.5))} and {_GOOD} after {short(steps_to(runs, _GOOD))}",
            (iqm(finals(runs)) >= _GOOD) != (label == _FLAT),
        )
        for label, runs in groups.items()
    ]
    return Findings(claims, [Section("The Maze", [curves_plot(groups, log=True)])])
