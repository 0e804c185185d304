"""Simulated logs whose answers are known exactly."""

import numpy as np
import pytest

from habitus import Predictor

ROWS = 20_000
GAMMAS = np.array([0, 0.9, 0.99])


def tank(policy):
    """x′ = 0.9x + a + noise, under a policy that gives the chance of a = 1."""
    draws = np.random.default_rng(0)
    levels, actions, chances = np.zeros((3, ROWS))
    for row, (dice, ripple) in enumerate(zip(draws.random(ROWS), draws.normal(0, 0.3, ROWS))):  # noqa: B905
        levels[row] = 0.9 * levels[row - 1] + actions[row - 1] + ripple
        chance = policy(levels[row], actions[row - 1])
        actions[row], chances[row] = (1, chance) if dice < chance else (0, 1 - chance)
    return levels, actions, chances


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    "policy",
    [lambda x, a: 0.4, lambda x, a: 0.95 if a else 0.05, lambda x, a: 0.8 if x < 5 else 0.2],
    ids=["random", "persistent", "feedback"],
)
def test_keeping_to_an_action_matches_the_exact_answer(policy, recorded):
    levels, actions, chances = tank(policy)
    forecasts = Predictor(actions=[0, 1]).learn(
        levels, None, actions, chances if recorded else None
    )
    rest = np.repeat([0.0, 10.0], 3)
    remains = np.tile(0.9 * (1 - GAMMAS) / (1 - 0.9 * GAMMAS), 2)
    exact = rest + (levels[:, None] - rest) * remains
    errors = (forecasts.predictions[:, 3:, 0] - exact)[ROWS // 2 :]
    # The two actions' answers are 1, 5.3 and 9.2 apart.
    assert (np.sqrt(np.mean(errors**2, axis=0)) < np.tile([0.08, 0.25, 0.75], 2)).all()


def test_recorded_probabilities_undo_a_hidden_cause():
    draws = np.random.default_rng(0)
    hidden = draws.choice([-1.0, 1.0], ROWS)
    actions = (draws.random(ROWS) < 0.5 + 0.35 * hidden).astype(int)
    chances = 0.5 + 0.35 * hidden * (2 * actions - 1)

    def effect(probabilities):
        predictor = Predictor(horizons=1, actions=[0, 1])
        answers = predictor.learn(np.roll(hidden, 1), None, actions, probabilities).predictions
        return np.mean(answers[ROWS // 2 :, 2] - answers[ROWS // 2 :, 1])

    assert abs(effect(chances)) < 0.15
    assert effect(None) > 1


def test_the_horde_corrects_what_no_line_fits():
    draws = np.random.default_rng(0)
    cause, actions = draws.uniform(-1, 1, ROWS), draws.integers(2, size=ROWS)
    log = np.column_stack([cause, np.roll(actions * np.abs(cause), 1)])
    answers = Predictor(horizons=1, actions=[0, 1]).learn(log, None, actions).predictions
    late = slice(ROWS // 2, None)
    assert np.std(answers[late, 2, 1] - np.abs(cause[late])) < 0.5 * np.abs(cause).std()
    assert np.abs(answers[late, 1, 1]).max() < 0.05


def test_experience_is_low_where_an_action_is_never_taken():
    levels = np.random.default_rng(0).normal(size=5000)
    experience = Predictor(actions=[0, 1]).learn(levels, None, 1 * (levels < 0)).experience
    late = np.arange(5000) > 2500
    assert np.median(experience[late & (levels > 1.5), 1]) < 10
    assert np.median(experience[late & (levels < -0.5), 1]) > 100


def test_asking_what_if_leaves_the_other_predictions_alone():
    levels, actions, _ = (each[:500] for each in tank(lambda x, a: 0.5))
    asked = Predictor(actions=[0, 1]).learn(levels, None, actions).predictions
    np.testing.assert_array_equal(asked[:, :3], Predictor().learn(levels).predictions)


def test_among_many_signals_the_supported_answers_are_seldom_wild():
    draws = np.random.default_rng(0)
    log = np.tanh(draws.normal(size=(3000, 24)).cumsum(axis=0) / 5)
    actions = np.repeat(draws.choice(4, 300, p=[0.45, 0.45, 0.05, 0.05]), 10)
    forecasts = Predictor(actions=range(4)).learn(log, None, actions)
    # The signals stay within ±1. The last two actions, with 150 rows each, often miss that.
    wild, supported = np.abs(forecasts.predictions[:, 3:]) > 1.5, forecasts.supported[:, 3:]
    assert wild[1500:, :6].mean() < 0.02
    assert supported[1500:, [0, 1, 3, 4]].mean() > 0.9
    assert wild[supported].mean() < 0.005 < 0.02 < wild[~supported].mean()
