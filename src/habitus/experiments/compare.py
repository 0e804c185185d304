"""Several agents, each with several seeds, on one task."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from habitus.core.errors import HabitusError, whole_number
from habitus.core.files import FilePath, write_saved
from habitus.experiments import folder as folders
from habitus.experiments.jobs import Failure
from habitus.experiments.plan import describe, plan_trials, resumed
from habitus.experiments.summary import by_agent, write_report
from habitus.experiments.trial import Run, run_trial
from habitus.experiments.workers import Workers


class Comparison(NamedTuple):
    runs: dict[str, list[Run]]
    """By agent, in the order of the seeds."""
    failures: list[str]
    report: Path


def compare(
    env: str,
    agents: Sequence[str] = ("habs", "flat"),
    seeds: int | Sequence[int] = 5,
    steps: int | None = None,
    out: FilePath | None = None,
    *,
    settings: Mapping[str, Any] | None = None,
    env_arguments: Mapping[str, Any] | None = None,
    episodes: int = 20,
    resume: bool = False,
    workers: Workers | None = None,
) -> Comparison:
    """Train in parallel and write a run folder. With `resume`, finished runs are skipped."""
    seeds = seeds if isinstance(seeds, Sequence) else range(whole_number("seeds", seeds, 1))
    trials = plan_trials(env, agents, seeds, steps, settings or {}, env_arguments or {}, episodes)
    trials = resumed(trials, out) if resume else trials
    plan, failures = describe(trials), []
    with workers or Workers() as pool:
        folder = folders.open_folder(out, plan, resume, may_differ=("seeds",))
        curves = folders.read_curves(folder)
        waiting = [trial for trial in trials if (trial.name, trial.seed) not in curves]
        for trial, result in pool.map(run_trial, waiting, f"comparing on {env}"):
            if isinstance(result, Failure):
                failures.append(f"{trial} failed: {result.cause}")
                continue
            write_saved(folders.agent_path(folder, trial.name, trial.seed), result.saved)
            curves[trial.name, trial.seed] = result.curve
            folders.write_curves(folder, curves)
    runs = [Run(t, curves[t.name, t.seed]) for t in trials if (t.name, t.seed) in curves]
    if not runs:
        raise HabitusError(f"Every run failed. {failures[0]}")
    return Comparison(by_agent(runs), failures, write_report(folder, runs, failures))
