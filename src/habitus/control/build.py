"""Building a learner, with features and an approximator that suit what it sees."""

import numpy as np

from habitus.approximators.action_networks import ActionNetworks
from habitus.approximators.approximator import Incremental
from habitus.approximators.linear import Linear
from habitus.approximators.network import Network
from habitus.approximators.table import Table
from habitus.control.replay import STEP_BYTES, Replay
from habitus.control.settings import LearnerSettings, ReplaySettings
from habitus.control.td import TDLearner, slots_needed
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.random import Random
from habitus.features.choice import MAX_WEIGHTS, NOTHING, choose_coding, suitable_approximator
from habitus.features.columns import Columns
from habitus.features.states import TableFeatures


def make_learner(
    columns: Columns,
    view: Array,
    mask: Array,
    settings: LearnerSettings,
    random: Random,
    policies: int = 1,
    hints: Array = NOTHING,
) -> TDLearner:
    """A learner that sees `view` and chooses among the actions of `mask`."""
    kind: str = settings.approximator
    settings = settings.completed(suitable_approximator(columns, view) if kind == "auto" else kind)
    slots, outputs = slots_needed(settings), policies * len(mask)
    values: Incremental
    if settings.approximator == "table":
        values = Table(TableFeatures(view, slots), outputs, settings.initial_value)
    else:
        linear = settings.approximator == "linear"
        coding = choose_coding(columns, view, slots, linear, hints)
        weights = (coding.tiles.size + coding.reals.size) * outputs * (linear or settings.hidden)
        _require_room(weights)
        if linear:
            values = Linear(coding, outputs, settings.initial_value)
        else:
            rng = np.random.default_rng(random.state)
            values = ActionNetworks(coding, outputs, settings.initial_value, settings.hidden, rng)
    learner = TDLearner(values, mask, settings, random)
    learner.policies = policies
    return learner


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
    network = Network(coding, policies, len(mask), settings.hidden, rng)
    return Replay(network, mask, settings, random)


def _require_room(weights: int) -> None:
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"A learner may hold {MAX_WEIGHTS:,} numbers and this one needs {weights:,}. "
            "Show it fewer features, or use fewer skills or hidden units."
        )
