"""Choosing features and an approximator from the kinds of column that a learner sees."""

from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.coding import Coding
from habitus.features.columns import FEW_COLUMNS, Columns
from habitus.features.states import Rows
from habitus.features.tiles import one_hot, tilings
from habitus.learning.deep import Deep
from habitus.learning.learner import Learner, slots_needed
from habitus.learning.linear import Linear
from habitus.learning.network import Network
from habitus.learning.planner import Planner
from habitus.learning.replay import STEP_BYTES, Replay
from habitus.learning.settings import LearnerSettings, ReplaySettings
from habitus.learning.sweeping import Sweeper
from habitus.learning.table import Table

MAX_WEIGHTS = 200_000_000
NOTHING = np.zeros(0, np.int64)

# Tiles cover up to this many real columns jointly: (grids, cuts along each column).
_TILINGS = {1: (8, 10), 2: (16, 10), 3: (16, 6), 4: (32, 5), 5: (32, 4), 6: (32, 3)}


def suitable_approximator(columns: Columns, view: Array) -> str:
    reals = int(np.sum(columns.kinds[view] == "real"))
    if not reals:
        return "table"
    return "linear" if reals in _TILINGS and len(view) <= 2 * len(_TILINGS) else "network"


def choose_coding(
    columns: Columns, view: Array, slots: int, tiled: bool, hints: Array = NOTHING
) -> Coding:
    """Tiles if they are wanted and fit; else one-hot categories and scaled numbers.

    `hints` are further real columns that are never tiled.
    """
    kinds = columns.kinds[view]
    if tiled and suitable_approximator(columns, view) == "linear":
        return Coding(columns, tilings(view, *_TILINGS[int(np.sum(kinds == "real"))]), hints, slots)
    # Bounded integers may be codes or amounts. A few get both; an image gets the codes alone.
    codes = (kinds != "real") & np.isfinite(columns.high[view] - columns.low[view])
    amounts = ~codes | ((kinds == "whole") & (len(view) <= FEW_COLUMNS))
    return Coding(columns, one_hot(view[codes]), np.append(view[amounts], hints), slots)


def make_learner(
    columns: Columns,
    view: Array,
    mask: Array,
    settings: LearnerSettings,
    random: Random,
    policies: int = 1,
    hints: Array = NOTHING,
) -> Learner:
    """A learner that sees `view` and chooses among the actions of `mask`."""
    kind: str = settings.approximator
    settings = settings.completed(suitable_approximator(columns, view) if kind == "auto" else kind)
    slots, outputs = slots_needed(settings), policies * len(mask)
    values: Any
    if settings.approximator == "table":
        values = Table(Rows(view, slots), outputs, settings.initial_value)
    else:
        linear = settings.approximator == "linear"
        coding = choose_coding(columns, view, slots, linear, hints)
        weights = (coding.tiles.size + coding.reals.size) * outputs * (linear or settings.hidden)
        _require_room(weights)
        if linear:
            values = Linear(coding, outputs, settings.initial_value)
        else:
            rng = np.random.default_rng(random.state)
            values = Network(coding, outputs, settings.initial_value, settings.hidden, rng)
    learner = Learner(values, mask, settings, random)
    learner.policies = policies
    return learner


def make_planner(
    view: Array,
    mask: Array,
    settings: LearnerSettings,
    random: Random,
    sweeps: int,
    forgetting: float,
) -> Planner:
    table = Table(Rows(view, 2), len(mask), settings.initial_value)
    return Planner(Sweeper(table, sweeps, forgetting), mask, settings.completed("table"), random)


def make_replay(
    columns: Columns,
    view: Array,
    mask: Array,
    settings: ReplaySettings,
    random: Random,
    policies: int = 1,
) -> Replay:
    coding = choose_coding(columns, view, 1, tiled=False)
    rows = coding.tiles.size + coding.reals.size + policies * len(mask)
    _require_room(5 * rows * settings.hidden)
    step_bytes = coding.active.nbytes + coding.dense.nbytes + STEP_BYTES + len(mask)
    coding.resize(min(settings.memory, max(int(settings.gigabytes * 1e9) // step_bytes, 100)) + 1)
    rng = np.random.default_rng(random.below(2**53))
    network = Deep(coding, policies, len(mask), settings.hidden, rng)
    return Replay(network, mask, settings, random)


def _require_room(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"A learner may hold {MAX_WEIGHTS:,} numbers and this one needs {weights:,}. "
            "Show it fewer features, or use fewer skills or hidden units."
        )
