"""A digest's errors against what then happened."""

import warnings

import numpy as np

from habitus.core.part import Array
from habitus.streams.digest import Digest

_ROUNDING = 1e-12


class Scores:
    """`ratios` is by predictor, horizon and signal, over the second half of the log.

    Each is a root-mean-square error over the last value's, and NaN where that is 0. The first
    predictor is ours, and the others are the `BASELINES`.
    """

    def __init__(self, digest: Digest) -> None:
        self.targets = digest.sample.targets()
        self.baselines = digest.sample.baselines
        self.predictions = digest.predictions[:, : self.targets.shape[1]]
        self.errors, self.ratios = self.over(slice(len(self.targets) // 2, None))

    def over(self, rows: slice) -> tuple[Array, Array]:
        """The errors and their ratios. A row counts where it has a reading and a target."""
        targets, baselines = self.targets[rows], self.baselines[rows]
        counted = np.isfinite(targets) & np.isfinite(baselines[:, :1])
        count = np.maximum(counted.sum(axis=0), 1)

        def size(values: Array) -> Array:
            values = np.where(counted, values, 0)
            return np.sqrt(np.einsum("rhs,rhs->hs", values, values) / count)

        guesses = [self.predictions[rows], *baselines.swapaxes(0, 1)[:, :, None]]
        errors = np.array([size(guess - targets) for guess in guesses])
        moving = errors[1] > _ROUNDING * size(targets)
        return errors, np.divide(errors, errors[1], out=np.full(errors.shape, np.nan), where=moving)


def medians(ratios: Array) -> tuple[Array, Array]:
    """For each horizon: ours, and that of the best moving average for each signal in hindsight."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # All may be constant.
        return np.nanmedian(ratios[0], axis=1), np.nanmedian(ratios[1:].min(axis=0), axis=1)
