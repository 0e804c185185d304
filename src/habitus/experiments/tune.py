"""Searching an agent's settings with Optuna."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from habitus.core.errors import HabitusError, missing_extra
from habitus.core.files import Saved, replacing
from habitus.core.settings import dotted, merged
from habitus.experiments.jobs import Failure
from habitus.experiments.search_space import SearchSpace
from habitus.experiments.trial import Run, Trial, run_trial
from habitus.experiments.workers import Workers

try:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock
except ImportError:
    raise missing_extra("tune") from None

TUNING_SEEDS = 1_000_000
"""The first seed that tuning uses, far from those of `compare`."""

# Fixed, so that a study is the same however many workers run it.
_CANDIDATES_AT_ONCE, _STAGES = 4, 4
_State = optuna.trial.TrialState


@dataclass
class _Stage:
    """One seed of one candidate, between two chances to be pruned."""

    candidate: optuna.Trial
    trial: Trial
    saved: Saved | None = None


class Tuned(NamedTuple):
    best: dict[str, Any]
    best_score: float
    default_score: float
    """Of the settings as they were, on the same seeds."""


def tune(
    folder: Path, trials: list[Trial], space: SearchSpace, candidates: int, workers: Workers
) -> Tuned:
    """Bring the folder's study to `candidates` finished ones.

    `trials` are one agent's seeds. The objective is the mean of their learning curves, which
    rewards both learning early and ending well. The first candidate is the settings as they are.
    """
    study = _open_study(folder / "study.log")
    while True:
        done = len(study.get_trials(states=[_State.COMPLETE, _State.PRUNED]))
        defaults = [t for t in study.get_trials(states=[_State.COMPLETE]) if not t.params]
        if defaults and done >= candidates:
            return Tuned(study.best_params, study.best_value, defaults[0].values[0])
        study.sampler = optuna.samplers.TPESampler(seed=len(study.trials), constant_liar=True)
        batch = [study.ask() for _ in range(np.clip(candidates - done, 1, _CANDIDATES_AT_ONCE))]
        stages = []
        for index, candidate in enumerate(batch):
            chosen = _suggest(candidate, space) if defaults or index else {}
            stages += [
                _Stage(candidate, replace(t, settings=merged(t.settings, chosen))) for t in trials
            ]
        _race(study, stages, workers, f"candidates {done + 1} to {done + len(batch)}")


def write_config(
    folder: Path, agent: str, fixed: Mapping[str, object], best: Mapping[str, object]
) -> Path:
    given = {k: v for k, v in dotted(fixed).items() if not callable(v) and v is not None}
    lines = [f"{key} = {json.dumps(value)}" for key, value in {**given, **best}.items()]
    with replacing(folder / "best.toml") as scratch:
        scratch.write_text("\n".join([f"[{agent}]", *lines, ""]))
    return folder / "best.toml"


def _open_study(path: Path) -> optuna.Study:
    """A killed search may have left its lock, half a line, and candidates that never ended."""
    Path(f"{path}.lock").unlink(missing_ok=True)
    if path.exists():
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # The default lock is a symbolic link, which Windows lets few users make.
    journal = JournalFileBackend(str(path), JournalFileOpenLock(str(path)))
    study = optuna.create_study(
        storage=optuna.storages.JournalStorage(journal),
        study_name="habitus",
        direction="maximize",
        pruner=optuna.pruners.MedianPruner(n_startup_trials=_CANDIDATES_AT_ONCE),
        load_if_exists=True,
    )
    for cut_off in study.get_trials(states=[_State.RUNNING]):
        study.tell(cut_off.number, state=_State.FAIL)
    return study


def _suggest(candidate: optuna.Trial, space: SearchSpace) -> dict[str, Any]:
    for name, choices in space.items():
        if isinstance(choices, list):
            candidate.suggest_categorical(name, choices)
        else:
            low, high = choices
            draw = candidate.suggest_int if isinstance(low, int) else candidate.suggest_float
            draw(name, low, high, log=low > 0)
    return candidate.params


def _continue(job: tuple[Trial, Saved | None]) -> Run:
    return run_trial(job[0], saved=job[1])


def _race(study: optuna.Study, stages: list[_Stage], workers: Workers, title: str) -> None:
    """Train all the candidates a stage at a time, dropping those that fall behind."""
    scores: dict[optuna.Trial, list[float]] = {stage.candidate: [] for stage in stages}
    marks = stages[0].trial.marks
    for rung, last in enumerate(np.linspace(0, len(marks), _STAGES + 1).astype(int)[1:]):
        stages = [stage for stage in stages if stage.candidate in scores]
        jobs = [
            (replace(stage.trial, marks=marks[: max(last, 2)]), stage.saved) for stage in stages
        ]
        for stage, run in zip(stages, workers.in_order(_continue, jobs, title), strict=True):
            if not isinstance(run, Failure):
                stage.saved = run.saved
                scores.get(stage.candidate, []).extend(point.score for point in run.curve)
            elif not run.cause.startswith("DivergenceError") or not stage.candidate.params:
                raise HabitusError(f"{stage.trial} failed: {run.cause}")
            elif scores.pop(stage.candidate, None) is not None:
                study.tell(stage.candidate, state=_State.PRUNED)
        for candidate in list(scores):
            candidate.report(value := float(np.mean(scores[candidate])), rung)
            if rung == _STAGES - 1:
                study.tell(candidate, value)
            elif candidate.params and candidate.should_prune():
                study.tell(candidate, state=_State.PRUNED)
                del scores[candidate]
