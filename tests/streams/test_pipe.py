"""`habitus predict -` stays up, and keeps what it has learned."""

import io
import signal
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest

import habitus
from habitus.streams import jobs
from habitus.streams.logs import LogOptions
from habitus.streams.pipe import LiveLog

LINES = [f"{row},{row % 7}.5,{row % 3}\n".encode() for row in range(60)]


def piped(lines):
    return b"".join([b"time,x,y\n", *lines])


def answer(content, saved=None, folder=None, horizons=None, **options):
    out, told = io.BytesIO(), []
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    log = LiveLog(stream, LogOptions(**options), told.append, saved.signals if saved else ())
    jobs.predict_stream(log, out, lambda log: jobs.predictor_for(log, horizons, saved), folder)
    return out.getvalue().decode(), told


BAD_LINES = [
    b"oops",
    b"30,1",
    b"30,1,2,3",
    b'30,"1"2,3',
    b'30,"1,2',
    b"\xff\xfe\x00,\x80,1",
    b"soon,1,2",
    b"3,1,2",
    b"4000000000,1,2",
    b"3,1,2\n4,1,2",
    b"4e9,1,2\n3,1,2\n5e9,1,2",
    b"1" * 1_050_000,
]


@pytest.mark.parametrize(("live", "place"), [(True, 30), ("slowly", 8), ("slowly", 12)])
@pytest.mark.parametrize("bad", BAD_LINES, ids=lambda bad: repr(bad[:20]))
def test_a_bad_line_costs_a_notice(read, bad, place, live):
    lines = LINES if live is True else LINES[: 12 + (b"\n" in bad)]
    log, *found = read(piped([*lines[:place], bad + b"\n", *lines[place:]]), live, chunk=999)
    for ours, clean in zip(found, read(piped(lines), True, chunk=999)[1:], strict=True):
        np.testing.assert_array_equal(ours, clean)
    assert len(log.told) == 1 + bad.count(b"\n")
    assert f"ine {place + 2}" in log.told[0] or "longer than" in log.told[0]


@pytest.mark.parametrize("cell", ["ERR", "2.5.1", "1e99", "-9999"])
@pytest.mark.parametrize("row", [0, 30])
def test_a_garbled_cell_is_missing(read, cell, row):
    lines = [*LINES[:row], f"{row},{cell},1\n".encode(), *LINES[row + 1 :]]
    log, readings, *_ = read(piped(lines), "slowly")
    x = readings[:, log.signals.index("x")]
    assert np.flatnonzero(np.isnan(x)).tolist() == [row]
    assert cell in str(log.told + log.notes)


def test_a_line_with_no_time_takes_the_last_ones(read):
    assert read("t,x\n1,5\n,6\n2,\n", "slowly")[2].tolist() == [1, 1, 2]


def test_a_restart_and_an_outage_lose_no_line():
    later = [f"{10**6 + row},1,2\n".encode() for row in range(5)]
    out, told = answer(piped(LINES + LINES + later), horizons="5s")
    table = pd.read_csv(io.StringIO(out))
    assert table.time.tolist() == [*range(60), *range(60), *range(10**6, 10**6 + 5)]
    assert table.notna().all(axis=None)
    assert told == ["The clock went back on line 62."]


@pytest.mark.parametrize("step", ["5min", "20min", "30min", "1h"])
def test_the_repeated_hour_loses_no_line_but_a_late_one_at_night_is_skipped(read, step):
    times = pd.date_range("2024-10-27 01:00", "2024-10-27 04:00", freq=step, tz="Europe/Paris")
    lines = [f"{time:%F %R},{row % 5}\n" for row, time in enumerate(times)]
    assert len(read("t,x\n" + "".join(lines), "slowly")[1]) == len(times)
    log, readings, *_ = read(
        "t,x\n" + "".join([*lines[:-1], "2024-10-27 02:59,1\n", lines[-1]]), True
    )
    assert (len(readings), log.told[-1][-11:]) == (len(times), "Skipped it.")


def test_a_log_that_runs_backwards_is_refused():
    with pytest.raises(habitus.InputError, match="as a file"):
        answer(piped(LINES[::-1]))


def test_a_later_sensor_joins_and_text_is_left_out_once():
    early = b'{"t": 1, "device": "pi", "x": 1}\n' * 3
    late = b'{"t": 2, "device": "pi", "x": 1, "y": 5, "note": "hello"}\n' * 3

    class Halves(io.BytesIO):
        def read1(self, size):
            return self.read(len(late if self.tell() else early))

    out, told = answer(Halves(early + late), horizons="1")
    assert [line for line in out.splitlines() if "@" in line] == [
        "time,surprise,x@1",
        "time,surprise,x@1,y@1",
    ]
    assert out.splitlines()[-1] == "2,0,1,5"
    assert told == [
        "Left out: note (text, such as 'hello').",
        "New signals, under a new header: y.",
    ]


def test_a_second_device_is_not_taken_for_the_first(read):
    lines = [f"{t},pi,20\n" for t in range(300)] + ["299,,20\n", "300,attic,5\n", "300,pi,20\n"]
    log, readings, *_ = read("time,device,temp\n" + "".join(lines), True, chunk=300)
    assert log.signals == ["temp", "attic/temp"]
    assert readings[-1].tolist() == [20, 5]


def test_sensors_past_the_limit_are_left_out(monkeypatch):
    monkeypatch.setattr(jobs, "MAX_SIGNALS", 1)
    out, told = answer(piped(LINES), horizons="1")
    assert (out.splitlines()[0], len(out.splitlines())) == ("time,surprise,x@1", 61)
    assert told == ["Left out, since there is room for 1 signals: y."]


def test_a_saved_predictor_finds_its_signals_by_name(tmp_path):
    answer(piped(LINES), folder=tmp_path, horizons="1")
    saved = habitus.load(tmp_path / jobs.SAVED_NAME)
    out, _ = answer(b"time,z,y\n" + b"0,9,1\n", saved)
    assert out.splitlines()[0] == "time,surprise,x@1,y@1,z@1"
    assert (saved.rows, out.splitlines()[1].split(",")[-1]) == (61, "9")


def test_a_silent_pipe_is_saved_at_intervals(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "SECONDS_BETWEEN_SAVES", 0.01)
    save, saved = habitus.Predictor.save, threading.Event()

    def watched(predictor, path):
        rows = predictor.rows
        save(predictor, path)
        if rows == 60:
            saved.set()

    class Silent(io.BytesIO):
        def read1(self, size):
            if self.tell():
                assert saved.wait(100)
                assert habitus.load(tmp_path / jobs.SAVED_NAME).rows == 60
            return super().read1(size)

    monkeypatch.setattr(habitus.Predictor, "save", watched)
    answer(Silent(piped(LINES)), folder=tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals.")
def test_it_saves_when_stopped_and_resumes_in_place(tmp_path):
    command = [sys.executable, "-m", "habitus", "predict", "-", "--out", tmp_path]
    path = tmp_path / jobs.SAVED_NAME
    for rows, stop, more in ((60, signal.SIGTERM, []), (120, signal.SIGHUP, ["--load", path])):
        with subprocess.Popen(command + more, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
            run.stdin.write(piped(LINES))
            run.stdin.flush()
            assert all(run.stdout.readline() for _ in range(61))
            run.send_signal(stop)
            assert run.wait() == 128 + stop
        assert habitus.load(path).rows == rows
