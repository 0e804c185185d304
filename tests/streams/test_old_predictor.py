"""A predictor saved in format 1, against the answers that the version which saved it then gave.

Run with that version, this file writes both.
"""

import lzma
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import habitus

SAVED = Path(__file__).with_name("1-predictor.safetensors.xz")
ANSWERS = SAVED.with_name("1-predictor-answers.csv")
LEARNED, ROWS = 600, 640


def rows(which):
    """A heated room and a daily wave. This generator's numbers never change."""
    draws, dates = np.random.RandomState(0), pd.date_range("2024-06-01", periods=ROWS, freq="h")
    heater = draws.randint(2, size=ROWS)
    room = lfilter([0, 1], [1, -0.8], heater + draws.normal(0, 0.2, ROWS))
    log = np.column_stack([room, np.sin(dates.hour * np.pi / 12) + draws.normal(0, 0.1, ROWS)])
    return log[which], dates.tz_localize("Europe/Paris")[which], heater[which]


def answers(predictor):
    predictions, surprise, _, experience = predictor.learn(*rows(slice(LEARNED, None)))
    return np.column_stack([predictions.reshape(len(surprise), -1), surprise, experience])


def test_it_goes_on_as_it_would_have(tmp_path):
    (tmp_path / "old").write_bytes(lzma.decompress(SAVED.read_bytes()))
    predictor = habitus.load(tmp_path / "old")
    assert (predictor.signals, predictor.rows) == (("room", "wave"), LEARNED)
    np.testing.assert_allclose(answers(predictor), np.loadtxt(ANSWERS, delimiter=","), atol=1e-4)
    assert predictor._forecaster.support.taken.tolist() == np.bincount(rows(slice(-1))[2]).tolist()


if __name__ == "__main__":
    predictor = habitus.Predictor(["room", "wave"], [1, 10], actions=[0, 1])
    predictor.learn(*rows(slice(LEARNED)))
    predictor.save(SAVED)
    SAVED.write_bytes(lzma.compress(SAVED.read_bytes()))
    np.savetxt(ANSWERS, answers(predictor), "%.6f", ",")
