"""Learning from logs with no interaction, and from a few demonstrations before it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from habitus.agents.callbacks import EarlyStop
from habitus.agents.drivers import Transition
from habitus.agents.environments import make_env
from habitus.agents.evaluation import evaluate
from habitus.agents.habs.agent import Habs
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.minigrid_abstraction import progress
from habitus.experiments.minigrid_expert import Expert
from habitus.experiments.recording import Arrays, as_arrays, history, mean_return, rollout
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.trial import Trial, log_marks
from habitus.reports.style import short

_CART, _LOGGED, _BALANCED = "CartPole-v1", 30_000, 475
_CLIFF, _CLIFF_LOGGED = "CliffWalking-v1", 500
_CORRIDOR, _SHOWN, _SOLVED = "minigrid:MiniGrid-KeyCorridorS3R3-v0", 5, 0.8
_MARKS = log_marks(5000, 500_000, 41)[1:]
_RECORDING = 10**6  # Added to a seed, so that a log shares no episode with its learner.

_Behaviour = Callable[[int, int], list[Transition]]
"""From a seed and a number of steps."""

HABITS: dict[str, dict[str, float]] = {
    "default": {},
    "no caution": {"caution": 0},
    "whole traces": {"log_trace": 1},
    "no share": {"log_share": 0},
}


def _balance(seen: Array) -> int:
    return int(seen @ [0.1, 0.5, 10, 2] > 0)


def _follow_lean(seen: Array) -> int:
    return int(seen[2] > 0)


def _skirt_cliff(square: int) -> int:
    """Up to the top row, along it and down: 17 steps where 13 would do."""
    row, column = divmod(square, 12)
    return 2 if column == 11 else 0 if row else 1


def _scripted(
    env: str, policy: Callable[..., int], noise: float, seed: int, steps: int
) -> list[Transition]:
    return list(islice(rollout(make_env(env), policy, noise, seed), steps))


def _learning(seed: int, steps: int) -> list[Transition]:
    return history(Habs(_CART, seed=seed), steps)


GOOD: dict[str, _Behaviour] = {
    "a learner's own history": _learning,
    "a good policy": partial(_scripted, _CART, _balance, 0.0),
    "a good policy with 30% noise": partial(_scripted, _CART, _balance, 0.3),
}
POOR: dict[str, _Behaviour] = {
    "random actions": partial(_scripted, _CART, _balance, 1.0),
    "following the lean": partial(_scripted, _CART, _follow_lean, 0.1),
    "skirting the cliff": partial(_scripted, _CLIFF, _skirt_cliff, 0.05),
}


def offline_scores(seed: int, behaviour: str, habits: list[str], bench: Bench) -> list[float]:
    """The log's own mean return, and then the score of each kind of habit."""
    env, steps = (_CLIFF, _CLIFF_LOGGED) if "cliff" in behaviour else (_CART, _LOGGED)
    log = as_arrays((GOOD | POOR)[behaviour](seed + _RECORDING, max(bench.scaled(steps), 500)))
    agents = (Habs(env, seed=seed, habit=HABITS[name]).learn_from(log) for name in habits)
    scores = (evaluate(a, episodes=bench.scaled(20), seed=seed, max_steps=500) for a in agents)
    return [mean_return(log), *(each.score for each in scores)]


def _demonstrations(seed: int) -> Arrays:
    def episodes() -> Iterator[Transition]:
        steps = rollout(env := make_env(_CORRIDOR), Expert(env), 0.0, seed + _RECORDING)
        for _ in range(_SHOWN):
            while not (step := next(steps)).terminated:
                yield step
            yield step

    return as_arrays(list(episodes()))


def steps_to_solve(seed: int, habit: str | None, bench: Bench) -> float:
    """The demonstrations' steps count. With no `habit` named, there are none."""
    marks = tuple(sorted({bench.scaled(mark) for mark in _MARKS}))
    settings = {"abstraction": progress, "habit": HABITS[habit or "default"]}
    trial = Trial(_CORRIDOR, "habs", seed, marks, settings, episodes=bench.scaled(20))
    evaluations = trial.evaluations()
    with trial.open_agent() as agent:
        if habit:
            agent.learn_from(_demonstrations(seed))
        stop = EarlyStop(evaluations, _SOLVED)
        agent.learn(max(marks[-1] - agent.steps, 0), callbacks=[evaluations, stop])
    return next((point.steps for point in evaluations.curve if point.score >= _SOLVED), np.inf)


def _offline_claim(behaviour: str, bench: Bench) -> Claim:
    habits = list(HABITS)[:3]
    work = partial(offline_scores, behaviour=behaviour, habits=habits, bench=Bench(1, bench.scale))
    own, ours, *ablated = np.transpose(bench.workers.gather(work, list(bench.seeds), behaviour))
    others = ", ".join(f"{n} {iqm(x):.3g}" for n, x in zip(habits[1:], ablated, strict=True))
    return Claim(
        f"With no interaction, it learns from a log of {behaviour}, which scores {iqm(own):.3g}",
        f"{_BALANCED}" if behaviour in GOOD else "no worse than the log, on every seed",
        f"{iqm_estimate(ours)}, worst {ours.min():.3g}; {others}",
        bool(iqm(ours) >= _BALANCED if behaviour in GOOD else (ours >= own).all()),
    )


def _demonstrations_claim(bench: Bench) -> Claim:
    def median(habit: str | None) -> float:
        work = partial(steps_to_solve, habit=habit, bench=Bench(1, bench.scale))
        return float(np.median(bench.workers.gather(work, list(bench.seeds), habit or "alone")))

    alone, shown = median(None), {habit: median(habit) for habit in HABITS}
    return Claim(
        f"{_SHOWN} demonstrations bring KeyCorridorS3R3 to {_SOLVED} sooner",
        "a third of the steps",
        f"{short(alone)} alone; " + ", ".join(f"{n} {short(x)}" for n, x in shown.items()),
        bool(np.isfinite(shown["default"]) and shown["default"] <= alone / 3),
    )


def run(bench: Bench) -> Findings:
    claims = [_offline_claim(behaviour, bench) for behaviour in GOOD | POOR]
    return Findings([*claims, _demonstrations_claim(bench)], [])
