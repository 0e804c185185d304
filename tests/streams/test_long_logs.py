"""Logs with a row for each time and sensor, and wide ones that only look like them."""

import numpy as np
import pandas as pd
import pytest

from habitus import InputError

TIMES = pd.date_range("2024-05-01 23:50", periods=24, freq="min")
WIDE = pd.DataFrame({"temp": 20 + np.sin(np.arange(24)), "co2": 800.0 + np.arange(24) % 5}, TIMES)
BY_SENSOR = WIDE.rename_axis("time").melt(var_name="sensor", ignore_index=False).reset_index()
BY_TIME = BY_SENSOR.sort_values("time", kind="stable")
STAGGERED = BY_TIME.assign(time=BY_TIME.time + pd.to_timedelta(np.arange(48) % 2, "s"))


def csv(frame, **names):
    return frame.rename(columns=names).to_csv(index=False)


def influx():
    head = "#group,false,false,true,false,false,true,true\n"
    head += ",result,table,_start,_time,_value,_field,host\n"
    tables = (
        head
        + "".join(
            f",,{n},2024-05-01T00:00:00Z,{t:%FT%TZ},{v},{name},a\n" for t, v in WIDE[name].items()
        )
        for n, name in enumerate(WIDE)
    )
    return "\n".join(tables)


SHAPES = {
    "by time": csv(BY_TIME),
    "by sensor": csv(BY_SENSOR),
    "newest first": csv(BY_TIME[::-1]),
    "by sensor, newest first": csv(BY_SENSOR[::-1]),
    "unheard-of names": csv(BY_TIME, sensor="Messstelle", value="Wert"),
    "unheard-of names, by sensor": csv(BY_SENSOR, sensor="Messstelle", value="Wert"),
    "units and quality": csv(
        BY_TIME.assign(unit=["C", "ppm"] * 24, quality=192, note=["ok"] * 47 + ["late"]),
        sensor="what",
    ),
    "a row number": csv(BY_TIME.assign(id=range(48))),
    "keys that tell nothing": csv(BY_TIME.assign(device="pi", station_id=7)),
    "InfluxDB": influx(),
    "JSON": BY_TIME.to_json(orient="records", lines=True, date_format="iso", double_precision=15),
    "Parquet": BY_SENSOR.astype({"sensor": "category"}).to_parquet(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_long_log_gives_the_wide_result(read, shape):
    log, readings, times, _ = read(SHAPES[shape], chunk=120)
    names = [name.removesuffix("/Wert") for name in log.signals]
    pd.testing.assert_frame_equal(pd.DataFrame(readings, TIMES, names), WIDE, check_like=True)
    assert times.tolist() == [time.timestamp() for time in TIMES]
    assert log.rows == 24


@pytest.mark.parametrize("live", [True, "slowly"])
def test_a_pipe_gives_it_too(read, live):
    log, readings, *_ = read(csv(BY_TIME), live)
    assert (log.signals, log.told) == (["temp", "co2"], [])
    np.testing.assert_array_equal(readings, WIDE)


@pytest.mark.parametrize("names", [{"sensor": "what"}, {"sensor": "name", "value": "level"}])
def test_a_pipe_learns_that_it_is_long(read, names):
    log, readings, *_ = read(csv(BY_TIME, **names), "slowly")
    assert "sensor is told by" in log.told[-1]
    np.testing.assert_array_equal(readings[-20:, -2:].max(axis=1), WIDE.co2[-20:])
    np.testing.assert_array_equal(readings[-20:, -2:].min(axis=1), WIDE.temp[-20:])


def test_a_sensor_is_not_named_after_its_unit(read):
    rows = "".join(f"{n},C,temp,20.{n}\n{n},ppm,co2,80{n}.5\n" for n in range(9))
    assert read("time,unit,what,value\n" + rows, chunk=999)[0].signals == ["temp", "co2"]


def test_several_keys_and_several_values(read):
    both = pd.concat([BY_TIME.assign(room="a"), BY_TIME.assign(room="b", value=BY_TIME.value + 1)])
    for frame in (both, both.sort_values("time", kind="stable")):
        log, readings, *_ = read(csv(frame), chunk=999)
        assert log.signals == ["temp/a", "co2/a", "temp/b", "co2/b"]
        np.testing.assert_array_equal(readings, np.hstack([WIDE, WIDE + 1]))
    devices = pd.concat([WIDE.assign(device_id=1), WIDE.assign(device_id=2) * 2]).sort_index(
        kind="stable"
    )
    log, readings, *_ = read(devices.to_csv())
    assert log.signals == ["1/temp", "1/co2", "4/temp", "4/co2"]
    np.testing.assert_array_equal(readings, np.hstack([WIDE, WIDE * 2]))


@pytest.mark.parametrize("key", ["entity_id", "what"])
def test_sensors_may_have_times_of_their_own(read, key):
    readings = read(csv(STAGGERED, sensor=key), chunk=999)[1]
    np.testing.assert_array_equal(np.column_stack([readings[::2, 0], readings[1::2, 1]]), WIDE)
    assert np.isnan(readings).sum() == 48


def test_the_first_sensor_may_fill_the_first_chunk(read):
    np.testing.assert_array_equal(read(csv(BY_SENSOR, sensor="what"))[1], WIDE)


@pytest.mark.parametrize("live", [False, "slowly"])
def test_sensors_at_one_level_are_told_apart_by_a_likely_name(read, live):
    alike = STAGGERED.assign(value=np.random.default_rng(0).normal(size=48))
    log, readings, *_ = read(csv(alike, sensor="room", value="x"), live, chunk=999)
    assert log.signals[-2:] in (["temp/x", "co2/x"], ["co2/x", "temp/x"])
    assert readings[-1, log.signals.index("co2/x")] == alike.value.iloc[-1]


def test_a_sensor_of_words_is_left_out(read):
    door = BY_SENSOR[:24].assign(sensor="door", value=["on", "off"] * 12)
    states = BY_SENSOR.astype({"value": object})
    states.loc[3, "value"] = "unavailable"
    log, readings, *_ = read(csv(pd.concat([door, states]), sensor="entity_id", value="state"))
    assert log.notes[-1] == "Left out: door (text, such as 'on')."
    np.testing.assert_array_equal(readings, WIDE.where(WIDE.temp.iloc[3] != WIDE))


@pytest.mark.parametrize(
    "content",
    [csv(BY_TIME.assign(sensor=[3, 4] * 24), sensor="k"), csv(STAGGERED, sensor="k", value="v")],
)
def test_a_doubtful_key_is_asked_about(read, content):
    with pytest.raises(InputError, match="--keys 'k' or --keys none"):
        read(content, chunk=999)
    assert read(content, keys="k")[1].shape[1] == 2
    assert len(read(content, keys="none")[1]) == 48


def test_labels_do_not_split_a_wide_log(read):
    draws = np.random.default_rng(0)
    frame = WIDE.assign(
        wind=draws.choice([*"NESW"], 24),
        location=["hall"] * 12 + ["lab"] * 12,
        on=draws.integers(2, size=24),
    )
    for index in (TIMES, TIMES.floor("3min"), TIMES.insert(5, TIMES[5])[:24]):
        assert read(frame.set_axis(index).to_csv(), chunk=999)[0].signals == ["temp", "co2", "on"]


def test_the_hour_that_repeats(read):
    local = pd.date_range("2024-10-27 00:30", periods=24, freq="15min", tz="Europe/Paris")
    stamps = dict(zip(TIMES, local.tz_localize(None), strict=True))
    readings = read(csv(BY_TIME.assign(time=BY_TIME.time.map(stamps))))[1]
    np.testing.assert_array_equal(readings, WIDE)
    with pytest.raises(InputError, match="backwards"):  # Sorting would mix the two hours.
        read(csv(BY_SENSOR.assign(time=BY_SENSOR.time.map(stamps))))
