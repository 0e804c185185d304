"""What a report needs from a log of any length, in bounded memory."""

import math
from typing import NamedTuple

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.streams.logs.log import FileLog
from habitus.streams.logs.rows import ACTION, TIME, Block
from habitus.streams.predictor import Forecasts, Predictor

BASELINES = {"last value": 1.0, "0.3": 0.3, "0.1": 0.1, "0.01": 0.01, "running mean": 0.0}
"""The moving averages to compare with, by name and rate."""

MOST_CELLS = 3_000_000
MOST_ROWS = 50_000
"""With more predictions or more rows than these, only every nth row is kept."""

_ANOMALIES, _APART = 10, 20


class Anomaly(NamedTuple):
    surprise: float
    row: int
    stamp: str
    signal: int
    reading: float


class Sample(Part):
    """Every `stride`th row, and the discounted sums of the rows between. Those give each kept
    row's exact target later: the weighted average of the readings that came after it.
    """

    def __init__(self, rows: int, stride: int, predictor: Predictor) -> None:
        kept, signals = math.ceil(rows / stride), len(predictor.signals)
        self.lengths = np.array([horizon.length for horizon in predictor.horizons])
        self.timed = np.array([horizon.timed for horizon in predictor.horizons])
        self.rates, self.stride = np.array(list(BASELINES.values())), stride
        self.sums, self.weights = np.zeros((2, kept, len(self.lengths), signals))
        self.discounts = np.ones((kept, len(self.lengths)))
        self.baselines = np.zeros((kept, len(BASELINES), signals))
        self.averages, self.counts = np.zeros((len(BASELINES), signals)), np.zeros(signals)
        self.row = 0

    @kernel(nogil=True)
    def add(self, readings: Array, steps: Array) -> None:
        for place in range(min(len(readings), len(self.sums) * self.stride - self.row)):
            if self.row:
                self._credit((self.row - 1) // self.stride, readings[place], steps[place])
            self._average(readings[place])
            self.row += 1

    @kernel
    def _credit(self, kept: int, reading: Array, dt: float) -> None:
        for horizon, length in enumerate(self.lengths):
            gamma = math.exp(-dt / length) if self.timed[horizon] else 1 - 1 / length
            weight = self.discounts[kept, horizon] * (1 - gamma)
            self.discounts[kept, horizon] *= gamma
            for signal, value in enumerate(reading):
                if np.isfinite(value):
                    self.sums[kept, horizon, signal] += weight * value
                    self.weights[kept, horizon, signal] += weight

    @kernel
    def _average(self, reading: Array) -> None:
        kept, skipped = divmod(self.row, self.stride)
        for signal, value in enumerate(reading):
            known = np.isfinite(value)
            self.counts[signal] += known
            for which, rate in enumerate(self.rates):
                if known:
                    step = rate if rate and self.counts[signal] > 1 else 1 / self.counts[signal]
                    moved = self.averages[which, signal] + step * (
                        value - self.averages[which, signal]
                    )
                    self.averages[which, signal] = value if step == 1 else moved
                if not skipped:
                    self.baselines[kept, which, signal] = (
                        self.averages[which, signal] if known else np.nan
                    )

    def targets(self) -> Array:
        """By kept row, horizon and signal. The weights of missing readings go to the others."""
        sums, weights = self.sums.copy(), self.weights.copy()
        for kept in range(len(sums) - 2, -1, -1):
            discount = self.discounts[kept, :, None]
            sums[kept] += discount * sums[kept + 1]
            weights[kept] += discount * weights[kept + 1]
        return np.divide(sums, weights, out=np.full(sums.shape, np.nan), where=weights > 0)


class Coverage:
    """How much the log has of one action."""

    def __init__(self) -> None:
        self.rows = self.runs = self.longest = self.running = 0

    def add(self, taken: Array) -> None:
        ends = np.flatnonzero(~np.append(taken, False))
        lengths = np.diff(ends, prepend=-1 - self.running) - 1
        self.rows += int(taken.sum())
        self.runs += int(np.count_nonzero(lengths)) - (self.running > 0)
        self.longest, self.running = max(self.longest, lengths.max()), lengths[-1]


class Digest:
    """The arrays have an entry for each kept row."""

    def __init__(self, log: FileLog, predictor: Predictor) -> None:
        self.rows = rows = log.rows
        self.predictor, self.seen, self.time, self.elapsed = predictor, 0, np.nan, 0.0
        self.action_numbers = [log.labels.index(action) for action in predictor.actions]
        cells = (len(predictor.questions) + 1) * len(predictor.signals)
        self.stride = math.ceil(rows / max(100, min(MOST_ROWS, MOST_CELLS // cells)))
        while math.gcd(self.stride, 30) > 1:  # Or it could fall in step with a signal's period.
            self.stride += 1
        self.sample = Sample(rows, self.stride, predictor)
        kept = len(self.sample.sums)
        self.predictions = np.zeros((kept, len(predictor.questions), len(predictor.signals)))
        self.experience = np.zeros((kept, len(predictor.actions)))
        self.supported = np.zeros((kept, len(predictor.questions)), bool)
        self.peak_surprise = np.zeros(kept)
        self.coverage = [Coverage() for _ in predictor.actions]
        self.anomalies: list[Anomaly] = []

    @property
    def usual_step(self) -> float:
        """The mean time between rows, or 0 if they have none."""
        return self.elapsed / max(self.seen - 1, 1)

    def add(self, block: Block, forecasts: Forecasts) -> None:
        count = min(len(block.readings), self.rows - self.seen)  # The file may have grown since.
        if count <= 0:
            return
        times = block.context[:, TIME]
        steps = np.nan_to_num(np.diff(times, prepend=self.time))
        steps[steps < 0] = self.usual_step  # As the predictor counts a clock that goes back.
        self.time, self.elapsed = times[-1], self.elapsed + steps.sum()
        self.sample.add(block.readings[:count], steps)
        kept, skipped = np.divmod(self.seen + np.arange(count), self.stride)
        chosen = np.flatnonzero(skipped == 0)
        self.predictions[kept[chosen]] = forecasts.predictions[chosen]
        self.experience[kept[chosen]] = forecasts.experience[chosen]
        self.supported[kept[chosen]] = forecasts.supported[chosen]
        np.maximum.at(self.peak_surprise, kept, forecasts.surprise[:count])
        for action, coverage in zip(self.action_numbers, self.coverage, strict=True):
            coverage.add(block.context[:, ACTION] == action)
        self._note_moments(block, forecasts)
        self.seen += count

    def _note_moments(self, block: Block, forecasts: Forecasts) -> None:
        """Keep the most surprising rows, but only one of any that are close together."""
        found = self.anomalies
        for row in np.argsort(-forecasts.surprise)[: _ANOMALIES * _APART].tolist():
            if (
                len(self.anomalies) == _ANOMALIES
                and forecasts.surprise[row] < self.anomalies[-1].surprise
            ):
                break
            signal, stamp = forecasts.culprits[row], block.stamps[row].as_py()
            surprise, reading = forecasts.surprise[row], block.readings[row, signal]
            found = [*found, Anomaly(surprise, self.seen + row + 1, stamp, signal, reading)]
        self.anomalies = []
        for anomaly in sorted(found, reverse=True):
            apart = all(abs(anomaly.row - other.row) >= _APART for other in self.anomalies)
            if apart and anomaly.surprise and len(self.anomalies) < _ANOMALIES:
                self.anomalies.append(anomaly)
