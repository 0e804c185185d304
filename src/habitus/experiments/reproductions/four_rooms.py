"""Sutton, Precup and Singh (1999): learning hallway options' models, and planning with them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from habitus.agents.drivers import Transition
from habitus.agents.engine.agent import Engine
from habitus.core.part import Array
from habitus.experiments.findings import Bench, Claim, Findings
from habitus.experiments.reproductions.learned_models import learned_models, model_error
from habitus.experiments.statistics import iqm_estimate
from habitus.options.option import START, STOP
from habitus.planning.exact import ExactModel, FiniteTask
from habitus.reports.curves import Band, band_plot
from habitus.reports.engine import engine_sections
from habitus.reports.page import Plot, Section
from habitus.worlds.cells import observations
from habitus.worlds.four_rooms import GAMMA, FourRooms
from habitus.worlds.hallways import finite_task, hallway_options
from habitus.worlds.small import Finite

_RANDOM_STEPS, _MIXED_STEPS, _MARKS = 600_000, 30_000, 10
_ONLY_MODELS: dict[str, Any] = {
    "step_size": 0,
    "planning": {"budget": 0, "goals": False},
    "gamma": GAMMA,
}


def _from_random(seed: int, steps: int, exact: list[ExactModel]) -> tuple[Array, list[ExactModel]]:
    world = FourRooms()
    engine = Engine(world, seed=seed, options=hallway_options, epsilon=1, **_ONLY_MODELS)
    seen, labels = observations(world), list(map(tuple, world.core.floor.positions.tolist()))
    errors = []
    for mark in range(_MARKS):
        engine.machine.models.predictors.set_step_size(0.1 * 0.65**mark)
        engine.learn(steps // _MARKS)
        models = learned_models(engine, seen, labels, [model.available for model in exact])
        errors.append(model_error(models, exact).mean())
    return np.array(errors), models


def _executions(env: Finite, answers: Array, seed: int) -> Iterator[tuple[int, list[Transition]]]:
    """Pick uniformly among the options and the actions (as −1), and run each to its end."""
    rng, (state, _) = np.random.default_rng([seed, 1]), env.reset(seed=seed)
    while True:
        candidates = [*np.flatnonzero(answers[:, state, START]), -1, -1, -1, -1]
        option, steps = candidates[rng.integers(len(candidates))], list[Transition]()
        while True:
            action = answers[option, state, :STOP].argmax() if option >= 0 else rng.integers(4)
            after, reward, ended, *_ = env.step(action)
            chance = 1.0 if steps else 1 / len(candidates)
            steps.append(Transition(state, int(action), chance, reward, after, ended, False))
            state = env.reset()[0] if ended else after
            if ended or option < 0 or answers[option, after, STOP]:
                break
        yield option, steps


def _from_options(seed: int, steps: int, task: FiniteTask, exact: list[ExactModel]) -> Array:
    """Both methods' errors on the same experience. SMDP learning averages whole executions."""
    states, hallways = np.arange(len(task.terminal)), hallway_options(FourRooms())
    options = [replace(option, fields=(), keys=states[:, None]) for option in hallways]
    env = Finite(task, states[~task.terminal])
    engine = Engine(env, seed=seed, options=options, models={"lam": 0.3}, **_ONLY_MODELS)
    smdp = [ExactModel(0 * m.rewards, 0 * m.outcomes, m.available) for m in exact]
    counts, errors, names = np.zeros((len(exact), len(states))), [], states.tolist()
    executions = _executions(env, np.array([option.answers for option in options]), seed)
    for mark in range(1, _MARKS + 1):
        engine.machine.models.predictors.set_step_size(0.5 / mark**0.7)
        while engine.steps < mark * steps / _MARKS:
            option, taken = next(executions)
            for step in taken:
                engine.watch(step)
            if option >= 0:
                counts[option, taken[0].observation] += 1
                _average_in(smdp[option], taken, 1 / counts[option, taken[0].observation])
        intra = learned_models(engine, names, names, [model.available for model in exact])
        errors.append([model_error(models, exact).mean() for models in (intra, smdp)])
    return np.transpose(errors)


def _average_in(model: ExactModel, taken: Sequence[Transition], rate: float) -> None:
    start, last = taken[0].observation, taken[-1]
    reward = sum(GAMMA**k * step.reward for k, step in enumerate(taken))
    model.rewards[start] += rate * (reward - model.rewards[start])
    model.outcomes[start] *= 1 - rate
    model.outcomes[start, last.next_observation] += (
        rate * GAMMA ** len(taken) * (not last.terminated)
    )


def sweeps_until_all_valued(task: FiniteTask, models: Sequence[ExactModel]) -> int:
    """Synchronous value iteration from 0. A state has a policy once its value is above 0."""
    values, sweeps = np.zeros(len(task.terminal)), 0
    while values[~task.terminal].min() <= 0 and sweeps < len(values):
        values = np.maximum(np.max([model.look_ahead(values) for model in models], axis=0), 0)
        sweeps += 1
    return sweeps


def interruption_gains(task: FiniteTask, answers: Array, seed: int) -> Array:
    """Each state's gain when a random policy drops options that are worse than a new pick."""
    picks = np.random.default_rng(seed).random(answers.shape[:2]) * answers[..., START]
    picks /= picks.sum(axis=0)

    def values_of(answers: Array) -> tuple[Array, Array]:
        rewards, outcomes, _ = map(np.array, zip(*map(task.model_of, answers), strict=True))
        onward = np.einsum("os,ost->st", picks, outcomes)
        values = np.linalg.solve(np.eye(len(onward)) - onward, (picks * rewards).sum(axis=0))
        return values, rewards + outcomes @ values

    before, option_values = values_of(answers)
    interrupted = answers.copy()
    interrupted[..., STOP][option_values < before] = 1
    return (values_of(interrupted)[0] - before)[~task.terminal]


def _one_seed(seed: int, bench: Bench) -> tuple[Any, ...]:
    task = finite_task(FourRooms())
    answers = np.array([option.answers for option in hallway_options(FourRooms())])
    exact = [task.model_of(each) for each in answers]
    errors, models = _from_random(seed, bench.scaled(_RANDOM_STEPS), exact)
    return (
        errors,
        *_from_options(seed, bench.scaled(_MIXED_STEPS), task, exact),
        sweeps_until_all_valued(task, models),
        interruption_gains(task, answers, seed).min(),
    )


def _band(steps: int, curves: Sequence[Array]) -> Band:
    return Band(np.arange(1, _MARKS + 1) * steps / _MARKS, *iqm_estimate(np.transpose(curves)))


def run(bench: Bench) -> Findings:
    work = partial(_one_seed, bench=Bench(scale=bench.scale))
    found = bench.workers.gather(work, list(bench.seeds), "models")
    from_random, *from_options, sweeps, least_gains = zip(*found, strict=True)
    random = _band(bench.scaled(_RANDOM_STEPS), from_random)
    intra, smdp = (_band(bench.scaled(_MIXED_STEPS), curves) for curves in from_options)
    task = finite_task(FourRooms())
    always = np.ones(len(task.terminal), bool)
    actions = [
        ExactModel(task.rewards[:, a], GAMMA * task.moves[:, a] * ~task.terminal, always)
        for a in range(4)
    ]
    action_sweeps = sweeps_until_all_valued(task, actions)
    claims = [
        Claim(
            "Option models learned from random actions alone converge to the exact ones",
            "error below 0.02",
            f"{random.middle[-1]:.4f}, from {random.middle[0]:.4f} a tenth of the way",
            random.middle[-1] < 0.02,
        ),
        Claim(
            "Intra-option model learning is faster than SMDP model learning",
            "less error throughout",
            f"{intra.middle[0]:.3f} against {smdp.middle[0]:.3f} at first, "
            f"{intra.middle[-1]:.3f} against {smdp.middle[-1]:.3f} at last",
            bool(np.all(intra.high < smdp.low)),
        ),
        Claim(
            "Value iteration over the learned option models gives every state a policy",
            "2 sweeps",
            f"at most {max(sweeps)}; actions need {action_sweeps}",
            max(sweeps) <= 2,
        ),
        Claim(
            "Interrupting options never lowers a value",
            "no loss",
            f"the least gain is {min(least_gains):.2g}",
            min(least_gains) > -1e-12,
        ),
    ]
    curves = {
        "steps of random options": {"intra-option": intra, "SMDP": smdp},
        "steps of random actions": {"intra-option": random},
    }
    caption = "The mean over options and states of the summed errors in reward and outcomes."
    shown = Engine("four-rooms", seed=bench.seeds[0], options=hallway_options, epsilon=1)
    return Findings(
        claims,
        [
            Section("Learning the models", [Plot(band_plot(curves, "model error"), caption)]),
            *engine_sections(shown.learn(bench.scaled(200_000)), "an engine that moved at random"),
        ],
    )
