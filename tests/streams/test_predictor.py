import copy
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import habitus
from benchmarks.streams_logs import HORIZONS, KINDS, error_ratios, noise, smooth
from habitus import InputError, Predictor


def messy(rows=400):
    draws = np.random.default_rng(0)
    log = smooth(draws, rows, 3) * [1, 1e4, 1e-3] + [0, 1e6, 0]
    log[draws.random(log.shape) < 0.05] = np.nan
    log[150, 0] = 1e5
    return log, draws.exponential(0.1, rows).cumsum(), draws.choice(["a", "b"], rows)


def asking():
    return Predictor(["x", "y", "z"], [1, 10, "500ms"], actions=["a", "b"])


def gains(log, times=None):
    predictions = Predictor().learn(log, times).predictions
    pairs = (error_ratios(log, predictions[:, i], h) for i, h in enumerate(HORIZONS))
    return np.array([np.median(ours) / np.median(best) for ours, best in pairs])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "200" not in kind])
def test_never_far_behind_the_best_moving_average(kind):
    assert gains(KINDS[kind](np.random.default_rng(1))).max() < 1.05


def test_learns_a_signal_from_its_own_past():
    wave = np.sin(np.arange(3000)[:, None] / 3) + noise(np.random.default_rng(0), 3000, 1) / 50
    assert gains(wave)[0] < 0.25


def test_learns_a_signal_from_another_even_through_a_curve():
    cause = noise(np.random.default_rng(0), 5000, 1)
    log = np.hstack([cause, np.roll(cause, 1), np.roll(np.abs(cause), 1)])
    ours, best = error_ratios(log, Predictor(horizons=1).learn(log).predictions[:, 0], 1)
    assert (ours / best)[1] < 0.1
    assert (ours / best)[2] < 0.8


def test_learns_the_time_of_day():
    draws, hours = np.random.default_rng(0), np.arange(4000)
    log = draws.normal(size=(24, 2))[hours % 24] + noise(draws, 4000, 2) / 5
    assert gains(log, 3600.0 * hours)[0] < 0.3


@pytest.mark.parametrize(("gaps", "tolerance"), [(0, 0.1), (0.002, 0.6)])
def test_a_horizon_in_time_follows_uneven_steps_and_gaps(gaps, tolerance):
    draws = np.random.default_rng(0)
    times = np.where(draws.random(8000) < gaps, 3, draws.exponential(0.02, 8000)).cumsum()
    log = np.column_stack([np.sin(times), np.cos(times)])
    predictions = Predictor(horizons="1s").learn(log, times).predictions[4000:, 0, 0]
    # ∫ exp(−s) sin(t + s) ds. Gaps, which nothing foretells, pull a log's own average from it.
    exact = log[4000:].sum(axis=1) / 2
    assert np.std(predictions - exact) < tolerance * np.std(log[4000:, 0] - exact)


def test_later_rows_do_not_change_earlier_predictions():
    log, times, actions = messy()
    changed = np.vstack([log[:200], 1e3 * log[200:] + 7])
    first, second = (asking().learn(each, times, actions) for each in (log, changed))
    for ours, theirs in zip(first, second, strict=True):
        np.testing.assert_array_equal(ours[:200], theirs[:200])
    assert not np.allclose(first.predictions[200], second.predictions[200])


def test_arrays_dicts_frames_and_late_actions_give_the_same_numbers():
    log, times, actions = messy()
    expected = asking().learn(log, times, actions)
    frame = pd.DataFrame(log, columns=list("xyz"))[["z", "x", "y"]]
    np.testing.assert_array_equal(asking().learn(frame, times, actions)[0], expected[0])
    by_array, by_dict = asking(), asking()
    for row, (reading, time, action) in enumerate(zip(log, times, actions, strict=True)):
        np.testing.assert_array_equal(by_array.update(reading, time, action), expected[0][row])
        named = by_dict.update(frame.iloc[row].dropna().to_dict(), time)
        by_dict.act(action)
        np.testing.assert_array_equal(list(named.values()), expected[0][row].ravel())
        assert by_dict.surprise == expected.surprise[row]
    assert named["y@500ms|b"] == expected.predictions[-1, 8, 1]


def test_dates_are_seconds_since_1970():
    log = messy()[0][:60]
    dates = [datetime(1970, 1, 2) + timedelta(hours=hour) for hour in range(60)]
    expected = Predictor(horizons="2h").learn(log, 86400 + 3600 * np.arange(60)).predictions
    for times in (dates, pd.Series(dates), pd.DatetimeIndex(dates, tz="UTC")):
        np.testing.assert_array_equal(Predictor(horizons="2h").learn(log, times)[0], expected)


@pytest.mark.parametrize("stop", [0, 1, 151, 300])
def test_a_saved_predictor_continues_exactly(tmp_path, stop):
    data, predictor = messy(), asking()
    predictor.learn(*(each[:stop] for each in data))
    predictor.save(tmp_path / "p.safetensors")
    expected = asking().learn(*data)
    for twin in (habitus.load(tmp_path / "p.safetensors"), copy.deepcopy(predictor)):
        for ours, theirs in zip(twin.learn(*(each[stop:] for each in data)), expected, strict=True):
            np.testing.assert_array_equal(ours, theirs[stop:])


def test_units_do_not_matter():
    log = smooth(np.random.default_rng(0), 500, 3)
    plain, scaled = (Predictor().learn(each).predictions for each in (log, log * 2.0**-30))
    np.testing.assert_allclose(scaled * 2.0**30, plain, atol=1e-6)


def test_constant_and_absent_signals():
    log = np.tile([0.1, np.nan, np.inf], (100, 1))
    log[50:, 2] = 3
    forecasts = Predictor().learn(log)
    np.testing.assert_array_equal(forecasts.predictions[49], [[0.1, np.nan, np.nan]] * 3)
    np.testing.assert_array_equal(forecasts.predictions[99], [[0.1, np.nan, 3]] * 3)
    assert not forecasts.surprise.any()


def test_surprise_finds_a_reading_that_breaks_a_pattern_within_the_usual_range():
    draws = np.random.default_rng(0)
    log = np.sin(np.arange(3000)[:, None] / [7, 11, 13]) + noise(draws, 3000, 3) / 100
    log[2500:, 1] *= -1
    forecasts = Predictor().learn(log)
    assert forecasts.surprise[100:].argmax() + 100 == 2500
    assert forecasts.culprits[2500] == 1
    assert 0.5 < forecasts.surprise[1000:2500].mean() < 1.2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.update([1, 2], 9), "3 numbers, not 2"),
        (lambda p: p.update({"xx": 1}, 9), "Did you mean 'x'"),
        (lambda p: p.update([1, 2, "three"], 9), "must be numbers"),
        (lambda p: p.update([1, 2, 1e300], 9), "'z' reads"),
        (lambda p: p.update([1, 2, 3]), "had a time"),
        (lambda p: p.update([1, 2, 3], np.nan), "finite"),
        (lambda p: p.update([1, 2, 3], 4), "backwards at row 2"),
        (lambda p: p.update([1, 2, 3], 9, "c"), "Unknown action"),
        (lambda p: p.update([1, 2, 3], 9, "a", 0), "above 0"),
        (lambda p: p.learn(np.ones((3, 3)), [6, 8, 7]), "backwards at row 3"),
        (lambda p: p.learn(np.ones((3, 3)), [6, 7]), "as many times"),
        (lambda p: Predictor(horizons="2h").update([1]), "needs the time"),
        (lambda p: Predictor(horizons="0.5"), "not a horizon"),
        (lambda p: Predictor(["x", "x"]), "twice"),
        (lambda p: Predictor(10**9), "at most"),
        (lambda p: Predictor(5000, actions=range(9)), "limit"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    predictor, untouched = asking(), asking()
    for each in (predictor, untouched):
        each.update([0, 1, 2], 5, "a")
    with pytest.raises(InputError, match=message):
        call(predictor)
    np.testing.assert_array_equal(predictor.update([3, 4, 5], 6), untouched.update([3, 4, 5], 6))
