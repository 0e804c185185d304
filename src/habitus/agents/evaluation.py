"""Measuring an agent on episodes that it does not learn from."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from habitus.agents.agent import Agent
from habitus.agents.drivers import Machine
from habitus.agents.environments import Env, make_env, opened
from habitus.agents.spaces import Spaces
from habitus.agents.task import Task
from habitus.agents.wrappers import normalising_with, time_limits
from habitus.control.chooser import NO_ACTION
from habitus.core.errors import InputError, whole_number
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.worlds.world import Dynamics, World

ENDLESS = 10_000
"""Steps after which an episode is stopped, if the task states no time limit."""


class Evaluation(NamedTuple):
    """One entry an episode. `scores` are a built-in world's own, and otherwise the returns."""

    returns: Array
    lengths: Array
    scores: Array

    @property
    def score(self) -> float:
        """The mean of `scores`."""
        return float(self.scores.mean())


class Acted(NamedTuple):
    """One step of acting. `memory` is what `predict` calls the state."""

    action: int
    reward: float
    ended: bool
    memory: Array


def evaluate(
    agent: Agent,
    env: str | Env | None = None,
    episodes: int = 100,
    seed: int = 0,
    deterministic: bool | None = None,
    max_steps: int | None = None,
) -> Evaluation:
    """Run whole episodes without learning.

    Args:
        agent: The agent to measure.
        env: An environment or its id; by default a copy of the agent's own.
        episodes: How many to run.
        seed: Decides the episodes and the agent's random choices.
        deterministic: As in `predict`; by default the agent's `greedy_evaluation`.
        max_steps: Where to stop an episode; by default the task's time limit, or else 10,000.
    """
    if isinstance(env, str):
        with opened(env) as made:
            return evaluate(agent, made, episodes, seed, deterministic, max_steps)
    with agent._lock:
        return _evaluate(agent, env, episodes, seed, deterministic, max_steps)


def _evaluate(
    agent: Agent,
    env: str | Env | None,
    episodes: int,
    seed: int,
    deterministic: bool | None,
    max_steps: int | None,
) -> Evaluation:
    results = np.zeros((3, whole_number("episodes", episodes, 1)))
    seed, made = whole_number("seed", seed), evaluation_env(agent, env)
    limit = whole_number("max_steps", time_limit(made) if max_steps is None else max_steps, 1)
    greedy = bool(agent.settings.greedy_evaluation if deterministic is None else deterministic)
    random, memory = Random(seed, stream=3), np.zeros(agent.machine.memory_size)
    world, unfinished = made.unwrapped, 0
    if agent.runs_compiled(made) and isinstance(world, World):
        world.reseed(seed)
        agent.wiring.mask[:] = True
        reading, width = agent.reader.percept.reading, agent.wiring.width
        for episode in results.T:
            memory[:] = 0
            episode[0] = _run_episode(
                agent.machine, world.core, reading, width, memory, greedy, random, limit
            )
            episode[1:] = world.core.steps, world.core.score()
    else:
        for index, episode in enumerate(results.T):
            for moment in act_out(agent, made, None if index else seed, greedy, random, limit):
                episode[0] += moment.reward
                episode[1] += 1
            episode[2] = world.core.score() if isinstance(world, World) else episode[0]
            unfinished += not moment.ended
    if unfinished and max_steps is None:
        warnings.warn(
            f"Episodes were stopped after {limit:,} steps, as the task states no time limit. "
            "Pass max_steps to choose another.",
            stacklevel=3,
        )
    return Evaluation(results[0], results[1].astype(np.int64), results[2])


def evaluation_env(agent: Agent, env: str | Env | None) -> Env:
    """An environment like the one asked for that is not in the middle of a training episode."""
    own = agent.env
    made = agent.twin if env is None or env is own else make_env(env)
    if made is None:
        raise InputError("This agent has no environment. Pass one to evaluate it on.")
    if isinstance(made, Spaces):
        raise InputError(made.refusal)
    agent.wiring.check(made)
    if own is not None and made.unwrapped is own.unwrapped:
        # There is only the one, so its episode is lost, and its seed must not come round again.
        agent.interaction.action, agent.env_is_seeded = NO_ACTION, False
    return made


def time_limit(env: Env) -> int:
    if limits := time_limits(env):
        return min(limits)
    if env.spec and env.spec.max_episode_steps:
        return env.spec.max_episode_steps
    return env.unwrapped.options.max_steps if isinstance(env.unwrapped, World) else ENDLESS


def act_out(
    agent: Agent, env: Env, seed: int | None, greedy: bool, random: Random, limit: int
) -> Iterator[Acted]:
    """One episode of any environment, yielding after each step."""
    reading, memory = agent.reader.percept.reading, np.zeros(agent.machine.memory_size)
    act = agent.machine.bind("act", reading, memory, greedy, random)
    task = Task(env)
    with normalising_with(env, agent.statistics):
        observation, mask = task.reset(seed)
        for _ in range(limit):
            agent.reader.read(observation, mask, False)
            action = agent.wiring.actions[act(reading, memory, greedy, random)]
            observation, reward, terminated, truncated, mask = task.step(action)
            yield Acted(action, reward, terminated or truncated, memory)
            if terminated or truncated:
                return


@kernel
def _run_episode(
    machine: Machine,
    world: Dynamics,
    reading: Array,
    width: int,
    memory: Array,
    greedy: bool,
    random: Random,
    limit: int,
) -> float:
    world.reset()
    total = 0.0
    while not (world.terminated or world.truncated or world.steps >= limit):
        world.observe(reading, width)
        total += world.step(machine.act(reading, memory, greedy, random))
    return total
