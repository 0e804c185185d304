"""A predictor that runs for long: local time, new sensors, restarts and threads."""

import copy
import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import habitus
from benchmarks.streams_logs import noise, smooth
from habitus import InputError, Predictor

ZONE = "Europe/Berlin"


def size(errors):
    return np.sqrt(np.mean(np.square(errors)))


def schedule(start):
    """Ten weeks of office hours, and the first row after the clocks change."""
    dates = pd.date_range(start, periods=10 * 7 * 48, freq="30min", tz=ZONE)
    log = 10.0 * ((dates.hour >= 8) & (dates.hour < 17))
    offsets = np.array([date.utcoffset().total_seconds() for date in dates])
    change = np.flatnonzero(np.diff(offsets))[0] + 1
    return log + np.random.default_rng(0).normal(0, 0.3, len(log)), dates, offsets, change


@pytest.mark.parametrize("start", ["2024-02-01", "2024-09-01"])
def test_a_schedule_follows_the_local_clock(start):
    log, dates, _, change = schedule(start)

    def rise(times):
        errors = Predictor(horizons=1).learn(log, times).predictions[:-1, 0, 0] - log[1:]
        return size(errors[change : change + 336]) / size(errors[change - 336 : change])

    assert rise(dates) < 1.05
    assert rise(dates.tz_convert("UTC")) > 1.5


def test_zones_offsets_and_local_dates_give_the_same_numbers():
    log, dates, offsets, change = schedule("2024-09-01")
    rows = slice(change - 300, change + 100)
    log, dates, offsets = log[rows], dates[rows], offsets[rows]
    seconds = np.array([date.timestamp() for date in dates])
    expected = Predictor(horizons="1h").learn(log, dates).predictions
    for zone, times, given in [
        (None, seconds, offsets),
        (None, pd.Series(dates), None),
        (ZONE, seconds, None),
        (ZONE, dates.tz_convert("UTC"), None),
        (ZONE, dates.tz_localize(None), None),
    ]:
        whole, by_row = (Predictor(horizons="1h", timezone=zone) for _ in range(2))
        np.testing.assert_array_equal(whole.learn(log, times, utc_offsets=given)[0], expected)
        if given is None:
            found = [by_row.update(*each) for each in zip(log, times, strict=True)]
            np.testing.assert_array_equal(found, expected)


def test_a_restarted_clock_counts_as_one_usual_step():
    log, week = smooth(np.random.default_rng(0), 400, 2), 604_800
    times = week + 2.0 * np.arange(400)
    expected = Predictor(horizons="10s").learn(log, times).predictions
    predictor = Predictor(horizons="10s")
    predictor.learn(log[:200], times[:200])
    predictor.restart_clock()
    predictor = copy.deepcopy(predictor)
    np.testing.assert_allclose(predictor.learn(log[200:], times[200:] - week)[0], expected[200:])
    with pytest.raises(InputError, match="backwards"):
        predictor.update(log[0], 0)


@pytest.mark.parametrize(("first", "added"), [(3, 2), (94, 4)])
def test_signals_that_join_leave_what_was_learned_in_place(first, added):
    draws = np.random.default_rng(0)
    log, actions = noise(draws, 1520, first + added), draws.integers(2, size=1520)
    log[:, 1] = np.roll(log[:, 0] + 3 * actions, 1)
    log[:, 2] = draws.normal(size=24)[np.arange(1520) % 24]
    times = 3600.0 * np.arange(1520)
    predictor = Predictor(first, horizons=1, actions=[0, 1])
    predictor.learn(log[:1500, :first], times[:1500], actions[:1500])
    twin = copy.deepcopy(predictor)
    predictor.add_signals([f"new {n}" for n in range(added)])
    ours = predictor.learn(log[1500:], times[1500:], actions[1500:]).predictions
    theirs = twin.learn(log[1500:, :first], times[1500:], actions[1500:]).predictions
    # The newcomers are noise, and fitting it costs a little. Starting afresh would cost all.
    assert size(ours[:, 1:, 1] - theirs[:, 1:, 1]) < log[:, 1].std() / 10
    assert size(ours[:, 0, 2] - theirs[:, 0, 2]) < log[:, 2].std() / 4
    assert np.isfinite(ours).all()


def test_a_signal_that_joins_is_learned_learned_from_and_saved(tmp_path):
    cause = noise(np.random.default_rng(0), 3000, 1)
    log = np.hstack([np.roll(cause, 1), np.sin(np.arange(3000)[:, None] / 3), cause])
    predictor = Predictor(["effect"], horizons=1)
    predictor.learn(log[:100, :1])
    predictor.add_signals(["wave", "cause"])
    predictor.learn(log[100:2000])
    predictor.save(tmp_path / "p")
    predictions = predictor.learn(log[2000:]).predictions
    assert size(predictions[:-1, 0, :2] - log[2001:, :2]) < 0.1
    np.testing.assert_array_equal(habitus.load(tmp_path / "p").learn(log[2000:])[0], predictions)
    for names, message in [(["wave"], "twice"), (range(5000), "at most")]:
        with pytest.raises(InputError, match=message):
            predictor.add_signals(names)
    assert predictor.signals == ("effect", "wave", "cause")


def test_an_answer_is_supported_by_enough_tries_and_enough_time():
    draws = np.random.default_rng(0)
    actions = np.where(np.arange(2000) % 20 < 10, "often", "other")
    actions[[300, 700, 1100]] = "rare"
    predictor = Predictor(horizons=[1, "5s", 11], actions=["often", "rare", "other"])
    forecasts = predictor.learn(noise(draws, 2000, 1), np.arange(2000) / 2, actions)
    *_, experience = pickle.loads(pickle.dumps(forecasts))
    expected = np.ones((2000, 4, 3), bool)
    for place, action in enumerate(predictor.actions):
        taken = np.cumsum(actions == action) - (actions == action)
        tried = (taken >= 100) & (experience[:, place] >= 10)
        expected[:, 1 + place] = tried[:, None]
        expected[:, 1 + place, 2] &= taken >= 10 * 11  # No run is that long.
    np.testing.assert_array_equal(forecasts.supported, expected.reshape(2000, -1))
    np.testing.assert_array_equal(predictor.supported, forecasts.supported[-1])
    assert expected[1000:, 1, :2].mean() > 0.9
    assert not expected[:, 2].any()


def test_threads_take_turns(tmp_path):
    block = smooth(np.random.default_rng(0), 200, 8)
    shared, alone = Predictor(), Predictor()
    start = threading.Barrier(2)

    def work(name):
        start.wait()
        for _ in range(10):
            shared.learn(block)
            shared.save(tmp_path / name)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, "ab"))
    # Whichever thread had a turn, it brought the same rows.
    alone.learn(np.tile(block, (20, 1)))
    np.testing.assert_array_equal(shared.update(block[0]), alone.update(block[0]))
    assert {habitus.load(tmp_path / name).rows % 200 for name in "ab"} == {0}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="This system cannot fork.")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_goes_on_while_another_thread_has_the_turn():
    log, predictor = smooth(np.random.default_rng(0), 200, 2), Predictor()
    expected = Predictor().learn(log).predictions[100:]
    predictor.learn(log[:100])
    waiting, done = threading.Event(), threading.Event()

    class Slow:
        def __array__(self, dtype=None, copy=None):
            waiting.set()
            done.wait()
            return log[100:]

    def child():
        np.testing.assert_array_equal(predictor.learn(log[100:]).predictions, expected)

    with ThreadPoolExecutor(1) as pool:
        parents = pool.submit(predictor.learn, Slow())
        waiting.wait()
        (process := multiprocessing.get_context("fork").Process(target=child)).start()
        done.set()
        process.join()
    assert process.exitcode == 0
    np.testing.assert_array_equal(parents.result().predictions, expected)
