"""OPACA evaluates off-policy, is stable once corrected, and controls."""

from contextlib import suppress
from functools import partial

import numpy as np

from habitus.agents.drivers import Transition
from habitus.agents.opaca.agent import Opaca
from habitus.control.actor_critic import V
from habitus.core.errors import DivergenceError
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.statistics import iqm, iqm_estimate
from habitus.experiments.summary import comparison_sections, finals
from habitus.experiments.trial import Trial
from habitus.reports.curves import Band, band_plot
from habitus.reports.page import Plot, Section
from habitus.worlds.baird import INITIAL_WEIGHTS, value_error
from habitus.worlds.small import baird, random_task

RULES = ("corrected", "published")
_TABLE_STEPS, _BAIRD_STEPS, _CONTROL_STEPS, _MARKS = 400_000, 300_000, 500_000, 10
_TARGETS = {"Taxi-v4": 7.5, "MountainCar-v0": -120}


def table_errors(seed: int, steps: int) -> tuple[float, float, float]:
    """The largest errors in V^π and A^π under uniform behaviour, and the distance to its own V."""
    env = random_task(seed)
    task, shape = env.task, env.task.rewards.shape
    target = np.random.default_rng([seed, 1]).dirichlet(np.full(shape[1], 0.3), shape[0])
    agent = Opaca(env, seed=seed, gamma=task.gamma, actor_step=0, epsilon=1, settling=1)
    for state, probabilities in enumerate(target):
        agent.set_policy(state, probabilities)
    agent.learn(steps)
    values, advantages, _ = zip(*map(agent.estimates, range(shape[0])), strict=True)
    exact, behaviour = (task.policy_values(p) for p in (target, np.full(shape, 1 / shape[1])))
    exact_advantages = task.action_values(exact) - exact[:, None]
    return (
        max(abs(values - exact)),
        abs(advantages - exact_advantages).max(),
        max(abs(behaviour - exact)),
    )


def baird_errors(seed: int, rule: str, steps: int) -> Array:
    """The root-mean-square value, which should be 0, at the start and after each tenth."""
    env, rng = baird(), np.random.default_rng([seed, 1])  # Unrelated to the environment's.
    agent = Opaca(env, seed=seed, rule=rule, approximator="raw", actor_step=0, step_size=0.05)
    learner = agent.policy.learner
    learner.actor.cells[-1] = -40, 0  # The last feature is never 0: always go to the lower state.
    learner.critic.cells[:, V] = INITIAL_WEIGHTS
    errors, (seen, _) = np.full(_MARKS + 1, 1e20), env.reset(seed=seed)
    with suppress(DivergenceError):
        for mark in range(_MARKS + 1):
            for action in (rng.random(steps // _MARKS * (mark > 0)) < 1 / 7).astype(int):
                before, seen = seen, env.step(action)[0]
                agent.watch(
                    Transition(before, action, (6 / 7, 1 / 7)[action], 0, seen, False, False)
                )
            errors[mark] = value_error(learner.critic.cells[:, V])
    return errors


def _one_seed(seed: int, bench: Bench) -> tuple[Array, Array]:
    table = table_errors(seed, bench.scaled(_TABLE_STEPS))
    star = [baird_errors(seed, rule, bench.scaled(_BAIRD_STEPS)) for rule in RULES]
    return np.array(table), np.array(star)


def run(bench: Bench) -> Findings:
    work = partial(_one_seed, bench=Bench(scale=bench.scale))
    found = bench.workers.gather(work, list(bench.seeds), "evaluating")
    table, star = (np.stack(part, axis=-1) for part in zip(*found, strict=True))
    value, advantage, away = iqm(table)
    start, corrected, published = star[0, 0, 0], star[0, -1].max(), star[1, -1].min()
    claims = [
        Claim(
            "Off-policy in a table, the critic and advantages find V^π and A^π",
            "largest errors below 0.1",
            f"{value:.3f} and {advantage:.3f}; the behaviour's V is {away:.1f} away",
            max(value, advantage) < 0.1,
        ),
        Claim(
            "The corrected rule converges on Baird's counterexample",
            "a hundredth of the first error",
            f"from {start:.2f} to at most {corrected:.2g}",
            corrected < start / 100,
        ),
        Claim(
            "The published rule diverges on it",
            "grows",
            f"to at least {published:.2g}",
            published > 100 * start,
        ),
    ]
    steps = np.linspace(0, bench.scaled(_BAIRD_STEPS), _MARKS + 1)
    logs = np.log10(np.maximum(star, 1e-20))
    bands = {rule: Band(steps, *iqm_estimate(log)) for rule, log in zip(RULES, logs, strict=True)}
    plot = Plot(band_plot({"steps": bands}, "log₁₀ value error"), "A run is stopped near 10²⁰.")
    sections = [Section("Baird's counterexample", [plot])]
    for env, target in _TARGETS.items():
        marks = tuple(range(0, _CONTROL_STEPS + 1, _CONTROL_STEPS // 5))
        groups = bench.run(Trial(env, "opaca", 0, marks, episodes=300 if target > 0 else 50))
        scores = finals(groups["opaca"])
        statement = f"The actor's return on {env}"
        claims.append(
            Claim(statement, f"{target} or more", str(iqm_estimate(scores)), iqm(scores) >= target)
        )
        sections += [
            Section(f"{env}: {title}", blocks) for title, blocks in comparison_sections(groups)
        ]
    return Findings(claims, sections)
