import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from habitus import Horde, Question
from habitus.horde.rules import RULES
from tests.horde.textbook import (
    QUESTIONS,
    assert_close,
    experience,
    long_textbook_run,
    rows,
    textbook_run,
)


@pytest.mark.parametrize("signals", [1, 3, 83])  # Each has a loop of its own.
@pytest.mark.parametrize("sparse", [True, False])
@pytest.mark.parametrize("rule", RULES)
def test_every_rule_agrees_with_the_textbook(rule, sparse, signals):
    arrays = experience(0, 700, 40, signals, sparse)
    horde = Horde(40, signals, QUESTIONS, sparse=sparse, rule=rule, step_size=0.01)
    predictions = np.array([horde.update(**step) for step in rows(arrays)])
    expected, weights = textbook_run(horde, arrays)
    assert_close(predictions.swapaxes(0, 1), expected.swapaxes(0, 1))
    assert_close(horde.weights, weights)
    assert_close(horde.predict(arrays["x_next"][-1]), expected[-1])


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_drifts_over_a_million_steps(rule):
    arrays = experience(1, 1_000_000, 12, 1, True, questions=1)
    arrays["signals"] = np.nan_to_num(arrays["signals"])
    for name in ("stop", "outcomes", "terminated", "truncated"):
        del arrays[name]
    horde = Horde(12, 1, [Question(0.9, 0.9)], sparse=True, rule=rule, step_size=0.002)
    horde.learn(**arrays)
    columns = (arrays[name][:, 0] for name in ("signals", "rho", "pi", "gamma"))
    expected = long_textbook_run(rule, 0.9, 0.002, arrays["x"], arrays["x_next"], *columns)
    assert_close(horde.weights[..., 0], [expected])


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(RULES), st.booleans(), st.integers(1, 70), st.integers(1, 140), st.integers(0)
)
def test_any_shape_agrees_with_the_textbook(rule, sparse, features, signals, seed):
    arrays = experience(seed, 60, features, signals, sparse)
    horde = Horde(features, signals, QUESTIONS, sparse=sparse, rule=rule, step_size=0.002)
    horde.learn(**arrays)
    assert_close(horde.weights, textbook_run(horde, arrays)[1])


@pytest.mark.parametrize("step_size", [0.6, 1.0])
def test_helpers_that_fade_past_the_range_of_floats_agree(step_size):
    arrays = experience(2, 1200, 30, 2, True, questions=1)
    arrays |= {name: arrays[name][:, :1] for name in ("x", "x_next")}
    arrays |= {"rho": np.minimum(arrays["rho"], 0.2)}
    horde = Horde(30, 2, [Question(0.9, 0.5)], sparse=True, step_size=step_size)
    horde.learn(**arrays)
    assert_close(horde.weights, textbook_run(horde, arrays)[1])


def test_steps_with_no_active_feature_earn_later_ones_no_credit():
    horde = Horde(1, 1, [Question(0.9, 1)], sparse=True, rule="td", step_size=0.5)
    horde.update([], [100.0], [0])
    assert horde.update([0], [1.0], []) == 0
    assert horde.predict([0]) == 0.5


@pytest.mark.parametrize("rule", RULES)
def test_a_missing_signal_learns_nothing_and_spares_the_others(rule):
    arrays = experience(3, 200, 10, 2, True)
    whole, gappy = (Horde(10, 2, QUESTIONS, sparse=True, rule=rule) for _ in range(2))
    for horde in (whole, gappy):
        horde.learn(**arrays)
    before = gappy.weights
    whole.learn(**arrays)
    gappy.learn(**arrays | {"signals": arrays["signals"] * [np.nan, 1]})
    assert_close(gappy.weights[..., 0], before[..., 0])
    np.testing.assert_array_equal(gappy.weights[..., 1], whole.weights[..., 1])
