"""Handing what a forecaster has learned to a new one that has more signals."""

import numpy as np

from habitus.core.part import Array
from habitus.core.snapshot import corner, fields, snapshot
from habitus.streams.forecaster import Forecaster
from habitus.streams.regression import Regression
from habitus.streams.situations import TileHorde


def hand_over(old: Forecaster, new: Forecaster) -> None:
    """New signals and tiles come last along their axes, so most arrays only grow at the end."""
    # Where each signal's level and trend, and the bias, now lie among the features.
    width, wider = old.levels.width, new.levels.width
    places = np.r_[:width, wider : wider + width, 2 * wider]
    for (_, source), (_, target) in zip(old.parts(), new.parts(), strict=True):
        if isinstance(source, Regression) and isinstance(target, Regression):
            _move_regression(source, target, places)
        elif isinstance(source, TileHorde) and isinstance(target, TileHorde):
            _move_horde(source, target, blocks=2 if source is old.on_policy.horde else 1)
    moved = ".regression.", ".horde.", "levels.x", "behaviour.weights"
    learned = snapshot(old)
    for name, part, field in fields(new):
        if not any(each in name for each in moved):
            if (value := learned[name]).ndim:
                corner(getattr(part, field), value.shape)[...] = value
            else:
                setattr(part, field, value.item())
    known = len(places)
    new.levels.x[places] = old.levels.x[:known]
    new.what_if.behaviour.weights[:, places] = old.what_if.behaviour.weights[:, :known]
    grids = len(old.situation.active)
    new.situation.active[grids:] = new.situation.tiles.zeros[grids:]


def _move_regression(old: Regression, new: Regression, places: Array) -> None:
    known, signals = len(places), old.weights.shape[1]
    new.weights[:, :signals, places] = old.weights[:, :, :known]
    new.traces[:, places] = old.traces[:, :known]
    new.inverses[:, places[:, None], places] = old.inverses[..., :known]


def _move_horde(old: TileHorde, new: TileHorde, blocks: int) -> None:
    """The weights move, and the traces start again. Each of the `blocks` has every signal."""
    weights = np.split(old.learner.weights(), blocks, axis=2)
    for source, target in zip(weights, np.split(new.learner.base, blocks, axis=2), strict=True):
        corner(target, source.shape)[...] = source
