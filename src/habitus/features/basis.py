"""The feature vector x that the actor, the critic, options and their models are all linear in.

x is sparse: an array with a line (feature number, value) for each feature that may be non-zero.
"""

import math
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.snapshot import require_within
from habitus.features.choice import NOTHING, choose_coding, suitable_approximator
from habitus.features.coding import Coding
from habitus.features.columns import Columns
from habitus.features.states import States
from habitus.features.tiles import tilings

_CELLS = 4096


@kernel
def copy_features(x: Array, into: Array) -> None:
    for i in range(len(x)):
        into[i, 0], into[i, 1] = x[i, 0], x[i, 1]


@kernel
def squared_length(x: Array) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i, 1] ** 2
    return total


def combinations(columns: Columns, view: Array) -> float:
    """How many different values the columns of `view` can take together."""
    counts = np.where(columns.kinds == "real", np.inf, columns.high - columns.low + 1)
    return math.prod(counts[view].tolist())


class Basis(Part):
    """A table's row, a grid's cell, tiles and scaled numbers, or the columns as they are.

    One class serves them all, so that everything built on it compiles only once.
    """

    constants: ClassVar = {"basis_cells": _CELLS}

    def __init__(self, columns: Columns, view: Array, kind: str, extra: Array = NOTHING) -> None:
        """`extra` are further columns that have no say in what `auto` means."""
        if kind == "auto":
            kind = "table" if suitable_approximator(columns, view) == "table" else "linear"
        both, linear = np.append(view, extra), kind == "linear"
        self.tabular, self.one_hot = kind == "table", kind in ("table", "cells")
        self.states = States(both if self.tabular else NOTHING)
        self.coding = choose_coding(
            columns, view if linear else NOTHING, 1, True, extra if linear else NOTHING
        )
        if kind == "cells":  # One tiling of about `_CELLS`.
            cuts = int(min(_CELLS ** (1 / np.sum(columns.kinds[view] == "real")) - 0.999, 32))
            self.coding = Coding(columns, tilings(view, 1, cuts), NOTHING, 1)
        self.limit = 2**62
        """States after this many share the row of the unseen."""
        self.raw = both if kind == "raw" else NOTHING
        self.dense = self.coding.reals.size + (self.coding.reals.size > 0)  # And a bias.
        self.width = self.tabular + self.coding.active.shape[1] + self.dense + len(self.raw)
        self.fixed_size = self.coding.tiles.size + self.dense + len(self.raw)
        self.most = combinations(columns, both) + 1 if self.tabular else float(self.fixed_size)

    def owns(self) -> Sections:
        return {self.states: "states", self.coding: "features"}

    def size(self) -> int:
        """How many features there are. A table gains one with each new state, up to `most`."""
        return self.states.count if self.tabular else self.fixed_size

    def blank(self, *count: int) -> Array:
        return np.zeros((*count, self.width, 2))

    def require_valid(self, x: Array) -> None:
        require_within("a remembered feature", x[..., 0], 0, self.size())

    @kernel
    def encode(self, reading: Array, x: Array, learning: bool) -> None:
        if self.tabular:
            x[0, 0], x[0, 1] = (
                self.states.row(reading, learning and self.states.count < self.limit),
                1.0,
            )
            return
        coding, active = self.coding, self.coding.active.shape[1]
        coding.encode(reading, 0, learning)
        for i in range(active):
            x[i, 0], x[i, 1] = coding.active[0, i], 1.0
        for i in range(self.dense):
            x[active + i, 0], x[active + i, 1] = coding.tiles.size + i, coding.dense[0, i]
        for i in range(len(self.raw)):
            x[i, 0], x[i, 1] = i, reading[self.raw[i]]
