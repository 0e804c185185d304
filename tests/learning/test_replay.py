import numpy as np
import pytest
from gymnasium import spaces

from habitus import Habs
from habitus.features.choice import choose_coding
from habitus.features.columns import Columns, fields_of
from habitus.learning.deep import Deep
from tests.tasks import Mdp, values_at

POLICIES, ACTIONS, HIDDEN = 2, 3, 128


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    columns = Columns(fields_of(spaces.Tuple([spaces.Discrete(3), spaces.Box(-1, 1, (4,))])))
    coding = choose_coding(columns, np.arange(5), slots=2, tiled=False)
    coding.encode(np.array([2, 0.5, 0, -0.25, 1]), 0, True)
    network = Deep(coding, POLICIES, ACTIONS, HIDDEN, rng)
    network.weights[network.first_output :] = rng.normal(0, 0.1, (8, HIDDEN))
    return network


def textbook(weights):
    """Every policy's values in the fixture's state."""
    first = np.maximum(np.array([0, 0, 1, 0.5, 0, -0.25, 1, 1]) @ weights[:8], 0)
    second = np.maximum(np.append(first, 1) @ weights[8:-8], 0)
    second[0] = 1
    outputs = (weights[-8:] @ second).reshape(POLICIES, -1)
    return outputs[:, :1] + outputs[:, 1:]


def values(network):
    network.forward(0, network.weights)
    result = np.zeros((POLICIES, ACTIONS))
    for policy, row in enumerate(result):
        network.outputs(policy, row, network.weights)
    return result


def test_the_passes_agree_with_dense_arithmetic(network):
    weights, targets = network.weights.astype(float), np.array([1.0, -2.0])
    np.testing.assert_allclose(values(network), textbook(weights), atol=1e-5)
    network.accumulate(0, 1, targets)
    for direction in np.random.default_rng(1).normal(size=(5, *weights.shape)):
        losses = [
            np.sum((textbook(weights + h * direction)[:, 1] - targets) ** 2) / 2
            for h in (1e-7, -1e-7)
        ]
        assert np.sum(network.gradients * direction) == pytest.approx(
            (losses[1] - losses[0]) / 2e-7, rel=1e-3
        )


def test_changing_units_keeps_the_values(network):
    before = values(network)
    network.renormalise(40.0, 7.0)
    np.testing.assert_allclose(values(network), before, atol=1e-4)


@pytest.mark.parametrize(("k", "size"), [(1.0, 1), (0.5, 1000)])
def test_replay_finds_the_exact_advantages_whatever_the_size_of_rewards(k, size):
    task = Mdp(0)
    task.rewards *= size
    habit = {
        "approximator": "network",
        "gamma": 0.7,
        "lam": 0,
        "k": k,
        "epsilon": 1,
        "curiosity": 0,
    }
    agent = Habs(task, habit=habit, skills={"most": 0}).learn(8000)
    q = task.exact(0.7)
    v = q.max(axis=1, keepdims=True)
    learned = [values_at(agent, state, agent.machine.habit.learner) for state in range(6)]
    np.testing.assert_allclose(learned, v + (q - v) / k, atol=0.05 * size)
