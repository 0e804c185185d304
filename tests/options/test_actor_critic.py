"""OPACA's updates against the slides' equations, written out with dense vectors."""

import numpy as np
import pytest
from gymnasium import spaces

from habitus.control.actor_critic import LOGIT_RANGE, ActorCritic
from habitus.control.settings import ActorCriticSettings
from habitus.features.basis import Basis
from habitus.features.columns import Columns, fields_of

N, ACTIONS = 5, 3
ALL = np.ones(ACTIONS, bool)


def make(rng, **settings):
    basis = Basis(Columns(fields_of(spaces.Box(-1, 1, (N,)))), np.arange(N), "raw")
    learner = ActorCritic(basis, ACTIONS, ActorCriticSettings(**settings))
    learner.actor.cells[:] = rng.normal(size=(N, ACTIONS))
    learner.critic.cells[:] = rng.normal(size=(N, 1 + ACTIONS))
    return learner


def draw(rng):
    f = rng.normal(size=N) * (rng.random(N) < 0.7) + np.eye(N)[0]
    return np.column_stack([np.arange(N), f / np.linalg.norm(f)])


@pytest.mark.parametrize("rule", ["published", "corrected"])
def test_updates_match_the_dense_equations(rule):
    rng, alpha, gamma = np.random.default_rng(0), 0.3, 0.9
    learner = make(rng, rule=rule, step_size=alpha)
    theta, weights = learner.actor.cells.T.ravel(), learner.critic.cells.T.ravel()
    helpers = np.zeros_like(weights)
    for _ in range(1500):  # Long enough for the helpers' lazy decay to be folded in.
        x, x_next, action, reward = draw(rng), draw(rng), rng.integers(ACTIONS), rng.normal()
        phi = np.kron(np.eye(ACTIONS), x[:, 1])
        pi = np.exp(phi @ theta) / np.exp(phi @ theta).sum()
        now = np.append(x[:, 1], phi[action] - pi @ phi)
        then = np.append(x_next[:, 1], np.zeros(N * ACTIONS))
        delta, expected = reward + gamma * weights @ then - weights @ now, helpers @ now
        weights = weights + alpha * (delta * now - (rule == "corrected") * gamma * expected * then)
        helpers = helpers + alpha * ((delta - expected) * now - helpers)
        learner.look(x, ALL)
        learner.learn(x, int(action), reward, gamma, x_next)
    np.testing.assert_allclose(learner.critic.cells.T.ravel(), weights, atol=2e-3)


@pytest.mark.parametrize("seed", range(5))
def test_improving_raises_the_value_and_leaves_action_values_alone(seed):
    rng = np.random.default_rng(seed)
    learner, x, mask = make(rng), draw(rng), np.array([True, seed % 2, True], bool)
    learner.look(x, mask)
    before, q = learner.value, learner.value + learner.advantages
    for step in (0.3, 2 * LOGIT_RANGE, 2 * LOGIT_RANGE):
        learner.improve(x, step)
        learner.look(x, mask)
        assert learner.value > before - 1e-9
        np.testing.assert_allclose(learner.value + learner.advantages, q, atol=1e-4)
        before = learner.value
    assert learner.value == pytest.approx(q[mask].max(), abs=1e-3)
    assert not learner.policy[~mask].any() and learner.policy[mask].min() > 1e-5


def test_the_actor_ignores_the_scale_of_rewards():
    policies = []
    for scale in (1e-9, 1e6):
        rng = np.random.default_rng(1)
        learner, x = make(rng), draw(rng)
        learner.critic.cells[:] *= scale
        learner.look(x, ALL)
        learner.improve(x, 0.5)
        policies.append(learner.policy.copy())
    np.testing.assert_allclose(*policies)


def test_fitting_moves_each_action_value_by_its_own_error():
    rng = np.random.default_rng(2)
    learner, x, deltas = make(rng), draw(rng), np.array([1.0, 0.0, -2.0])
    learner.look(x, ALL)
    before = learner.value + learner.advantages
    learner.fit(x, deltas, 0.5)
    np.testing.assert_allclose(learner.value + learner.advantages - before, deltas / 2, atol=1e-9)
