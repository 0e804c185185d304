"""Sutton et al. (2023): an option speeds planning much more if it respects the reward.

The published counts are those of github.com/dantp-ai/reward-respecting-subtasks-jax, with exact
options and models. Here both are learned, from random behaviour.
"""

from functools import partial
from typing import Any

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.reproductions.learned_models import learned_models
from habitus.options.option import Option, Subgoal, Subtask, Tabulated, tabulate
from habitus.planning.exact import ExactModel
from habitus.reports.curves import box_plot
from habitus.reports.page import Plot, Section
from habitus.worlds.small import two_rooms

PUBLISHED = {"actions": 4736, "+ shortest path": 4449, "+ reward-respecting": 1607}
_STEPS, _PLANS, _MOST, _EVERY = 100_000, 10, 20_000, 100


def learn_models(seed: int, steps: int) -> list[ExactModel]:
    """Of the four actions, the shortest way to H or G, and the subtask for H."""
    env, marks = two_rooms()
    states = range(env.observation_space.n)
    options: list[Tabulated | Subgoal] = [
        *(tabulate(Option(action), states, 4) for action in range(4)),
        Subgoal(lambda state: state in (marks["H"], marks["G"])),
        Subtask({"observation": marks["H"]}, bonus=1),
    ]
    settings: dict[str, Any] = {"subtasks.step_size": 1, "models.step_size": 1, "models.lam": 0}
    engine = Engine(
        env, seed=seed, options=options, epsilon=1, step_size=0, planning={"budget": 0}, **settings
    )
    return learned_models(engine.learn(steps), states, states, [~env.task.terminal] * len(options))


def look_aheads_needed(models: list[ExactModel], rng: np.random.Generator) -> Array:
    """For several runs of value iteration on uniform states, until v(S) is 95% of the optimum."""
    env, marks = two_rooms()
    rewards, outcomes = (np.stack([model[part] for model in models], axis=1) for part in (0, 1))
    values, runs = np.zeros((_PLANS, len(rewards))), np.arange(_PLANS)
    needed, enough = np.full(_PLANS, np.inf), 0.95 * env.task.optimal_values[marks["S"]]
    for spent in range(len(models), _MOST + 1, len(models)):
        states = env.starts[rng.integers(len(env.starts), size=_PLANS)]
        backed_up = rewards[states] + np.einsum("rot,rt->ro", outcomes[states], values)
        values[runs, states] = backed_up.max(axis=1)
        if spent % _EVERY == 0:
            needed[np.isinf(needed) & (values[:, marks["S"]] >= enough)] = spent
            if np.isfinite(needed).all():
                break
    return needed


def _one_seed(seed: int, steps: int) -> list[Array]:
    *actions, shortest, respecting = learn_models(seed, steps)
    sets = actions, [*actions, shortest], [*actions, respecting]
    return [look_aheads_needed(models, np.random.default_rng(seed)) for models in sets]


def run(bench: Bench) -> Findings:
    work = partial(_one_seed, steps=bench.scaled(_STEPS))
    counts = np.hstack(bench.workers.gather(work, list(bench.seeds), "planning"))
    claims = [
        Claim(
            f"Look-aheads until v(S) is 95% of optimal: {name}",
            f"{published:,}, within 15%",
            f"{needed.mean():,.0f}",
            abs(needed.mean() / published - 1) <= 0.15,
        )
        for (name, published), needed in zip(PUBLISHED.items(), counts, strict=True)
    ]
    plot = box_plot({"look-aheads": dict(zip(PUBLISHED, counts, strict=True))})
    caption = f"Each seed learns its own options and models, and plans with them {_PLANS} times."
    return Findings(claims, [Section("Planning", [Plot(plot, caption)])])
