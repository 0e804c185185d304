"""Eight copies of an environment teach the default agent nearly as much a step as one does."""

from functools import partial

import gymnasium
import numpy as np

from habitus.agents.callbacks import EarlyStop, Evaluate
from habitus.agents.habs.agent import Habs
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm
from habitus.experiments.trial import log_marks
from habitus.reports.style import short

# For each task, the score that counts as learned and the most steps.
_TASKS = {
    "CartPole-v1": (475, 100_000),
    "Taxi-v4": (7, 100_000),
    "habitus/Maze-v0": (0.9, 200_000),
}
_COPIES = 8


def _steps(seed: int, task: str, bench: Bench) -> list[float]:
    """With one copy, and with several."""
    needed, (score, most) = [], _TASKS[task]
    for count in (1, _COPIES):
        marks = log_marks(bench.scaled(most // 100), bench.scaled(most), 50)[1:]
        evaluations = Evaluate(marks, episodes=20, seed=2**40 + seed)
        agent = Habs(gymnasium.make_vec(task, count, "sync"), seed=seed)
        agent.learn(marks[-1], callbacks=[evaluations, EarlyStop(evaluations, score)])
        needed.append(agent.steps if evaluations.curve[-1].score >= score else np.inf)
    return needed


def run(bench: Bench) -> Findings:
    claims = []
    for task, (score, _) in _TASKS.items():
        work = partial(_steps, task=task, bench=Bench(scale=bench.scale))
        one, many = map(iqm, np.transpose(bench.workers.gather(work, bench.later_seeds, task)))
        claims.append(
            Claim(
                f"On {task}, {_COPIES} copies reach {score} in about the steps of one",
                "at most 1.25 times",
                f"{short(many)} against {short(one)}",
                bool(np.isfinite(many) and many <= 1.25 * one),
            )
        )
    return Findings(claims, [])
