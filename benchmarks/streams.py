"""The predictor's error beside the best moving average and river's online linear regression.

python benchmarks/streams.py [--river] [--missing=-200] LOG...
python benchmarks/streams.py --synthetic
python benchmarks/streams.py --changes
"""

import argparse
from collections import deque
from itertools import product
from pathlib import Path

import numpy as np
from streams_logs import HORIZONS, KINDS, REGIMES, changed, error_ratios, ratios_after

import habitus
from habitus.streams.logs.log import FileLog
from habitus.streams.logs.roles import LogOptions

RIVER_STEP_SIZES = (1e-2, 1e-3, 1e-4)


def read(path, missing):
    blocks = list(FileLog(path, LogOptions(missing=tuple(missing))).blocks())
    times = None if blocks[0].times is None else np.concatenate([b.times for b in blocks])
    return np.concatenate([block.readings for block in blocks]), times


def river_predictions(log, horizon, step_size):
    """One regression a signal, from all the scaled signals to its change over the horizon.

    River needs finished targets, so each row waits for three horizons of its future.
    """
    import pandas as pd
    from river import linear_model, optim, preprocessing

    held = pd.DataFrame(log).ffill().fillna(0).to_numpy()
    weights = (1 - 1 / horizon) ** np.arange(1 if horizon == 1 else 3 * horizon)
    scaler, waiting, out = preprocessing.StandardScaler(), deque(), held.copy()
    models = [
        linear_model.LinearRegression(optim.SGD(step_size), intercept_lr=step_size) for _ in log.T
    ]
    for row, reading in enumerate(held):
        if len(waiting) == len(weights):
            then, x = row - len(weights), waiting.popleft()
            changes = weights @ held[then + 1 : row + 1] / weights.sum() - held[then]
            for model, change in zip(models, changes.tolist(), strict=True):
                model.learn_one(x, change)
        x = dict(enumerate(reading.tolist()))
        scaler.learn_one(x)
        waiting.append(x := scaler.transform_one(x))
        out[row] += [model.predict_one(x) for model in models]
    return out


def real(paths, missing, river):
    print("| Log | Horizon | habitus | Best average | Ratio | Worst signal | river |")
    gains = []
    for path in paths:
        log, times = read(path, missing)
        predictions = habitus.Predictor().learn(log, times).predictions
        for place, horizon in enumerate(HORIZONS):
            ours, best = error_ratios(log, predictions[:, place], horizon)
            gains.append(np.median(ours) / np.median(best))
            # River gets the best of its step sizes, in hindsight.
            tries = [river_predictions(log, horizon, size) for size in RIVER_STEP_SIZES * river]
            peer = [np.median(error_ratios(log, each, horizon)[0]) for each in tries]
            figures = (
                np.median(ours),
                np.median(best),
                gains[-1],
                ours.max(),
                np.fmin.reduce([np.nan, *peer]),
            )
            print(f"| {path.name} | {horizon} |", *(f"{figure:.2f} |" for figure in figures))
    print(f"Mean ratio: {np.mean(gains):.3f}")


def synthetic(seeds):
    print("| Kind |", *(f"Horizon {horizon} |" for horizon in HORIZONS))
    for kind, make in KINDS.items():
        gains = []
        for seed in seeds:
            log = make(np.random.default_rng(seed))
            predictions = habitus.Predictor().learn(log).predictions
            pairs = (error_ratios(log, predictions[:, i], h) for i, h in enumerate(HORIZONS))
            gains.append([np.median(ours) / np.median(best) for ours, best in pairs])
        print(f"| {kind} |", *(f"{np.median(g):.2f} ({max(g):.2f}) |" for g in np.transpose(gains)))


def changes(seed):
    """Every pair of regimes. Errors are over 3,000 rows, from ten horizons after the change."""
    draws = np.random.default_rng(seed)
    print(
        "| Scale |",
        *(f"Horizon {horizon}: median, share above 1.05, worst |" for horizon in HORIZONS),
    )
    for scale in (1e-6, 1e-3, 0.1, 1, 1e3):
        ratios = []
        for before, after in product(REGIMES, repeat=2):
            log = changed(draws, before, after, scale)
            ratios.append(ratios_after(log, habitus.Predictor().learn(log).predictions, 2000, 3000))
        cells = (
            f"{np.median(r):.2f}, {np.mean(r > 1.05):.1%}, {r.max():.3g} |"
            for r in np.hstack(ratios)
        )
        print(f"| {scale:g} |", *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", type=Path)
    parser.add_argument("--missing", action="append", default=[])
    parser.add_argument("--river", action="store_true")
    parser.add_argument("--synthetic", action="store_true")
    parser.add_argument("--changes", action="store_true")
    parser.add_argument("--first-seed", type=int, default=100)
    given = parser.parse_args()
    if given.synthetic:
        synthetic(range(given.first_seed, given.first_seed + 5))
    if given.changes:
        changes(given.first_seed)
    if given.logs:
        real(given.logs, given.missing, given.river)
