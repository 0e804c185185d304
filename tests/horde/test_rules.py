import numpy as np
import pytest

from habitus import Horde
from habitus.horde.rules import RULES
from tests.horde.textbook import QUESTIONS, assert_close, experience, rows, textbook_run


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
