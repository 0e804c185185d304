import io
import runpy
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import habitus
from benchmarks.streams_logs import HORIZONS, error_ratios, smooth, targets
from habitus import InputError, Predictor
from habitus.cli import app
from habitus.streams import digest
from habitus.streams.jobs import predict_file, predict_stream, predictor_for
from habitus.streams.logs import LogOptions, sources
from habitus.streams.logs.log import FileLog
from habitus.streams.pipe import LiveLog
from habitus.streams.scores import Scores, medians


def run(*arguments, given=None):
    command = ["predict", *map(str, arguments)]
    return CliRunner().invoke(app, command, input=given, catch_exceptions=False).stdout


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "CHUNK_CELLS", 300)
    draws = np.random.default_rng(0)
    log = smooth(draws, 300, 2)
    log[draws.random(log.shape) < 0.05] = np.nan
    frame = pd.DataFrame(log, columns=["x", "y"]).assign(
        time=draws.exponential(0.1, 300).cumsum(),
        a=draws.choice(["on", "off"], 300, p=[0.95, 0.05]),
    )
    frame.to_csv("log.csv", index=False)
    return frame


def test_a_file_standard_input_and_python_give_the_same_numbers(frame):
    options = "--horizons", "1,500ms", "--action", "a"
    run("log.csv", *options, "--out", "out", "--no-report")
    live = run("-", *options, "--action-values", "off,on", given=Path("log.csv").read_bytes())
    assert live == Path("out/predictions.csv").read_text()
    written = pd.read_csv("out/predictions.csv", engine="pyarrow")
    predictor = Predictor(horizons="1,500ms", actions=["off", "on"])
    forecasts = predictor.learn(frame[["x", "y"]], frame.time, frame.a)
    assert list(written) == ["time", "surprise", *predictor.columns]
    supported = np.where(forecasts.supported[:, :, None], forecasts.predictions, np.nan)
    expected = [frame.time, forecasts.surprise, supported.reshape(300, -1)]
    np.testing.assert_array_equal(written, np.column_stack(expected))


def test_each_line_is_answered_before_the_next_is_read():
    out, lines, answered = io.BytesIO(), [b"x,y\n", b"1,2\n", b"3,4\n", b""], []

    class Pipe(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            answered.append(out.getvalue().count(b"\n"))
            line = lines.pop(0) if lines else b""
            buffer[: len(line)] = line
            return len(line)

    log = LiveLog(io.BufferedReader(Pipe()), LogOptions(), print)
    predict_stream(log, out, lambda log: predictor_for(log, None))
    assert answered[:4] == [0, 0, 2, 3]


def test_a_second_log_continues_from_the_first(frame):
    frame[:200].to_csv("early.csv", index=False)
    run("log.csv", "--out", "whole", "--no-report")
    run("-", "--out", "early", given=Path("early.csv").read_bytes())
    late = run("-", "--load", "early/predictor.safetensors", given=frame[200:].to_csv(index=False))
    assert late.splitlines()[1:] == Path("whole/predictions.csv").read_text().splitlines()[201:]
    with pytest.raises(InputError, match="other signals"):
        run("log.csv", "--load", "early/predictor.safetensors", "--ignore", "x")
    with pytest.raises(InputError, match="not empty"):
        run("log.csv", "--out", "whole")


def test_names_stay_text_and_a_rare_action_is_flagged(frame):
    frame.set_axis(["=1+1", "<script>$a$\\b", "time", "a"], axis=1).to_csv("log.csv", index=False)
    run("log.csv", "--action", "a", "--out", "out")
    assert pd.read_csv("out/predictions.csv").columns[2] == "'=1+1@1"
    page = Path("out/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "too little data" in page.split("<td>off</td>")[1].split("</tr>")[0]
    assert "too little data" not in page.split("<td>on</td>")[1].split("</tr>")[0]


@pytest.mark.parametrize("content", ["x\n1\n", "x,y\n1,2\n1,\n1,\n"])
def test_a_tiny_log_gets_a_report(frame, content):
    Path("log.csv").write_text(content)
    assert "report.html" in run("log.csv")


def digest_of(options):
    log = FileLog(Path("log.csv"), options)
    return predict_file(log, predictor_for(log, None), Path("out"))


def test_the_reports_errors_match_the_obvious_sums(frame):
    scores, log = Scores(digest_of(LogOptions())), frame[["x", "y"]].to_numpy()
    for place, horizon in enumerate(HORIZONS):
        ours, best = error_ratios(log, scores.predictions[:, place], horizon)
        np.testing.assert_allclose(scores.ratios[0, place], ours)
        np.testing.assert_allclose(scores.ratios[1:, place].min(axis=0), best)


def test_a_long_logs_sample_has_exact_targets_and_runs(frame, monkeypatch):
    monkeypatch.setattr(digest, "MOST_ROWS", 100)
    found = digest_of(LogOptions(action="a"))
    assert found.stride == 7
    exact = targets(frame[["x", "y"]].to_numpy(), 100)[::7]
    np.testing.assert_allclose(found.sample.targets()[:, 2], exact)
    runs = [len(run) for run in "".join(frame.a.str[1]).split("f") if run]
    expected = {"rows": sum(runs), "runs": len(runs), "longest": max(runs)}
    assert expected.items() <= vars(found.coverage[1]).items()


def test_the_example_finds_the_open_window_and_beats_the_averages(frame, monkeypatch):
    with Path("log.csv").open("w") as file, redirect_stdout(file):
        runpy.run_path(str(Path(__file__).parents[2] / "examples/heated_room.py"))
    monkeypatch.setattr(sources, "CHUNK_CELLS", 65_536)
    found = digest_of(LogOptions(action="heater"))
    assert abs(found.anomalies[0].row - 12_000) < 5
    ours, best = medians(Scores(found).ratios)
    assert (ours < 0.85 * best).all()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("x\n1\n2\n", ["--horizons", "2s"], "needs a time column"),
        ("time,x\n0,1\n20,2\n", ["--horizons", "2s"], "--time-unit"),
        ("x,a\n1,u\n", ["--action", "b"], "Unknown column 'b'"),
        ("x,a,p\n1,u,0\n", ["--action", "a", "--probability", "p"], "probability on line 2"),
        ("x,a\n" + "".join(f"1,{n}\n" for n in range(40)), ["--action", "a"], "--action-values"),
    ],
)
def test_bad_options_write_nothing(frame, content, options, message):
    Path("log.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        run("log.csv", "--out", "out", *options)
    assert not list(Path().glob("out/*"))


def test_an_unsupported_answer_is_left_empty(frame):
    frame.assign(a=["rare" if row in (50, 150, 250) else "usual" for row in range(300)]).to_csv(
        "log.csv", index=False
    )
    run("log.csv", "--action", "a", "--horizons", "1,200", "--out", "out", "--no-report")
    late = pd.read_csv("out/predictions.csv")[200:].notna().any()
    assert late[["x@1", "x@200", "x@1|usual"]].all()
    assert not late[["x@1|rare", "x@200|rare", "x@200|usual"]].any()


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("%Y-%m-%d %H:%M", []),
        ("%Y-%m-%d %H:%M", ["--timezone", "Europe/Paris"]),
        ("%Y-%m-%d %H:%M%z", []),
        ("%d.%m.%Y %H:%M %Z", []),
        ("%Y-%m-%d %H:%M Europe/Paris", []),
        ("%d|%m|%Y %H:%M %z", ["--date-format", "%d|%m|%Y %H:%M %z"]),
    ],
)
def test_daily_patterns_follow_the_local_clock(frame, form, options):
    times = pd.date_range("2024-10-20", "2024-10-31", freq="30min", tz="Europe/Paris")
    heating = 5.0 * ((times.hour >= 7) & (times.hour < 17))
    pd.DataFrame({"time": times.strftime(form), "x": heating}).to_csv("log.csv", index=False)
    run("log.csv", "--horizons", "2h", "--out", "out", "--no-report", *options)
    live = run("-", "--horizons", "2h", *options, given=Path("log.csv").read_bytes())
    assert live == Path("out/predictions.csv").read_text()
    # With no zone at all, the first stamp counts as UTC.
    ahead = 7200 * (form.endswith("%M") and not options)
    seconds, offsets = np.array([(t.timestamp() + ahead, t.utcoffset().seconds) for t in times]).T
    expected = (
        Predictor(horizons="2h").learn(heating, seconds, utc_offsets=offsets).predictions.ravel()
    )
    np.testing.assert_allclose(pd.read_csv("out/predictions.csv")["x@2h"], expected, atol=1e-9)


def test_a_run_under_way_has_no_file_to_leave_behind(frame):
    log, seen = FileLog(Path("log.csv"), LogOptions()), []
    predict_file(
        log, predictor_for(log, None), Path("out"), lambda _: seen.append([*Path("out").iterdir()])
    )
    assert len(seen) > 1
    assert not any(seen)


def test_a_name_that_the_console_lacks_is_escaped(frame):
    Path("log.csv").write_text("Δp\n1\n2\n", "utf-8")
    command = ["predict", "log.csv", "--no-report"]
    assert "\\u0394p" in CliRunner("cp1252").invoke(app, command, catch_exceptions=False).stdout


def test_a_predictor_that_took_a_counter_for_a_signal_and_had_no_times_goes_on(frame):
    table = frame[["x"]].assign(No=range(300), year=2024, month=5, day=1 + np.arange(300) // 24)
    table.to_csv("counted.csv", index=False)
    predictor = Predictor()
    predictor.learn(table)
    predictor.save("saved")
    run("counted.csv", "--load", "saved", "--out", "out")
    assert habitus.load("out/predictor.safetensors").rows == 600
