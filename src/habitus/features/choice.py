"""Choosing features from the kinds of column that a learner sees."""

import numpy as np

from habitus.core.part import Array
from habitus.features.coding import Coding
from habitus.features.columns import FEW_COLUMNS, Columns
from habitus.features.tiles import one_hot, tilings

MAX_WEIGHTS = 200_000_000
NOTHING = np.zeros(0, np.int64)

# Tiles cover up to this many real columns jointly: (grids, cuts along each column).
TILINGS = {1: (8, 10), 2: (16, 10), 3: (16, 6), 4: (32, 5), 5: (32, 4), 6: (32, 3)}


def suitable_approximator(columns: Columns, view: Array) -> str:
    reals = int(np.sum(columns.kinds[view] == "real"))
    if not reals:
        return "table"
    return "linear" if reals in TILINGS and len(view) <= 2 * len(TILINGS) else "network"


def choose_coding(
    columns: Columns, view: Array, slots: int, tiled: bool, hints: Array = NOTHING
) -> Coding:
    """Tiles if they are wanted and fit; else one-hot categories and scaled numbers.

    `hints` are further real columns that are never tiled.
    """
    kinds = columns.kinds[view]
    if tiled and suitable_approximator(columns, view) == "linear":
        return Coding(columns, tilings(view, *TILINGS[int(np.sum(kinds == "real"))]), hints, slots)
    # Bounded integers may be codes or amounts. A few get both; an image gets the codes alone.
    codes = (kinds != "real") & np.isfinite(columns.high[view] - columns.low[view])
    amounts = ~codes | ((kinds == "whole") & (len(view) <= FEW_COLUMNS))
    return Coding(columns, one_hot(view[codes]), np.append(view[amounts], hints), slots)
