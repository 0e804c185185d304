"""Recording logs for experiments on learning from them."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np

from habitus.agents.agent import Agent
from habitus.agents.drivers import Transition
from habitus.agents.environments import Env, actions_of
from habitus.core.part import Array
from habitus.features.reader import Observation

Arrays = dict[str, Any]


def as_arrays(steps: list[Transition]) -> Arrays:
    """What `learn_from` takes."""
    columns = Transition(*map(_stacked, zip(*steps, strict=True)))
    return {
        "observations": columns.observation,
        "actions": columns.action,
        "rewards": columns.reward,
        "next_observations": columns.next_observation,
        "terminals": columns.terminated,
        "timeouts": columns.truncated,
    }


def _stacked(values: tuple[Any, ...]) -> Any:
    if isinstance(values[0], Mapping):
        return {key: _stacked(tuple(value[key] for value in values)) for key in values[0]}
    if isinstance(values[0], tuple):
        return tuple(map(_stacked, zip(*values, strict=True)))
    return np.array(values)


def history(agent: Agent, steps: int) -> list[Transition]:
    """What an agent does while it learns."""
    kept: list[Transition] = []
    agent.watchers.append(kept.append)
    agent.learn(steps)
    return kept


def rollout(
    env: Env, policy: Callable[[Observation], int], noise: float, seed: int
) -> Iterator[Transition]:
    """Endless steps of `policy`, in whose place a uniform choice acts with the chance `noise`."""
    rng, actions = np.random.default_rng(seed), actions_of(env)
    for episode in count():
        observation, ended = env.reset(seed=None if episode else seed)[0], False
        while not ended:
            action = (
                actions[rng.integers(len(actions))] if rng.random() < noise else policy(observation)
            )
            after, reward, terminated, truncated, _ = env.step(action)
            yield Transition(observation, action, 1.0, float(reward), after, terminated, truncated)
            observation, ended = after, terminated or truncated


def mean_return(log: Mapping[str, Array]) -> float:
    """Of the episodes that ended."""
    ends = np.flatnonzero(log["terminals"] | log["timeouts"])
    return float(log["rewards"][: ends[-1] + 1].sum() / len(ends))
