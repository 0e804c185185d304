"""The learned model against plain running means, and the work that a crowded state costs."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from habitus import Engine, FlatSweeping
from habitus.approximators.table import Table
from habitus.features.states import TableFeatures
from habitus.planning.counts import EDGES_A_BACKUP
from habitus.planning.sweeping import Sweeper

STATES, ACTIONS = 5, 2


@pytest.mark.parametrize("forgetting", [0, 0.05, 0.6, 1])
def test_weights_and_values_are_running_means_of_the_outcomes(forgetting):
    table, rng = Table(TableFeatures(np.arange(1), 2), ACTIONS, 0.5), np.random.default_rng(0)
    sweeper = Sweeper(table, 3, forgetting)
    for _, part in sweeper.parts():
        part.reserve(100)
    visits, rewards = np.zeros((2, STATES, ACTIONS))
    weights = np.zeros((STATES, ACTIONS, STATES))
    for _ in range(8000):  # Enough for the faded scales to start again.
        state, action, target = rng.integers([STATES, ACTIONS, STATES])
        reward, discount = rng.normal(), rng.choice([0, 0.5, 0.9])
        sweeper.observe(state, action, reward, discount, target)
        sweeper.sweep(sweeper.sweeps)
        pair = state, action
        visits[pair] += 1
        rate = max(1 / visits[pair], forgetting)
        rewards[pair] += rate * (reward - rewards[pair])
        weights[pair] += rate * (discount * (np.arange(STATES) == target) - weights[pair])
    model = sweeper.model
    assert model.edges == weights.size
    learned = weights.reshape(-1, STATES)[
        model.sources[: model.edges], model.targets[: model.edges]
    ]
    np.testing.assert_allclose([model.weight(e) for e in range(model.edges)], learned, atol=1e-9)
    expected = rewards + weights @ sweeper.announced[:STATES]
    np.testing.assert_allclose(table.cells[:STATES], expected, atol=1e-9)


class Hub(gymnasium.Env):
    """From state 0 to a state that is new each time, and back. Action 1 pays more at the hub."""

    observation_space, action_space = spaces.Discrete(10**9), spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        away = self.steps % 2
        return away * self.steps, away * (action + self.np_random.normal()), False, False, {}


def test_a_backup_of_a_crowded_state_is_paid_for_by_later_steps():
    agent = FlatSweeping(Hub(), gamma=0.5, sweeps=1, epsilon=0.5).learn(20_000)
    credits = [agent.learn(1).machine.learner.sweeper.credit for _ in range(2000)]
    assert min(credits) <= 2 - 10_000 // EDGES_A_BACKUP
    assert agent.predict(0, deterministic=True)[0] == 1

    planner = (engine := Engine(Hub(), gamma=0.5, options=0).learn(20_000)).machine.habit.planner
    assert planner.back_up(planner.memory.newest) > 10_000 // EDGES_A_BACKUP
    assert engine.predict(0, deterministic=True)[0] == 1
