"""What each of `approximators/` reads from its features."""

from functools import singledispatch

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor

from habitus.agents.export.features import Features, coded
from habitus.agents.export.states import state_row
from habitus.agents.export.tensors import Reading, join, look_up, ordered_sum, product
from habitus.approximators.action_networks import ActionNetworks
from habitus.approximators.linear import Linear
from habitus.approximators.network import Network
from habitus.approximators.table import Table
from habitus.core.part import Array


@singledispatch
def action_values(approximator: object, reading: Reading) -> Tensor:
    raise NotImplementedError(type(approximator))


@action_values.register
def _(table: Table, reading: Reading) -> Tensor:
    return table_values(table, state_row(table.features.states, reading))


def table_values(table: Table, row: Tensor) -> Tensor:
    return look_up(table.cells[: table.features.states.count], row)


@action_values.register
def _(linear: Linear, reading: Reading) -> Tensor:
    active, dense, _ = coded(linear.features, reading)
    values = ndx.asarray(float(linear.initial))
    if dense is not None:
        weights = linear.dense[:, : linear.features.reals.size + 1]
        values = values + product(dense, weights.T).astype(ndx.float64)
    if active is not None:
        values = values + ndx.sum(look_up(linear.sparse, active).astype(ndx.float64), axis=1)
    return values


@action_values.register
def _(networks: ActionNetworks, reading: Reading) -> Tensor:
    units = action_values(networks.layer, reading)
    units = ndx.reshape(units / (1 + ndx.abs(units)), (-1, *networks.weights.shape))
    return ndx.sum(units * networks.weights, axis=2) + networks.biases


@action_values.register
def _(network: Network, reading: Reading) -> Tensor:
    hidden = network.first_output - network.first_unit - 1
    ends = network.first_unit, network.first_output
    first, second, outputs = np.split(network.averages[:, :hidden], ends)
    units = _rectified(_first_layer(network, first, reading))
    units = _rectified(product(units, second[:-1]) + second[-1])
    products = product(units[:, 1:], outputs.T[1:]) + outputs.T[0]  # Unit 0 is the bias.
    products = products.astype(ndx.float64)
    return network.shift + network.scale * products[:, :1] + network.scale * products[:, 1:]


def _first_layer(network: Network, weights: Array, reading: Reading) -> Tensor:
    active, dense, _ = coded(network.features, reading)
    sums = ndx.asarray(weights[-1])
    if dense is not None:
        reals, standardiser = dense[:, :-1], network.standardiser
        if standardiser.size:
            reals = ((reals - standardiser.means) * standardiser.gains).astype(ndx.float32)
        sums = sums + product(reals, weights[network.first_real : -1])
    if active is not None:
        sparse = weights[: network.first_real].copy()
        sparse[network.features.tiles.zeros] = 0  # The network skips these.
        sums = sums + ndx.sum(look_up(sparse, active), axis=1)
    return sums


def _rectified(sums: Tensor) -> Tensor:
    return ndx.maximum(sums, 0.0)


def sparse_linear(weights: Array, x: Features) -> Tensor:
    """Summed in the kernel's order: an actor's best logits often differ by rounding alone."""
    terms = []
    if x.active is not None:
        terms.append(look_up(weights, x.active))
    if x.dense is not None:
        terms.append(x.dense[:, :, None].astype(ndx.float64) * weights[x.first_dense :])
    return ordered_sum(join(*terms))
