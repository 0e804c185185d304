"""Scaled numbers, tiles and bases, as in `features/`."""

from typing import NamedTuple

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor

from habitus.agents.export.states import state_row
from habitus.agents.export.tensors import Reading, clip, filled, join, pick
from habitus.features.basis import Basis
from habitus.features.coding import Coding
from habitus.features.scaling import _LIMIT, Scaler
from habitus.features.tiles import _LARGEST_GRID, _LARGEST_LEVEL, _LEVELS, Tiles


class Features(NamedTuple):
    """The numbers of the binary features that are on, and the values of the real ones."""

    active: Tensor | None
    dense: Tensor | None
    first_dense: int = 0


def scaled(scaler: Scaler, reading: Reading) -> Tensor:
    return clip((reading.of(scaler.columns) - scaler.shift) * scaler.scale, -_LIMIT, _LIMIT)


def active_tiles(tiles: Tiles, reading: Reading) -> Tensor:
    inputs = []
    if tiles.scaler.size:
        inputs.append(clip(scaled(tiles.scaler, reading), -1.0, 1 - 1e-9))
    if len(tiles.wholes):
        inputs.append(_levels(tiles, reading))
    along = pick(join(*inputs), tiles.places) * tiles.stretches + tiles.offsets
    sums = ndx.cumulative_sum(ndx.floor(along).astype(ndx.int64) * tiles.strides, axis=1)
    ends = join(filled(sums, np.zeros(1, np.int64)), pick(sums, tiles.ends - 1))
    return (ends[:, 1:] - ends[:, :-1]) % tiles.sizes + tiles.zeros


def _levels(tiles: Tiles, reading: Reading) -> Tensor:
    if tiles.stale and len(tiles.binned):  # A loaded agent fits its bins when it first acts.
        tiles._fit_bins()
    lowest = np.where(np.isfinite(tiles.spans), 0.0, -np.inf)
    level = clip(reading.of(tiles.wholes) - tiles.lows, lowest, tiles.spans)
    wrapped = ndx.sign(level) * (ndx.abs(level) % float(_LARGEST_GRID))
    level = ndx.where(ndx.abs(level) < _LARGEST_LEVEL, level, wrapped)
    return ndx.where(level > _LEVELS, _LEVELS + (level - _LEVELS) * tiles.squeezes, level)


def coded(coding: Coding, reading: Reading) -> Features:
    """The real features end with a bias."""
    active = active_tiles(coding.tiles, reading) if coding.tiles.size else None
    if not coding.reals.size:
        return Features(active, None)
    reals = scaled(coding.reals, reading).astype(ndx.float32)
    return Features(active, join(reals, filled(reals, np.ones(1, np.float32))), coding.tiles.size)


def encoded(basis: Basis, reading: Reading) -> Features:
    if basis.tabular:
        return Features(state_row(basis.states, reading)[:, None], None)
    if len(basis.raw):
        return Features(None, reading.of(basis.raw))
    return coded(basis.coding, reading)
