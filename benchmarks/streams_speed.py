"""How fast the predictor is through each interface, beside river, and how its memory grows.

python benchmarks/streams_speed.py [--river] [LOG]
python benchmarks/streams_speed.py --memory
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from streams import river_predictions
from streams_logs import smooth

import habitus
from habitus.reports.streams import StreamReport
from habitus.streams.jobs import predict_file, predict_stream, predictor_for
from habitus.streams.logs.log import FileLog, LiveLog
from habitus.streams.logs.roles import LogOptions


def seconds(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def live(signals, river):
    log = smooth(np.random.default_rng(0), 3000, signals)
    named = [dict(zip(map(str, range(signals)), row, strict=True)) for row in log.tolist()]
    for form, readings in ("array", log), ("dict", named):
        update = habitus.Predictor().update
        costs = [1e6 * seconds(update, reading, row / 100) for row, reading in enumerate(readings)]
        middle, tail = np.percentile(costs[1000:], [50, 99])
        print(f"{signals} signals, update({form}): {middle:.0f} µs, 99th percentile {tail:.0f}")
    print(
        f"{signals} signals, learn: {seconds(habitus.Predictor().learn, log) / 3e-3:.1f} µs a row"
    )
    if river:  # Horizon 1 learns from every row. Three horizons need three sets of models.
        river_predictions(log[:5], 1, 1e-3)
        cost = 3 * seconds(river_predictions, log[:500], 1, 1e-3) / 500
        print(f"{signals} signals, river: {1e6 * cost:.0f} µs a row")


def whole_log(path):
    costs = []
    for _ in range(4):  # The first loads the compiled code.
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            log = FileLog(path, LogOptions(missing=("none",)))
            digest = predict_file(log, predictor_for(log, None), Path(folder))
            cost = time.perf_counter() - start
            costs.append((cost, seconds(StreamReport(log, digest).write, Path(folder))))
    cost, report = np.median(costs[1:], axis=0)
    print(
        f"File to predictions.csv: {cost:.2f} s, {log.usual_step * log.rows / cost:.0f}× real time"
    )
    print(f"Report: {report:.2f} s")
    lines = path.read_bytes().splitlines(keepends=True)[:1001]
    stream = LiveLog(io.BytesIO(b"".join(lines)), log.options)
    cost = seconds(predict_stream, stream, io.BytesIO(), lambda log: predictor_for(log, None))
    print(f"Standard input: {1e6 * cost / (len(lines) - 1):.0f} µs a line")


def memory(rows):
    with tempfile.TemporaryDirectory() as folder:
        path, draws = Path(folder, "log.csv"), np.random.default_rng(0)
        with csv.CSVWriter(path, pa.schema({"t": "int64", "x": "double", "y": "double"})) as file:
            for start in range(0, rows, 100_000):
                x, y = smooth(draws, 100_000, 2).round(3).T
                file.write(pa.table({"t": start + np.arange(100_000), "x": x, "y": y}))
        command = [sys.executable, "-c", "from habitus.cli import main; main()", "predict", path]
        child = subprocess.Popen(
            [*command, "--out", Path(folder, "out")], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
    print(f"{rows:,} rows: {usage.ru_maxrss / 1024:.0f} MB at most, {usage.ru_utime:.0f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path)
    parser.add_argument("--river", action="store_true")
    parser.add_argument("--memory", action="store_true")
    given = parser.parse_args()
    if given.memory:
        memory(1_000_000)
        memory(10_000_000)
    else:
        for signals in 4, 64, 500:
            live(signals, given.river and signals <= 64)
        if given.log:
            whole_log(given.log)
