import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from habitus import DivergenceError, Flat, FlatSweeping
from habitus.control.rules import advantage_target
from tests.tasks import Corridor, Mdp, values_at


def learned(agent):
    return np.array([values_at(agent, state) for state in range(agent.env.observation_space.n)])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(-1e3, 1e3), st.floats(-1e3, 1e3))
def test_advantage_learning_at_k_1_is_q_learning(v, target):
    assert advantage_target(v, target, 1.0) == pytest.approx(target, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lam", [0, 0.5])
def test_q_learning_finds_the_optimal_values_from_random_behaviour(seed, lam):
    task = Mdp(seed)
    agent = Flat(task, gamma=0.8, lam=lam, epsilon=1, step_size=0.3).learn(10_000)
    np.testing.assert_allclose(learned(agent), task.exact(0.8), atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_the_fixed_point_of_advantage_learning_widens_the_gaps_by_1_over_k(seed):
    task = Mdp(seed)
    agent = Flat(task, gamma=0.8, lam=0, epsilon=1, step_size=0.1, k=0.2).learn(20_000)
    q = task.exact(0.8)
    v = q.max(axis=1, keepdims=True)
    np.testing.assert_allclose(learned(agent), v + (q - v) / 0.2, atol=1e-5)


def test_sarsa_finds_the_values_of_the_policy_that_it_follows():
    task = Mdp(0)
    agent = Flat(task, rule="sarsa", gamma=0.8, lam=0, epsilon=1, step_size=0.01).learn(60_000)
    np.testing.assert_allclose(learned(agent), task.exact(0.8, epsilon=1), atol=0.3)
    assert np.abs(task.exact(0.8, epsilon=1) - task.exact(0.8)).min() > 1


@pytest.mark.parametrize("rule", ["q", "sarsa"])
def test_traces_agree_with_the_textbook_across_episodes(rule):
    alpha, gamma, lam = 0.3, 0.9, 0.9
    agent = Flat(
        Corridor(length=4, limit=7), rule=rule, step_size=alpha, gamma=gamma, lam=lam, epsilon=0.4
    )
    steps = []
    agent.watchers.append(steps.append)
    agent.learn(1500)
    if rule == "sarsa":  # At a time limit it backs up an action that is drawn but never taken.
        agent = Flat(
            Corridor(length=3, limit=10**6),
            rule=rule,
            step_size=alpha,
            gamma=gamma,
            lam=lam,
            epsilon=0.1,
        )
        steps.clear()
        agent.watchers.append(steps.append)
        while len(steps) < 300 or not steps[-1].terminated:
            agent.learn(1)

    q = np.zeros((agent.env.length, 2))
    trace = np.zeros_like(q)
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        s, a, s_next = step.observation, step.action, step.next_observation
        if rule == "q" and q[s, a] < q[s].max():
            trace[:] = 0
        trace *= gamma * lam
        trace[s, a] += 1
        ahead = (
            0
            if step.terminated
            else q[s_next].max()
            if rule == "q"
            else q[s_next, following.action]
        )
        q += alpha * (step.reward + gamma * ahead - q[s, a]) * trace
        if step.terminated or step.truncated:
            trace[:] = 0
    assert q.max() > 0.9
    np.testing.assert_allclose(learned(agent), q, atol=1e-4)


@pytest.mark.parametrize("kind", [Flat, FlatSweeping])
@pytest.mark.parametrize(("terminated", "expected"), [(True, 1), (False, 2)])
def test_a_time_limit_bootstraps_and_an_ending_does_not(kind, terminated, expected):
    class OneStep(Mdp):
        def step(self, action):
            return 0, 1.0, terminated, not terminated, {}

    agent = kind(OneStep(0, states=1), gamma=0.5, epsilon=1).learn(2000)
    np.testing.assert_allclose(values_at(agent, 0), expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_sweeping_finds_the_optimal_values_from_few_steps(seed):
    task = Mdp(seed, states=12)
    agent = FlatSweeping(task, gamma=0.9, epsilon=1, sweeps=50).learn(1500)
    np.testing.assert_allclose(learned(agent), task.exact(0.9), atol=0.02)


def test_sweeping_finds_the_exact_values_of_a_slippery_task():
    env = gymnasium.make("FrozenLake-v1")
    agent = FlatSweeping(env, gamma=0.9, epsilon=0.5).learn(60_000)
    q, outcomes = np.zeros((16, 4)), env.unwrapped.P
    for _ in range(200):
        for s, a in np.ndindex(16, 4):
            q[s, a] = sum(
                p * (r + 0.9 * (not end) * q[to].max()) for p, to, r, end in outcomes[s][a]
            )
    assert np.abs(learned(agent) - q).max() < 0.08 < q.max() / 5


def test_divergence_is_an_error():
    with pytest.raises(DivergenceError, match="step_size"):
        Flat(Mdp(0), k=0.001, step_size=1, epsilon=1).learn(5000)
