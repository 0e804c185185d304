"""One trial in a run folder, with checkpoints that a killed run resumes from."""

from pathlib import Path

from habitus.agents.agent import Agent
from habitus.agents.callbacks import Callback, Checkpoint, Evaluate, TensorBoard
from habitus.core.files import read_saved
from habitus.experiments.folder import agent_path, read_curves, write_curves
from habitus.experiments.trial import Run, Trial, train


class _CheckpointWithCurve(Checkpoint):
    def __init__(self, every: int, folder: Path, trial: Trial, evaluations: Evaluate) -> None:
        super().__init__(every, agent_path(folder, trial.name, trial.seed))
        self.folder, self.curves = folder, {(trial.name, trial.seed): evaluations.curve}

    def __call__(self, agent: Agent) -> None:
        write_curves(self.folder, self.curves)  # First, so the curve is never behind the agent.
        super().__call__(agent)


def train_in(
    folder: Path,
    trial: Trial,
    checkpoint_every: int | None = None,
    stop_at: float | None = None,
    tensorboard: bool = False,
) -> Run:
    """Train from the folder's checkpoint, if it has one. Ctrl-C saves before it stops."""
    path, evaluations = agent_path(folder, trial.name, trial.seed), trial.evaluations()
    agent = trial.make_agent(read_saved(path) if path.exists() else None)
    earlier = read_curves(folder).get((trial.name, trial.seed), [])
    evaluations.curve += [point for point in earlier if point.steps <= agent.steps]
    agent.seconds = evaluations.curve[-1].seconds if evaluations.curve else 0.0

    every = checkpoint_every or max(trial.marks[-1] // 10, 1)
    save = _CheckpointWithCurve(every, folder, trial, evaluations)
    callbacks: list[Callback] = [save]
    if tensorboard:
        callbacks.append(TensorBoard(evaluations, folder / "tensorboard"))
    try:
        train(agent, evaluations, callbacks, stop_at, bar=True)
        if not evaluations.curve or evaluations.curve[-1].steps < agent.steps:
            evaluations(agent)
    except KeyboardInterrupt:
        save(agent)
        raise
    save(agent)
    return Run(trial, evaluations.curve)
