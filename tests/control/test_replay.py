from copy import deepcopy

import numpy as np
import pytest
from gymnasium import spaces

from habitus import Habs
from habitus.approximators.network import BATCH, Network
from habitus.approximators.recycling import recycle
from habitus.core.jit import kernel
from habitus.core.random import Random
from habitus.core.rows import BLOCK
from habitus.core.snapshot import snapshot
from habitus.core.vectors import store
from habitus.features.choice import choose_coding
from habitus.features.columns import Columns, fields_of
from tests.tasks import Mdp, values_at

POLICIES, ACTIONS, HIDDEN = 2, 3, 128


@pytest.fixture
def network():
    rng = np.random.default_rng(0)
    columns = Columns(fields_of(spaces.Tuple([spaces.Discrete(3), spaces.Box(-1, 1, (4,))])))
    coding = choose_coding(columns, np.arange(5), slots=2, tiled=False)
    coding.encode(np.array([2, 0.5, 0, -0.25, 1]), 0, True)
    network = Network(coding, POLICIES, ACTIONS, HIDDEN, rng)
    network.weights[network.first_output :] = rng.normal(0, 0.1, (8, HIDDEN))
    for inputs in [[0.5, 0, -0.25, 1], [0.1, 0, 0.25, -1], [-0.3, 0, 0, 0.6]]:
        network.standardiser.note(np.float32(inputs))
    return network


def textbook(weights):
    """Every policy's values in the fixture's state."""
    seen = np.array([[0.5, 0, -0.25, 1], [0.1, 0, 0.25, -1], [-0.3, 0, 0, 0.6]])
    spread = 3 * (seen[0] - seen.mean(axis=0)) / np.sqrt(seen.var(axis=0) + 0.05**2)
    first = np.maximum(np.array([0, 0, 1, *spread, 1]) @ weights[:8], 0)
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


def gradients(network):
    result = np.zeros_like(network.weights)
    _fill_with_gradients(network, result)
    return result


@kernel
def _fill_with_gradients(network, result):
    for row in range(len(result)):
        for start in range(0, HIDDEN, BLOCK):
            store(result[row], start, network.gradient(row, start))


def test_the_passes_agree_with_dense_arithmetic(network):
    weights, targets = network.weights.astype(float), np.array([1.0, -2.0])
    np.testing.assert_allclose(values(network), textbook(weights), atol=1e-5)
    network.accumulate(0, 1, targets)
    for direction in np.random.default_rng(1).normal(size=(5, *weights.shape)):
        losses = [
            np.sum((textbook(weights + h * direction)[:, 1] - targets) ** 2) / 2
            for h in (1e-7, -1e-7)
        ]
        assert np.sum(gradients(network) * direction) == pytest.approx(
            (losses[1] - losses[0]) / 2e-7, rel=1e-3
        )


def test_caution_adds_the_loss_of_conservative_q_learning(network):
    def loss(weights):
        q = textbook(weights)[0]
        return (q[1] - 1) ** 2 / 2 + 5 * (0.1 * np.logaddexp.reduce(q / 0.1) - q[1])

    network.weights[network.first_output :] *= 0.1  # So that the softmax is not all on one action.
    weights = network.weights.astype(float)
    network.accumulate(0, 1, np.ones(1), 5.0)
    for direction in np.random.default_rng(1).normal(size=(5, *weights.shape)):
        slope = (loss(weights - 1e-7 * direction) - loss(weights + 1e-7 * direction)) / 2e-7
        assert np.sum(gradients(network) * direction) == pytest.approx(slope, rel=1e-3)


def test_a_full_batch_takes_one_step_of_adam_on_the_sum_of_its_gradients(network):
    rng, total = np.random.default_rng(2), 0
    network.features.encode(np.array([0, -1, 0.5, 0.25, 0]), 1, True)
    examples = [(rng.integers(2), rng.integers(ACTIONS), rng.normal(size=2)) for _ in range(BATCH)]
    for example in examples:
        alone = deepcopy(network)
        alone.accumulate(*example)
        total += gradients(alone)
    for example in examples:
        network.accumulate(*example)
    with pytest.raises(IndexError, match="full"):
        network.accumulate(*examples[0])
    summed, before = gradients(network), network.weights.copy()
    np.testing.assert_allclose(summed, total, rtol=1e-5, atol=1e-4)
    network.descend(0.01, 0.0)
    step = 0.01 * 0.001**0.5 * 0.1 * summed / (np.sqrt(0.001 * summed**2) + 1e-6)
    np.testing.assert_allclose(network.weights, before + step, atol=1e-6)
    np.testing.assert_array_equal(network.averages, network.weights)
    assert not gradients(network).any()


def test_changing_units_keeps_the_values(network):
    before = values(network)
    network.renormalise(40.0, 7.0)
    np.testing.assert_allclose(values(network), before, atol=1e-4)


def test_recycling_restarts_silent_units_and_keeps_the_values(network):
    network.accumulate(0, 1, np.zeros(POLICIES))
    network.activity[:] = network.activity > 0
    before, weights, silent = values(network), network.weights.copy(), network.activity[0] == 0
    recycle(network, 0.05, Random(0))
    np.testing.assert_allclose(values(network), before, atol=1e-5)
    assert silent.any() and ((network.weights[:8] != weights[:8]).all(axis=0) == silent).all()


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
        "recall": 0,
    }
    agent = Habs(task, habit=habit, skills={"most": 0}).learn(8000)
    q = task.exact(0.7)
    v = q.max(axis=1, keepdims=True)
    learned = [values_at(agent, state, agent.machine.habit.learner) for state in range(6)]
    np.testing.assert_allclose(learned, v + (q - v) / k, atol=0.05 * size)


def test_a_long_memory_is_shortened_to_its_limit_and_saved_only_as_far_as_it_is_used():
    agent = Habs("CartPole-v1", habit={"memory": 10**8, "gigabytes": 0.5}).learn(100)
    replay = agent.machine.habit.learner
    arrays = [
        getattr(part, name) for part in (replay, replay.values.features) for name in part.growing
    ]
    assert 0.499e9 < sum(array.nbytes for array in arrays) < 0.501e9
    assert sum(array.nbytes for array in snapshot(replay).values()) < 1e6
