"""Readings as Python programs hold them: dicts, pandas and Arrow."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks.streams_logs import smooth
from habitus import InputError, Predictor

ROWS = 60
DATES = pd.date_range("2024-03-30", periods=ROWS, freq="h", tz="Europe/Berlin")
LOG = (10 * smooth(np.random.default_rng(0), ROWS, 3)).round()
LOG[5, 1] = np.nan
FRAME = pd.DataFrame(LOG, columns=["x", "y", "z"], index=DATES.rename("when"))
FLAT = FRAME.reset_index()


def expected(times=DATES, **asked):
    return Predictor(**asked).learn(LOG, times).predictions


@pytest.mark.parametrize(
    "table",
    [
        FRAME[["z", "x", "y"]],
        FRAME.astype("Int64"),
        FRAME.astype("Int64").astype(object),
        FLAT[["y", "when", "z", "x"]],
        FLAT.convert_dtypes(dtype_backend="pyarrow"),
        FLAT.to_dict("list"),
        FLAT.to_dict("records"),
        pa.table(FLAT.to_dict("list")),
        pa.RecordBatch.from_pandas(FLAT),
    ],
    ids=lambda table: type(table).__name__,
)
def test_a_table_is_read_by_its_labels_and_timed_by_its_dates(table):
    predictor = Predictor(["x", "y", "z"], horizons="2h")
    np.testing.assert_array_equal(predictor.learn(table).predictions, expected(horizons="2h"))


@pytest.mark.parametrize("table", [FRAME, FLAT, FLAT.convert_dtypes()])
def test_a_series_is_read_by_its_labels(table):
    predictor = Predictor(horizons="2h")
    rows = [row for _, row in table.iterrows()]
    found = [predictor.update(row[::-1] if n % 2 else row) for n, row in enumerate(rows)]
    assert predictor.signals == ("x", "y", "z")
    np.testing.assert_array_equal(found, expected(horizons="2h"))


@pytest.mark.parametrize("kind", ["datetime", "date", "period", "duration"])
def test_every_kind_of_index_of_times(kind):
    days = pd.date_range("1970-01-01", periods=ROWS)
    kinds = {"date": days.date, "period": days.to_period(), "duration": days - days[0]}
    found = Predictor(horizons="2d").learn(FRAME.set_axis(kinds.get(kind, days))).predictions
    np.testing.assert_array_equal(found, expected(86400 * np.arange(ROWS), horizons="2d"))


def test_readings_without_labels_mix_with_those_that_have_them():
    numbered, named = Predictor(3), Predictor(["x", "y", "z"])
    numbered.learn(LOG[:20])
    numbered.learn(FRAME[20:40])
    np.testing.assert_array_equal(
        numbered.learn(FRAME[40:][["y", "z", "x"]])[0], expected(None)[40:]
    )
    named.learn(pd.DataFrame(LOG[:-1]))
    np.testing.assert_array_equal(named.update(pd.Series(LOG[-1])), expected(None)[-1])


def test_after_an_index_of_dates_a_reading_without_a_time_is_one_step_later():
    predictor = Predictor()
    predictor.learn(FRAME[:-1])
    np.testing.assert_array_equal(predictor.update(LOG[-1]), expected()[-1])


@pytest.mark.parametrize(
    "reading",
    [
        [1.0, np.datetime64("2024-01-01")],
        [1.0, DATES[0]],
        np.array(["2024-01-01", "2024-01-02"], "M8[ns]"),
        {"x": 1.0, "y": np.datetime64("2024-01-01")},
    ],
)
def test_a_date_is_never_a_signal(reading):
    with pytest.raises(InputError, match="is a date"):
        Predictor(["x", "y"]).update(reading)


def test_missing_and_reordered_actions():
    plain = [None if row % 7 == 0 else row % 2 for row in range(ROWS)]
    chances = [np.nan if action is None else 0.5 for action in plain]
    wanted = Predictor(actions=[0, 1]).learn(FRAME, None, plain, chances).predictions
    nullable = pd.Series(plain, DATES, "Int64")
    for actions in (nullable, nullable[::-1], nullable.astype("category"), pa.array(plain)):
        given = pd.Series(chances, DATES, "Float64")
        found = Predictor(actions=[0, 1]).learn(FRAME, None, actions, given).predictions
        np.testing.assert_array_equal(found, wanted)
    predictor = Predictor(actions=[0, 1])
    for (_, row), action, chance in zip(FRAME.iterrows(), nullable, given, strict=True):
        last = predictor.update(row, action=action, probability=chance)
    np.testing.assert_array_equal(last, wanted[-1])


def test_masked_values_are_missing():
    masked = np.ma.masked_equal(np.nan_to_num(LOG, nan=-9999), -9999)
    np.testing.assert_array_equal(Predictor().learn(masked).predictions, expected(None))


def test_text_is_left_out_with_one_warning_and_a_new_label_joins():
    predictor = Predictor(horizons=1)
    with pytest.warns(UserWarning, match="'device' holds text") as caught:
        predictor.update({"device": "attic", "x": 1})
        predictor.update({"device": "12", "x": "1"})
        predictor.learn(pd.DataFrame({"device": ["attic", None], "x": [1, 1]}))
        answers = predictor.update({"late": 5, "device": "attic", "x": pd.NA})
    assert [warning.filename for warning in caught] == [__file__]
    assert answers == {"x@1": 1, "late@1": 5}


def test_a_refused_reading_adds_no_signal():
    predictor = Predictor()
    predictor.update({"x": 1}, 5)
    for reading, time in [({"x": 1, "y": 2}, 4), ({"x": "one", "y": 2}, 6)]:
        with pytest.raises(InputError):
            predictor.update(reading, time)
    with pytest.raises(InputError, match="must be numbers"):
        predictor.learn(pd.DataFrame({"y": ["1", "garbled"]}), [6, 7])
    assert (predictor.signals, predictor.rows) == (("x",), 1)
