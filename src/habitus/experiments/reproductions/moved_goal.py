"""The four rooms' goal moves, unannounced. How many real steps until the policy is good again?"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from habitus.agents.engine.agent import Engine
from habitus.control.chooser import NO_ACTION
from habitus.core.part import Array
from habitus.worlds.cells import observations
from habitus.worlds.four_rooms import GAMMA, FourRooms
from habitus.worlds.hallways import finite_task

LOOK_AHEADS, GOOD, CHECK_EVERY = 10, 0.9, 20
HALLWAYS = ((3, 6), (6, 2), (10, 6))


def new_goal(seed: int, in_hallway: bool) -> int:
    """One of the three other hallways, or any other cell."""
    core = FourRooms().core
    hallways = [core.floor.numbers[place] for place in HALLWAYS]
    cells = hallways if in_hallway else np.flatnonzero(~core.on_target)
    return int(np.random.default_rng(seed).choice(cells))


def steps_to_regain(policies: Iterator[Array], moved: FourRooms, limit: int) -> float:
    """`policies` yields the greedy actions every `CHECK_EVERY` steps, to be judged exactly."""
    task, last = finite_task(moved), np.zeros(0)
    for steps, actions in zip(range(CHECK_EVERY, limit + 1, CHECK_EVERY), policies, strict=False):
        if not np.array_equal(actions, last) and task.share_of_optimal(actions) >= GOOD:
            return steps
        last = actions
    return np.inf


def greedy_actions(engine: Engine) -> Callable[[], Array]:
    """A quick way to read a tabular actor's choice in every cell that it has seen."""
    rows = [int(engine.features_of(seen, None)[0, 0]) for seen in observations(FourRooms())]
    return lambda: engine.policy.learner.actor.cells[rows].argmax(axis=1)


def engine_policies(trained: Engine, moved: FourRooms) -> Iterator[Array]:
    engine = trained.copy()
    # The worlds' areas differ, which loading would refuse, but the engine reads only positions.
    engine.env, engine.env_is_seeded, engine.interaction.action = moved, False, NO_ACTION
    actions = greedy_actions(engine)
    while True:
        engine.learn(CHECK_EVERY)
        yield actions()


def dyna_policies(
    moved: Any, seed: int, kappa: float = 1e-4, forgetting: float = 0.2, epsilon: float = 0.3
) -> Iterator[Array]:
    """Dyna-Q+ (Sutton, 1990) with expected updates. It starts from the old task's exact model."""
    old, rng, world = finite_task(FourRooms()), np.random.default_rng(seed), moved.core
    moves = (old.moves * ~old.terminal).reshape(-1, len(old.terminal))
    rewards, q = old.rewards.ravel().copy(), old.action_values(old.optimal_values)
    known = np.repeat(~old.terminal, 4)
    moves[~known], rewards[~known] = 0, 0
    visits, last_tried = np.where(known, np.inf, 0), np.zeros(len(rewards))
    moved.reset(seed=seed)
    for step in range(1, 2**62):
        state = world.cell
        action = int(rng.integers(4) if rng.random() < epsilon else q[state].argmax())
        pair, reward = 4 * state + action, world.step(action)
        visits[pair], last_tried[pair] = visits[pair] + 1, step
        rate = max(1 / visits[pair], forgetting)
        rewards[pair] += rate * (reward - rewards[pair])
        moves[pair] *= 1 - rate
        moves[pair, world.cell] += rate * (not world.terminated)
        # The real step's backup comes on top of the budget.
        pairs = np.append(rng.integers(len(rewards), size=LOOK_AHEADS), pair)
        bonus = kappa * np.sqrt(step - last_tried[pairs])
        q.flat[pairs] = rewards[pairs] + bonus + GAMMA * moves[pairs] @ q.max(axis=1)
        if world.terminated or world.truncated:
            world.reset()
        if step % CHECK_EVERY == 0:
            yield q.argmax(axis=1)
