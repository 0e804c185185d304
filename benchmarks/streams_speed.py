"""A log file against real time, and how the command's memory grows.

python benchmarks/streams_speed.py [LOG] [--memory]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
from measure import seconds
from pyarrow import csv
from streams_logs import smooth

from habitus.reports.streams import StreamReport
from habitus.streams.jobs import predict_file, predictor_for
from habitus.streams.logs import LogOptions
from habitus.streams.logs.log import FileLog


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
    print(f"File to predictions.csv: {cost:.2f} s, {digest.elapsed / cost:.0f}× real time")
    print(f"Report: {report:.2f} s")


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
    parser.add_argument("--memory", action="store_true")
    given = parser.parse_args()
    if given.memory:
        memory(1_000_000)
        memory(10_000_000)
    if given.log:
        whole_log(given.log)
