"""The recursive learners against the equations that they solve."""

import numpy as np
import pandas as pd

from benchmarks.streams_logs import smooth
from habitus import Predictor
from habitus.streams import autoregression, on_policy
from habitus.streams.history import RATES

ROWS, GAMMA = 300, 0.9
LOG = smooth(np.random.default_rng(0), ROWS, 2)


def recorded(read):
    """The forecaster after the log, and what `read` found in it after each row."""
    predictor, found = Predictor(horizons=10), []
    for reading in LOG:
        predictor.update(reading)
        found.append([np.array(each) for each in read(predictor._forecaster)])
    return predictor._forecaster, *map(np.array, zip(*found, strict=True))


def test_history_holds_moving_averages_and_lags():
    forecaster, levels = recorded(lambda f: [f.steady.level])
    expected = [pd.DataFrame(levels).ewm(alpha=rate).mean().iloc[-1] for rate in RATES[:2]]
    expected += [levels.mean(axis=0), levels[-2], levels[-5]]
    found = levels[-1] + forecaster.history.offsets[[0, 1, 4, 5, 8]]
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_autoregression_is_ridge_regression_on_the_discounted_changes():
    forecaster, x, changes = recorded(lambda f: [f.history.scaled[:, 0], f.steady.change[0]])
    returns = [changes[row + 1 :] @ GAMMA ** np.arange(ROWS - row - 1) for row in range(ROWS)]
    weights = np.linalg.solve(x.T @ x + autoregression.RIDGE * np.eye(x.shape[1]), x.T @ returns)
    np.testing.assert_allclose(forecaster.on_policy.own.offsets[0, 0], x[-1] @ weights)


def test_regression_is_least_squares_td():
    forecaster, *rows = recorded(
        lambda f: [
            f.levels.before * f.levels.settled,
            f.levels.restated,
            f.levels.x,
            f.steady.change,
        ]
    )
    size = len(forecaster.levels.x)
    matrix, vectors, trace = on_policy.RIDGE * np.eye(size), np.zeros((size, 2)), np.zeros(size)
    for before, restated, x, change in zip(*rows, strict=True):
        trace = GAMMA * on_policy.LAMBDA * trace + before
        matrix += np.outer(trace, restated - GAMMA * x)
        vectors += np.outer(trace, change)
    expected = x @ np.linalg.solve(matrix, vectors)
    np.testing.assert_allclose(forecaster.on_policy.linear.offsets[0], expected)


def test_blend_weights_stay_on_the_simplex():
    _, weights = recorded(lambda f: [f.on_policy.blend.weights])
    assert weights.min() >= 0
    assert not weights[:, :, -1].any()  # There is no shorter horizon to stretch.
    assert weights[:, :, 1:].max() > 0.5
    np.testing.assert_allclose(weights.sum(axis=2), 1)
