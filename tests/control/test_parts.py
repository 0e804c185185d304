import numpy as np
import pytest
from gymnasium import spaces

from habitus.approximators.action_networks import ActionNetworks
from habitus.approximators.linear import Linear
from habitus.control.exploration import Explorer, decay
from habitus.core.random import Random
from habitus.features.choice import choose_coding
from habitus.features.columns import Columns, fields_of
from habitus.planning.queue import Queue


def test_decay_is_exp():
    xs = np.concatenate([np.linspace(0, 5, 500), np.linspace(5, 700, 500)])
    np.testing.assert_allclose([decay(x) for x in xs], np.exp(-xs), rtol=1e-5)
    assert (decay(0.0), decay(np.inf)) == (1, 0)


@pytest.mark.parametrize(
    ("epsilon", "temperature", "relative", "weights"),
    [
        (0.0, 0.0, False, [0, 0, 1, 1]),
        (0.3, 0.0, False, [0.1, 0, 0.45, 0.45]),
        (0.0, 0.5, False, np.exp([2, -np.inf, 4, 4])),
        (0.0, 0.5, True, np.exp([1, -np.inf, 2, 2])),
    ],
)
def test_exploration_draws_with_the_stated_probabilities(epsilon, temperature, relative, weights):
    explorer, random = Explorer(4, epsilon, temperature, relative), Random(0)
    draws = [explorer.choose(np.array([1, -np.inf, 2, 2]), random) for _ in range(10_000)]
    expected = np.divide(weights, np.sum(weights))
    np.testing.assert_allclose(explorer.policy, expected, atol=1e-5)
    np.testing.assert_allclose(np.bincount(draws) / 10_000, expected, atol=0.02)
    assert 1 not in draws


@pytest.fixture
def coded():
    """Features of a mixed observation, and the same as one plain vector."""
    columns = Columns(fields_of(spaces.Tuple([spaces.Discrete(3), spaces.Box(-1, 1, (20,))])))
    coding = choose_coding(columns, np.arange(21), slots=2, tiled=False)
    reading = np.array([2, *np.random.default_rng(0).uniform(-1, 1, 20)])
    coding.encode(reading, 0, True)
    return coding, np.array([0, 0, 1, *reading[1:], 1])


def weights_of(linear):
    return np.hstack([linear.sparse.T, linear.dense[:, :21]])


def test_linear_values_are_dot_products_and_a_nudge_is_exact(coded):
    coding, x = coded
    linear, values = Linear(coding, 4, 0.5), np.zeros(2)
    linear.nudge(0, 3, 2.0)
    linear.read(0, 2, values)
    np.testing.assert_allclose(values, [0.5, 2.5], rtol=1e-5)
    np.testing.assert_allclose(weights_of(linear)[3], 2 * x / (x @ x), rtol=1e-5)


def test_a_network_follows_its_numerical_gradient_and_actions_do_not_interfere(coded):
    coding, x = coded
    network = ActionNetworks(coding, 2, 0.0, 3, np.random.default_rng(1))
    network.weights *= 10

    def parameters():
        first = weights_of(network.layer)[3:].ravel()
        return np.concatenate([first, network.weights[1], network.biases[1:]])

    def output(p):
        hidden = p[:-4].reshape(3, -1) @ x
        return p[-4:-1] @ (hidden / (1 + np.abs(hidden))) + p[-1]

    before, other = parameters(), network.value(0, 0)
    assert network.value(0, 1) == pytest.approx(output(before), abs=1e-5)
    gradient = (
        np.array([output(before + h) - output(before - h) for h in np.eye(len(before)) * 1e-6])
        / 2e-6
    )
    network.nudge(0, 1, 0.5)
    np.testing.assert_allclose(
        parameters() - before, 0.5 * gradient / (gradient @ gradient), atol=1e-5
    )
    assert network.value(0, 0) == other


@pytest.mark.parametrize("seed", range(3))
def test_the_queue_agrees_with_a_dictionary(seed):
    rng, queue, waiting = np.random.default_rng(seed), Queue(), {}
    queue.admit(30)
    for _ in range(2000):
        if waiting and rng.random() < 0.4:
            first = max(waiting, key=waiting.get)
            assert queue.pop() == first
            del waiting[first]
        else:
            state, priority = int(rng.integers(30)), rng.random()
            queue.raise_to(state, priority)
            waiting[state] = max(priority, waiting.get(state, 0))
