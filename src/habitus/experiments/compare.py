"""Several agents, each with several seeds, on one task."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from habitus.core.errors import HabitusError, whole_number
from habitus.core.files import FilePath, write_saved
from habitus.experiments import folder as folders
from habitus.experiments.jobs import Failure
from habitus.experiments.plan import describe, plan_trials, plan_variants, resumed
from habitus.experiments.summary import by_agent, write_report
from habitus.experiments.trial import Run, run_trial
from habitus.experiments.workers import Workers


class Comparison(NamedTuple):
    runs: dict[str, list[Run]]
    """By agent or variant, in the order of the seeds."""
    failures: list[str]
    report: Path


def compare(
    env: str,
    agents: Sequence[str] | None = None,
    seeds: int | Sequence[int] = 5,
    steps: int | None = None,
    out: FilePath | None = None,
    *,
    settings: Mapping[str, object] | None = None,
    variants: Mapping[str, Mapping[str, object]] | None = None,
    env_arguments: Mapping[str, object] | None = None,
    episodes: int = 20,
    resume: bool = False,
    workers: Workers | None = None,
) -> Comparison:
    """Train each agent with each seed, in parallel, and write a run folder with a report.

    Args:
        env: A Gymnasium id, `module:Class`, or the name of a built-in world.
        agents: Their names, as in `make_agent`; by default habs and flat, or habs for `variants`.
        seeds: How many, or which.
        steps: For each run; by default 200,000, or what a built-in world needs.
        out: The folder to write; by default a new one under `runs/`.
        settings: Each goes to every agent that has it, or to one if it is under that one's name.
        variants: Names, each with settings that are laid over `settings`. They set one agent
            beside itself, and take its place in the results.
        env_arguments: Keywords for the environment.
        episodes: For each evaluation.
        resume: Whether to continue in `out`, and skip the runs that finished.
        workers: Where to run; by default in a process for each core.
    """
    seeds = seeds if isinstance(seeds, Sequence) else range(whole_number("seeds", seeds, 1))
    if agents is None:
        agents = ("habs", "flat") if variants is None else ("habs",)
    trials = plan_trials(env, agents, seeds, steps, settings or {}, env_arguments or {}, episodes)
    trials = trials if variants is None else plan_variants(trials, variants)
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
            assert result.saved
            write_saved(folders.agent_path(folder, trial.name, trial.seed), result.saved)
            curves[trial.name, trial.seed] = result.curve
            folders.write_curves(folder, curves)
    runs = [Run(t, curves[t.name, t.seed]) for t in trials if (t.name, t.seed) in curves]
    if not runs:
        raise HabitusError(f"Every run failed. {failures[0]}")
    return Comparison(by_agent(runs), failures, write_report(folder, runs, failures))
