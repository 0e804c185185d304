"""Summaries that a few seeds can support (Agarwal et al., 2021)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from habitus.core.part import Array


class Estimate(NamedTuple):
    """A value and its 95% percentile-bootstrap interval."""

    value: Any
    low: Any
    high: Any

    def __str__(self) -> str:
        return f"{self.value:.3g} [{self.low:.3g}, {self.high:.3g}]"


def iqm(values: ArrayLike, axis: int = -1) -> Any:
    """The interquartile mean: the mean of the middle half."""
    return stats.trim_mean(values, 0.25, axis=axis)


def stratified(statistic: Callable[..., ArrayLike], *strata: ArrayLike) -> Estimate:
    """Bootstrap `statistic`, resampling the runs on each stratum's last axis by themselves."""
    samples = [np.asarray(stratum, float) for stratum in strata]
    value = statistic(*samples, axis=-1)
    if min(sample.shape[-1] for sample in samples) < 2:
        return Estimate(value, value, value)
    result = stats.bootstrap(
        samples, statistic, n_resamples=2000, method="percentile", axis=-1, rng=0
    )
    return Estimate(value, *result.confidence_interval)


def iqm_estimate(*tasks: ArrayLike) -> Estimate:
    """The interquartile mean of runs, pooled over one or several tasks."""
    return stratified(lambda *runs, axis: iqm(np.concatenate(runs, axis), axis), *tasks)


def probability_of_improvement(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The chance that a run of `first` beats a run of `second`. A tie counts as half."""

    def wins(a: Array, b: Array, axis: int) -> Array:
        return (1 + np.sign(a[..., :, None] - b[..., None, :]).mean(axis=(-2, -1))) / 2

    return stratified(wins, first, second)
