"""Synthetic logs, and the error of a prediction worked out in the slow and obvious way."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

HORIZONS = (1, 10, 100)


def noise(draws, rows=5000, signals=12):
    return draws.normal(size=(rows, signals))


def walk(draws, rows=5000, signals=12):
    return noise(draws, rows, signals).cumsum(axis=0)


def smooth(draws, rows=5000, signals=12):
    return lfilter([1], [1, -0.9], noise(draws, rows, signals), axis=0)


def sometimes(draws, chance):
    return noise(draws) * (draws.random((5000, 12)) < chance)


def changing(draws):
    """Noise, then a walk, then a wave, then noise about a new level."""
    wave = np.sin(np.arange(1250)[:, None] / draws.uniform(2, 20, 12))
    parts = noise(draws, 1250), walk(draws, 1250), 5 * wave, 30 + noise(draws, 1250) / 3
    return np.vstack(parts)


def glitch(draws):
    log = smooth(draws)
    log[1000] = 1e7
    return log


KINDS = {
    "random walk": walk,
    "white noise": noise,
    "noisy walk": lambda draws: walk(draws) / 10 + noise(draws),
    "drift": lambda draws: np.arange(5000)[:, None] * draws.normal(0, 0.05, 12) + noise(draws),
    "growth": lambda draws: np.exp(np.arange(5000)[:, None] / 500 + noise(draws) / 20),
    "frequent spikes": lambda draws: smooth(draws) + 100 * sometimes(draws, 0.01),
    "rare spikes": lambda draws: smooth(draws) + 1000 * sometimes(draws, 0.001),
    "one glitch": glitch,
    "heavy tails": lambda draws: draws.standard_t(1.5, (5000, 12)),
    "level changes": lambda draws: 30 * sometimes(draws, 0.002).cumsum(axis=0) + noise(draws),
    "regime changes": changing,
    "a third missing": lambda draws: np.where(noise(draws) > 0.43, np.nan, smooth(draws)),
    "300 walks": lambda draws: walk(draws, 2000, 300),
    "walk of 200 rows": lambda draws: walk(draws, 200),
    "noise of 200 rows": lambda draws: noise(draws, 200),
}


def targets(log, horizon):
    """The weighted average of each row's future, over the readings that are there."""

    def ahead(values):
        sums = lfilter([0, 1], [1, 1 / horizon - 1], values[::-1], axis=0)
        return sums[::-1]

    with np.errstate(invalid="ignore"):
        return ahead(np.nan_to_num(log)) / ahead(np.isfinite(log).astype(float))


def moving_averages(log):
    table = pd.DataFrame(log)
    smoothed = [table.ewm(alpha=rate, adjust=False, ignore_na=True) for rate in (0.3, 0.1, 0.01)]
    return [log, *(each.mean().to_numpy() for each in [*smoothed, table.expanding()])]


def error_ratios(log, predictions, horizon):
    """Second-half RMS errors over the last value's: the predictions', and the best average's."""
    late = slice(len(log) // 2, None)
    truth = np.where(np.isfinite(log), targets(log, horizon), np.nan)[late]
    guesses = np.array([predictions, *moving_averages(log)])[:, late]
    errors = np.sqrt(np.where(np.isnan(truth), 0, (guesses - truth) ** 2).sum(axis=1))
    moving = errors[1] > 1e-12 * np.sqrt(np.nansum(truth**2, axis=0))
    ratios = errors[:, moving] / errors[1, moving]
    return ratios[0], ratios[1:].min(axis=0)


def _wave(draws, rows, signals):
    periods = np.geomspace(3, 60, signals) * draws.uniform(0.8, 1.25, signals)
    return np.sin(np.arange(rows)[:, None] / periods) + noise(draws, rows, signals) / 100


REGIMES = {
    "noise": noise,
    "walk": walk,
    "smooth": smooth,
    "wave": _wave,
    "zigzag": lambda *size: lfilter([1], [1, 0.8], noise(*size), axis=0),
    "momentum": lambda *size: smooth(*size).cumsum(axis=0) / 3,
    "ramp": lambda draws, rows, signals: np.arange(rows)[:, None] + noise(draws, rows, signals),
    "square": lambda *size: np.sign(_wave(*size)) + noise(*size) / 100,
    "counts": lambda *size: np.round(smooth(*size) / 5),
}


def changed(draws, before, after, scale, rows=(2000, 5000), signals=4):
    """One regime, and then another that is `scale` times as large and starts where it ended."""
    first = REGIMES[before](draws, rows[0], signals)
    second = scale * REGIMES[after](draws, rows[1], signals)
    return np.vstack([first, first[-1] + second])


def ratios_after(log, predictions, change, rows):
    """By horizon and signal: the error over the last value's, from ten horizons after a change."""
    ratios = []
    for place, horizon in enumerate(HORIZONS):
        window = slice(change + 10 * horizon, change + 10 * horizon + rows)
        errors = (np.array([predictions[:, place], log]) - targets(log, horizon))[:, window]
        ratios.append(np.divide(*np.sqrt(np.mean(errors**2, axis=1))))
    return np.array(ratios)
