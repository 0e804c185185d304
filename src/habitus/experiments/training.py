"""One trial in a run folder, with checkpoints that a killed run resumes from."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from habitus.agents.agent import Agent
from habitus.agents.callbacks import Checkpoint, Evaluate, TensorBoard
from habitus.agents.environments import Env
from habitus.agents.experience.log import Log
from habitus.agents.registry import agent_class
from habitus.agents.watching import OffPolicyAgent
from habitus.agents.wiring import Wiring
from habitus.core.errors import DivergenceError, InputError
from habitus.core.files import read_saved
from habitus.core.interrupts import deferred_interrupt
from habitus.experiments.folder import agent_path, read_curves, write_curves
from habitus.experiments.trial import Run, Trial, train


class Lesson(NamedTuple):
    """A log to learn from before the first step in the environment."""

    data: str
    passes: int


def after_lesson(trial: Trial, lesson: Lesson, env: Env, interacts: bool) -> Trial:
    """Check the log. The trial's own steps, if it `interacts`, come after the logged ones."""
    if not issubclass(agent_class(trial.agent), OffPolicyAgent):
        raise InputError(f"--data needs the agent habs, engine or opaca, not {trial.agent}.")
    logged = lesson.passes * Log(lesson.data, Wiring.of(env, {}, trial.seed)).length
    return replace(trial, marks=(0, *(logged + m for m in (trial.marks if interacts else [0]))))


class _CheckpointWithCurve(Checkpoint):
    def __init__(self, every: int, folder: Path, trial: Trial, evaluations: Evaluate) -> None:
        super().__init__(every, agent_path(folder, trial.name, trial.seed))
        self.folder, self.curves = folder, {(trial.name, trial.seed): evaluations.curve}

    def __call__(self, agent: Agent) -> None:
        with deferred_interrupt():
            write_curves(self.folder, self.curves)  # First, so it is never behind the agent.
            super().__call__(agent)


def train_in(
    folder: Path,
    trial: Trial,
    checkpoint_every: int | None = None,
    stop_at: float | None = None,
    tensorboard: bool = False,
    env: Env | None = None,
    lesson: Lesson | None = None,
) -> Run:
    """Train from the folder's checkpoint, if it has one. Whatever stops it, it saves first.

    The first checkpoint comes after the `lesson`, so one that was stopped begins again.
    """
    path, evaluations = agent_path(folder, trial.name, trial.seed), trial.evaluations()
    every = checkpoint_every or max(trial.marks[-1] // 10, 1)
    save = _CheckpointWithCurve(every, folder, trial, evaluations)
    logs = [TensorBoard(evaluations, folder / "tensorboard")] if tensorboard else []

    def catch_up(agent: Agent) -> None:
        if not evaluations.curve or evaluations.curve[-1].steps < agent.steps:
            for callback in (evaluations, *logs):
                callback(agent)

    with trial.open_agent(read_saved(path) if path.exists() else None, env) as agent:
        earlier = read_curves(folder).get((trial.name, trial.seed), [])
        evaluations.curve += [point for point in earlier if point.steps <= agent.steps]
        agent.seconds = evaluations.curve[-1].seconds if evaluations.curve else 0.0
        if lesson and not path.exists():
            catch_up(agent)
            save(agent.learn_from(*lesson, progress_bar=True))
        try:
            if agent.steps in trial.marks:  # It is new, or was stopped in an evaluation.
                catch_up(agent)
            train(agent, evaluations, [*logs, save], stop_at, bar=True)
            catch_up(agent)
        except DivergenceError:
            raise  # The last checkpoint is worth more.
        except BaseException:
            save(agent)
            raise
        save(agent)
    return Run(trial, evaluations.curve)
