"""Each flat policy's `act`, when it is deterministic."""

from functools import singledispatch
from typing import cast

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor

from habitus.agents.export.features import encoded
from habitus.agents.export.states import state_row
from habitus.agents.export.tensors import Reading, clip, filled, join, look_up, ordered_sum
from habitus.agents.export.values import action_values, sparse_linear, table_values
from habitus.control.chooser import Chooser
from habitus.control.control import Control
from habitus.core.part import Array
from habitus.features.states import UNSEEN
from habitus.habits.actor import ActorHabit, FlatPolicy
from habitus.habits.network import NetworkHabit
from habitus.habits.table import TableHabit
from habitus.horde.state import weights_of
from habitus.planning.predictive import PredictiveState

Choice = tuple[Tensor, Tensor]
"""The action's index, and the next memory."""


@singledispatch
def act(policy: object, reading: Reading, mask: Tensor | None, memory: Tensor) -> Choice:
    raise NotImplementedError(type(policy))


@act.register
def _(control: Control, reading: Reading, mask: Tensor | None, memory: Tensor) -> Choice:
    q = action_values(cast(Chooser, control.learner).values, reading)
    return _greedy(_masked(q, mask)), memory


@act.register
def _(habit: TableHabit, reading: Reading, mask: Tensor | None, memory: Tensor) -> Choice:
    table = habit.learner.values
    row = state_row(table.features.states, reading)
    q = _masked(table_values(table, row), mask)
    advised = look_up(habit.advised[: table.features.states.count], row).astype(ndx.int64)
    is_as_good = ndx.take_along_axis(q, advised[:, None], axis=1)[:, 0] == ndx.max(q, axis=1)
    return ndx.where(is_as_good, advised, _greedy(q)), memory


@act.register
def _(habit: NetworkHabit, reading: Reading, mask: Tensor | None, trail: Tensor) -> Choice:
    network, penalty = habit.learner.values, habit.penalty
    terms = reading.of(penalty.columns) * penalty.keys
    state = ordered_sum(join(filled(terms, np.array([0.1])), terms))[:, None]
    states, actions = trail[:, 0::2], trail[:, 1::2]
    if recall := len(habit.recalled):
        seen = ndx.any(states == state, axis=1, keepdims=True).astype(ndx.float64)
        last = ndx.where(states != 0, actions + 1, 0.0)
        reading = reading.beside(habit.recalled, join(seen, last)[:, :recall])
    taken = ndx.where(states == state, actions, -1.0)[:, :, None]
    repeats = ndx.sum((taken == np.arange(network.actions)).astype(ndx.float64), axis=1)
    q = action_values(network, reading) - repeats * (penalty.cost * network.scale)
    action = _greedy(_masked(q, mask))
    return action, join(state, action[:, None].astype(ndx.float64), trail[:, :-2])


@act.register
def _(habit: ActorHabit, reading: Reading, mask: Tensor | None, memory: Tensor) -> Choice:
    return act(habit.policy, reading, mask, memory)


@act.register
def _(policy: FlatPolicy, reading: Reading, mask: Tensor | None, memory: Tensor) -> Choice:
    basis, predictive = policy.state.basis, policy.state.predictive
    if isinstance(predictive, PredictiveState):
        reading = reading.beside(predictive.columns, _fed(predictive, memory))
    x = encoded(basis, reading)
    action = _greedy(_masked(sparse_linear(policy.learner.actor.cells[: basis.size()], x), mask))
    if isinstance(predictive, PredictiveState):
        changes = sparse_linear(_change_weights(predictive, basis.size()), x)
        predictions = memory[:, : len(predictive.picks)] + changes
        noted = (action[:, None] == np.arange(len(policy.state.mask))).astype(ndx.float64)
        memory = join(clip(predictions, -predictive.bound, predictive.bound), noted)
    return action, memory


def _fed(predictive: PredictiveState, memory: Tensor) -> Tensor:
    if not predictive.resolution:
        return memory
    count = len(predictive.picks)
    return join(ndx.floor(memory[:, :count] / predictive.resolution + 0.5), memory[:, count:])


def _change_weights(predictive: PredictiveState, features: int) -> Array:
    """A line for each feature, with the horde's pending credit paid in."""
    predictors, rows = predictive.predictors, np.arange(features)
    beyond = UNSEEN if predictors.tabular else rows % predictors.rows
    horde, rows = predictors.horde, np.where(rows < predictors.rows, rows, beyond)
    weights = weights_of(horde.base[:, rows], horde.trace[:, rows], horde.credit)
    return weights[:, :, 0].T


def _masked(values: Tensor, mask: Tensor | None) -> Tensor:
    return values if mask is None else ndx.where(mask, values, -np.inf)


def _greedy(values: Tensor) -> Tensor:
    return ndx.argmax(values, axis=1)
