"""Answers that are known exactly, or published."""

import gymnasium
import numpy as np
import pytest

import habitus
from habitus import Horde, InputError, Question
from habitus.experiments.reproductions import baird, collision
from habitus.worlds import collision as collision_world


@pytest.mark.parametrize("sampling", ["10 Hz", "100 Hz", "irregular"])
def test_the_continuous_time_learner_finds_an_off_policy_value(sampling):
    """The option turns a wheel at speed ω and ends at rate β. Its outcome is 2 + cos θ.

    About once a second the behaviour leaves it, and spins the wheel to a random angle.
    """
    random, rate, speed, seconds = np.random.default_rng(0), 0.5, 0.5, 2000
    mean = {"10 Hz": 0.1, "100 Hz": 0.01, "irregular": 0.05}[sampling]
    dt = np.full(int(seconds / mean), mean)
    dt *= random.uniform(0.1, 1.9, len(dt)) if sampling == "irregular" else 1
    leaves = random.random(len(dt)) < dt
    angle = np.cumsum(
        np.append(0, np.where(leaves, 2 * np.pi * random.random(len(dt)), speed * dt))
    )
    x = np.column_stack([np.ones_like(angle), np.cos(angle), np.sin(angle)])
    truth = x @ [2, rate**2 / (rate**2 + speed**2), -rate * speed / (rate**2 + speed**2)]
    errors = []
    for divergence in (np.where(leaves, np.inf, 0), 0):
        horde = Horde(3, 1, [Question(rate=rate, lam=0.5)], step_size=0.002)
        horde.learn(x[:-1], 2 + x[1:, 1], x[1:], dt=dt, divergence=divergence)
        errors.append(np.abs(x @ horde.weights[0, :, 0] / truth - 1).max())
    assert errors[0] < 0.02 and errors[1] > 0.1  # The behaviour's own value is something else.


def test_rates_are_discounts_and_ratios():
    by_rates = Horde(2, 1, [Question(rate=2, lam=0.25)], step_size=0.1)
    by_steps = Horde(2, 1, [Question(lam=0.5)], step_size=0.1)
    for x, rate in [([1, 0], 2), ([0.5, 1], 4), ([0, 1], 1)] * 3:
        gamma = np.exp(-rate / 2)
        ours = by_rates.update(
            x, 3, [1, 1], dt=0.5, divergence=0.6, rate=None if rate == 2 else rate
        )
        theirs = by_steps.update(x, 3 * (1 - gamma), [1, 1], gamma=gamma, rho=np.exp(-0.3))
        assert ours == pytest.approx(theirs, rel=1e-5)


def test_progress_tells_learning_from_noise_and_from_change():
    """The first question can learn; the second is told noise; the third never gets its turn."""
    random, x = np.random.default_rng(0), np.zeros((300, 1), int)
    horde = Horde(1, 1, [Question(0)] * 3, sparse=True, step_size=0.01)

    def progress_after(level):
        outcomes = np.column_stack([np.full(300, level), random.normal(size=(300, 2))])
        keywords = {"stop": 1, "outcomes": outcomes[..., None], "rho": [[1, 1, 0]] * 300}
        horde.learn(x, np.zeros(300), x, **keywords)
        return horde.progress

    learning, noise, idle = progress_after(10)
    assert learning > 1 and abs(noise) < 0.1 and idle == 0
    assert abs([progress_after(10) for _ in range(40)][-1][0]) < 0.02
    np.testing.assert_allclose(horde.error, [0, 1, 0], atol=0.2)
    assert progress_after(20)[0] < 0


def test_collision_errors_are_as_published():
    marks = collision.marks_until(collision.STEPS)
    errors = np.array([collision.curves(run, marks) for run in range(2000, 2200)])
    np.testing.assert_allclose(errors[:, :, 0], 0.689, atol=1e-3)
    claims = collision.claims_about(errors, marks)
    assert all(claim.holds for claim in claims), claims


def test_collision_visits_its_states_as_published():
    arrays = collision_world.experience(100_000, np.eye(8), np.random.default_rng(0))
    np.testing.assert_allclose(arrays["x"].mean(axis=0), collision_world.VISITS, atol=0.003)


def test_on_bairds_counterexample_td_diverges_and_the_default_converges():
    td, default = baird.curves(0, np.array([600_000]))[:, 0]
    assert td == np.inf and default < baird.CONVERGED


def test_an_attached_horde_learns_the_values_of_policies_that_the_agent_does_not_follow():
    env = gymnasium.make("FrozenLake-v1", desc=["SFF", "FHF", "FFG"])
    agent = habitus.Flat(env, epsilon=0.6, seed=0)
    policies = [1, [0, 0.5, 0.5, 0], lambda state: 2 if state < 2 or state > 5 else 1]
    signals = [lambda step: step.reward, lambda step: 0.1]
    onlooker = habitus.attach_horde(agent, [Question(0.9)] * 3, policies, signals)
    agent.learn(10_000)
    onlooker.horde.step_size = 0.003
    agent.learn(30_000)
    for number, policy in enumerate(policies):
        moves, rewards = np.zeros((9, 9)), np.tile([0, 0.1], (9, 1))
        for state, actions in env.unwrapped.P.items():
            choice = policy(state) if callable(policy) else policy
            for action, share in enumerate(np.eye(4)[choice] if np.ndim(choice) == 0 else choice):
                for chance, after, reward, ended in actions[action]:
                    moves[state, after] += share * chance * (not ended)
                    rewards[state, 0] += share * chance * reward
        exact = np.linalg.solve(np.eye(9) - 0.9 * moves, rewards)
        learned = [onlooker.predict(state)[number] for state in (0, 1, 2, 3, 6)]
        np.testing.assert_allclose(learned, exact[[0, 1, 2, 3, 6]], atol=0.06)


@pytest.mark.parametrize("env", ["MountainCar-v0", "CartPole-v1", "four-rooms"])
def test_the_defaults_survive_the_large_ratios_of_a_nearly_greedy_agent(env):
    agent = habitus.Flat(env, epsilon=0.02, seed=0)
    questions = [Question(0.9, 0.9)] * 3
    onlooker = habitus.attach_horde(agent, questions, [None, 0, 1], [lambda step: 1])
    agent.learn(3000)
    predictions = onlooker.predict(agent.env.reset(seed=0)[0])
    assert predictions[0] > 3 and np.abs(predictions).max() < 15


@pytest.mark.parametrize("policies", [[7], [[0.5, 0.1, 0, 0]], ["left"], [0, 1], 0])
def test_a_policy_that_is_not_one_is_refused(policies):
    agent = habitus.Flat("FrozenLake-v1")
    with pytest.raises(InputError, match="olic"):
        habitus.attach_horde(agent, [Question(0.9)], policies)
    assert not agent.watchers


@pytest.mark.parametrize("lam", [0, 0.9])
@pytest.mark.parametrize(("rule", "features"), [("td", 1), ("td", 8), ("tdrc", 1), ("tdrc", 2)])
def test_steps_too_small_for_float32_still_add_up(rule, features, lam):
    start = np.full(features, 9800 / features)  # Plain rounding would stall near here.
    horde = Horde(features, 1, [Question(0.9999, lam)], rule=rule, initial_weights=start)
    x = np.ones((1_200_000, features), np.float32)
    horde.learn(x, np.ones(len(x)), x)
    assert horde.predict(x[0])[0, 0] == pytest.approx(10_000, rel=1e-3)
