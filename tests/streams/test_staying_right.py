"""After a change of scale or regime, and for signals that cannot be negative."""

import numpy as np
import pytest

from benchmarks.streams_logs import HORIZONS, changed, noise, ratios_after, smooth, targets
from habitus import Predictor


def bursts(starts, rows, length=1000):
    log = noise(np.random.default_rng(0), rows, 2) / 1000
    for start in starts:
        log[start : start + length] += 2 * np.sin(np.pi * np.arange(length)[:, None] / [125, 20])
    return log


@pytest.mark.parametrize("step", [None, 3600.0])
def test_a_burst_does_no_harm_and_is_then_forgotten(step):
    log = bursts([500], 17_000)
    predictions = Predictor().learn(log, step and step * np.arange(len(log))).predictions
    assert ratios_after(log, predictions, 1500, 1000).max() < 1.05
    # Knowing that it is white noise would give 0.71, 0.22 and 0.07.
    assert (ratios_after(log, predictions, 8500, 7000).max(axis=1) < [0.75, 0.3, 0.2]).all()


def test_bursts_that_come_again_are_predicted_and_do_no_harm():
    log = bursts([500, 3000, 5500], 10_500)
    predictions = Predictor().learn(log).predictions
    assert ratios_after(log, predictions, 6500, 2500).max() < 1.05
    assert ratios_after(log, predictions, 5500, 800)[0].max() < 0.5


@pytest.mark.parametrize(
    ("before", "after", "scale"),
    [
        ("noise", "noise", 1e-6),
        ("noise", "noise", 1e3),
        ("smooth", "walk", 1e-3),
        ("wave", "noise", 0.1),
        ("zigzag", "smooth", 1),
        ("momentum", "zigzag", 1),
        ("ramp", "noise", 1),
        ("counts", "smooth", 1e-3),
        ("walk", "counts", 1e-3),
    ],
)
def test_ten_horizons_after_a_change_no_signal_is_far_behind_its_last_value(before, after, scale):
    log = changed(np.random.default_rng(0), before, after, scale)
    assert ratios_after(log, Predictor().learn(log).predictions, 2000, 3000).max() < 1.05


def test_a_sensor_that_sticks_is_predicted_to_stay():
    log = smooth(np.random.default_rng(0), 3500, 3)
    log[2000:] = log[2000]
    predictions = Predictor().learn(log).predictions
    for place, horizon in enumerate(HORIZONS):
        assert (predictions[2000 + 10 * horizon :, place] == log[-1]).all()


def test_quiet_nights_do_not_cost_a_schedule_its_mornings():
    times = 900.0 * np.arange(4000)
    log = 1.0 * (times % 86_400 // 3600 >= 16)
    predictions = Predictor(horizons=10).learn(log, times).predictions[3000:3900, 0, 0]
    truth = targets(log, 10)[3000:3900]
    assert np.std(predictions - truth) < 0.5 * np.std(log[3000:3900] - truth)


def test_the_guard_sums_the_same_squares_as_the_errors_have():
    log = smooth(np.random.default_rng(0), 400, 1)
    log[300:] = log[300]
    predictor = Predictor(horizons=5)
    errors = []
    for reading in log:
        predictor.update(reading)
        errors.append(predictor._forecaster.on_policy.guard.errors[0, 1, 0])
    # They differ only in the first rows, which have no past.
    expected = np.sum((targets(log, 5) - log)[:-1] ** 2)
    assert np.sum(np.square(errors)) == pytest.approx(expected, rel=0.02)


def test_no_prediction_is_negative_until_a_reading_is():
    draws, hours = np.random.default_rng(0), np.arange(1500)
    sun = np.maximum(np.sin(hours * np.pi / 12), 0) * draws.uniform(0.5, 1, 1500)
    log = np.column_stack([sun, sun])
    log[10, 1] = -1e-3
    predictions = Predictor(actions=[0, 1]).learn(log, 3600 * hours, hours // 5 % 2).predictions
    assert predictions[..., 0].min() == 0
    assert predictions[..., 1].min() < -0.01
