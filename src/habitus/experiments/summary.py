"""Runs, grouped by agent, as statistics and report sections."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from habitus.core.files import read_saved
from habitus.core.part import Array
from habitus.experiments.folder import agent_path, read_plan
from habitus.experiments.replay import on_show
from habitus.experiments.statistics import iqm, iqm_estimate, probability_of_improvement
from habitus.experiments.trial import Run, Trial
from habitus.reports.curves import Band, band_plot, box_plot
from habitus.reports.page import Code, Plot, ReportTable, Section, write_page
from habitus.reports.portrait import portrait
from habitus.reports.style import short

Groups = Mapping[str, Sequence[Run]]


def by_agent(runs: Iterable[Run]) -> dict[str, list[Run]]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.trial.name, []).append(run)
    return groups


def finals(runs: Sequence[Run]) -> Array:
    return np.array([run.final for run in runs])


def steps_to(runs: Sequence[Run], score: float) -> float:
    """The interquartile mean of the steps at which each run first reached `score`."""
    return float(iqm([run.steps_to(score) for run in runs]))


def scores_table(groups: Groups) -> ReportTable:
    rows = [
        [
            name,
            len(runs),
            _summarised(finals(runs)),
            short(iqm([run.convergence_steps() for run in runs])),
            short(runs[0].curve[-1].steps),
            f"{iqm([run.curve[-1].seconds for run in runs]):.3g}",
        ]
        for name, runs in groups.items()
    ]
    return ReportTable(
        ["Agent", "Seeds", "Final score", "Steps to converge", "Steps", "Seconds"], rows
    )


def equal_terms_table(groups: Groups) -> ReportTable:
    """Each agent's latest score when the shortest run ended, by steps and by seconds."""
    everyone = [run for runs in groups.values() for run in runs]
    budgets = {axis: _shortest(everyone, axis) for axis in ("steps", "seconds")}
    rows = [
        [name, *(_summarised([_score_at(run, *at) for run in runs]) for at in budgets.items())]
        for name, runs in groups.items()
    ]
    header = [f"Score after {short(budget)} {axis}" for axis, budget in budgets.items()]
    return ReportTable(["Agent", *header], rows)


def _summarised(scores: Sequence[float] | Array) -> str:
    return str(iqm_estimate(scores)) if len(scores) > 1 else f"{scores[0]:.3g}"


def _shortest(runs: Iterable[Run], axis: str) -> float:
    return min(getattr(run.curve[-1], axis) for run in runs)


def _score_at(run: Run, axis: str, budget: float) -> float:
    so_far = [point for point in run.curve if getattr(point, axis) <= budget]
    return (so_far or run.curve[:1])[-1].score


def curves_plot(groups: Groups, log: bool = False) -> Plot:
    plots = {"environment steps": {}, "seconds of training": {}}  # type: ignore[var-annotated]
    for name, runs in groups.items():
        plots["environment steps"][name] = _band(runs, "steps")
        plots["seconds of training"][name] = _band(runs, "seconds")
    caption = "Interquartile mean over seeds, with its 95% bootstrap interval."
    return Plot(band_plot(plots, "score", log), caption)


def _band(runs: Sequence[Run], axis: str) -> Band:
    xs = [np.array([getattr(point, axis) for point in run.curve]) for run in runs]
    grid = np.median([x[: min(map(len, xs))] for x in xs], axis=0)
    # Each run counts with its latest evaluation at that moment.
    latest = [np.maximum(np.searchsorted(x, grid, "right") - 1, 0) for x in xs]
    scores = [
        np.array([p.score for p in run.curve])[i] for run, i in zip(runs, latest, strict=True)
    ]
    return Band(grid, *iqm_estimate(np.transpose(scores)))


def comparison_sections(groups: Groups, log: bool = False) -> list[Section]:
    boxes = {
        "steps to converge": {
            n: np.array([r.convergence_steps() for r in rs]) for n, rs in groups.items()
        },
        "final score": {name: finals(runs) for name, runs in groups.items()},
    }
    caption = "A dot is a seed. A run has converged once it keeps 90% of its own final gain."
    results: list[Any] = [scores_table(groups), curves_plot(groups, log)]
    if len(groups) > 1:
        results.insert(1, equal_terms_table(groups))
    if min(map(len, groups.values())) == 1:
        return [Section("Results", results)]
    results.append(Plot(box_plot(boxes), caption))
    if len(groups) > 1:
        results.append(_improvements(groups))
    return [Section("Results", results)]


def _improvements(groups: Groups) -> ReportTable:
    rows = []
    for (first, ours), (second, theirs) in combinations(groups.items(), 2):
        row = [
            f"{first} beats {second}",
            str(probability_of_improvement(finals(ours), finals(theirs))),
        ]
        for axis in ("steps", "seconds"):
            budget = _shortest((*ours, *theirs), axis)
            means = [[_mean_score(run, axis, budget) for run in runs] for runs in (ours, theirs)]
            row.append(str(probability_of_improvement(*means)))
        rows.append(row)
    return ReportTable(
        ["Probability that", "At the end", "Over equal steps", "Over equal seconds"], rows
    )


def _mean_score(run: Run, axis: str, budget: float) -> float:
    xs, scores = np.array([(getattr(point, axis), point.score) for point in run.curve]).T
    return float(np.interp(np.linspace(0, budget, 100), xs, scores).mean())


def typical(runs: Sequence[Run]) -> Run:
    """The run with the median final score: the one to show, since it is not the luckiest."""
    return sorted(runs, key=lambda run: run.final)[(len(runs) - 1) // 2]


def write_report(folder: Path, runs: Sequence[Run], problems: Sequence[str] = ()) -> Path:
    groups, plan = by_agent(runs), read_plan(folder)
    sections = [Section("Failed runs", problems)] if problems else []
    lengths = [run.curve[-1].steps for run in runs]
    sections += comparison_sections(groups, log=max(lengths) > 10 * min(lengths))
    for group in groups.values():
        sections += _portrait(folder, typical(group).trial)
    shown = "Pictures of one agent show the seed with the median final score."
    sections.append(Section("Settings", [shown, Code(json.dumps(plan, indent=2))]))
    return write_page(folder, f"{', '.join(groups)} on {plan['env']}", sections)


def _portrait(folder: Path, trial: Trial) -> list[Section]:
    """It needs the user's environment once more, whose failure must not cost the report."""
    try:
        with on_show(trial, read_saved(agent_path(folder, trial.name, trial.seed))) as agent:
            return portrait(agent, trial.name)
    except Exception as error:
        note = f"The report has no pictures of {trial.name}. {type(error).__name__}: {error}"
        warnings.warn(note, stacklevel=2)
        return [Section(f"Pictures of {trial.name}", [note])]
