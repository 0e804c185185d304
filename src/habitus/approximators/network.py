"""A network with two hidden layers that all outputs share, trained on minibatches by Adam."""

import math
from typing import Any

import numpy as np

from habitus.approximators.standardiser import Standardiser
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.rows import combine, list_nonzero, project, scatter
from habitus.core.snapshot import require_within
from habitus.core.vectors import add_scaled, aligned_rows

_MOMENTUM, _MEMORY, _STEADY = 0.9, 0.999, 1e-6
_TINY = 1e-15  # Keeps Adam's averages clear of denormal numbers, which are slow.


class Network(Part):
    """Reads like `Table`, and learns through `accumulate` and `descend`.

    All weights are rows of one matrix: a row for each input, each first-layer unit and each
    output. A pass visits only the rows of non-zero inputs and units, and so does Adam. A policy
    has one output that its actions share and one for each (Wang et al., 2016). Outputs are
    normalised as in PopArt (van Hasselt et al., 2016), so the size of rewards does not matter.
    `read` answers from a running average of the weights, which is steadier than the latest.
    """

    saved = (
        *("weights", "averages", "velocities", "squares", "activity"),
        *("updates", "shift", "scale"),
    )

    def __init__(
        self, features: Any, policies: int, actions: int, hidden: int, rng: np.random.Generator
    ) -> None:
        self.features, self.policies, self.actions = features, policies, actions
        inputs = features.active.shape[1] + features.reals.size + 1
        self.spreader = Standardiser(features.reals.size)
        self.first_real = features.tiles.size
        self.first_unit = self.first_real + features.reals.size + 1
        self.first_output = self.first_unit + hidden + 1
        rows = self.first_output + policies * (actions + 1)
        self.weights, self.gradients, self.velocities, self.squares = (
            aligned_rows(rows, hidden) for _ in range(4)
        )
        self.deviations = np.array([min(inputs, 32), hidden / 2]) ** -0.5
        spans = np.split(self.weights[: self.first_output - 1], [self.first_unit])
        for span, deviation in zip(spans, self.deviations, strict=True):
            span[:] = rng.normal(0, deviation, span.shape)
        self.activity = aligned_rows(2, hidden)
        self.averages = aligned_rows(rows, hidden)
        self.averages[:] = self.weights
        self.updates, self.shift, self.scale = 0, 0.0, 1.0

        # For each layer: the rows that took part in the last pass, how much, and how many did.
        longest = max(inputs, hidden, policies * (actions + 1)) + 4  # Listing needs spare entries.
        self.rows, self.counts = np.zeros((3, longest), np.int32), np.zeros(2, np.int64)
        self.levels = np.zeros((3, longest), np.float32)
        self.products = np.zeros(longest, np.float32)
        self.output_rows = np.arange(self.first_output, rows + 3, dtype=np.int32) % rows
        self.units, self.errors = aligned_rows(2, hidden), aligned_rows(2, hidden)
        self.spread = np.zeros(features.dense.shape[1], np.float32)
        self.touched = np.zeros(rows, np.bool_)

    def restored(self) -> None:
        require_within(
            "the network's scale", np.array([self.scale, self.updates + 1]), 1e-300, 1e300
        )

    def size(self) -> int:
        return self.weights.size

    @kernel
    def read(self, slot: int, first: int, values: Array) -> None:
        self.forward(slot, self.averages)
        self.outputs(first // self.actions, values, self.averages)

    @kernel
    def forward(self, slot: int, weights: Array) -> None:
        features, rows, levels = self.features, self.rows[0], self.levels[0]
        count = _list_active(features.active[slot], features.tiles.zeros, rows, levels)
        reals = features.dense[slot]
        if self.spreader.size:
            self.spreader.apply(reals, self.spread)
            self.spread[self.spreader.size], reals = 1, self.spread
        count = list_nonzero(reals, self.first_real, rows, levels, count)
        if not len(reals):  # Real features end with a bias of their own.
            rows[count], levels[count] = self.first_real, 1
            count += 1
        self._fire(0, count, weights)

        rows, levels = self.rows[1], self.levels[1]
        count = list_nonzero(self.units[0], self.first_unit, rows, levels, 0)
        rows[count], levels[count] = self.first_output - 1, 1
        self._fire(1, count + 1, weights)
        self.units[1, 0] = 1  # The outputs' bias.

    @kernel(forceinline=True)
    def _fire(self, layer: int, count: int, weights: Array) -> None:
        self.counts[layer] = count
        combine(self.units[layer], weights, self.rows[layer], self.levels[layer], count)
        _rectify(self.units[layer])

    @kernel(forceinline=True)
    def outputs(self, policy: int, values: Array, weights: Array) -> None:
        """One policy's action values, after `forward`."""
        products, count = self.products, self.actions + 1
        project(self.units[1], weights, self.output_rows[policy * count :], products, count)
        shared, scale = self.shift + self.scale * products[0], self.scale
        for action in range(len(values)):
            values[action] = shared + scale * products[np.uint64(action + 1)]

    @kernel
    def accumulate(self, slot: int, action: int, targets: Array) -> None:
        """Add the gradient that brings `action`'s value, for each policy, towards its target."""
        self.forward(slot, self.weights)
        weights, top, lower, upper = self.weights, self.units[1], self.errors[0], self.errors[1]
        for layer in range(2):
            add_scaled(self.activity[layer], 1, self.units[layer])
        rows, errors, count = self.rows[2], self.levels[2], 2 * len(targets)
        for policy in range(len(targets)):
            rows[2 * policy] = self.first_output + policy * (self.actions + 1)
            rows[2 * policy + 1] = rows[2 * policy] + 1 + action
        project(top, weights, rows, errors, count)
        for policy in range(len(targets)):
            output = errors[2 * policy] + errors[2 * policy + 1]
            error = (targets[policy] - self.shift) / self.scale - output
            errors[2 * policy] = errors[2 * policy + 1] = error
        combine(upper, weights, rows, errors, count)
        _gate(upper, top)
        project(upper, weights, self.rows[1], self.products, self.counts[1] - 1)
        _place(lower, self.rows[1, : self.counts[1] - 1], self.first_unit, self.products)
        self._add(top, 2, count)
        self._add(upper, 1, self.counts[1])
        self._add(lower, 0, self.counts[0])

    @kernel(forceinline=True)
    def _add(self, vector: Array, layer: int, count: int) -> None:
        scatter(vector, self.gradients, self.rows[layer], self.levels[layer], count)
        _mark(self.touched, self.rows[layer, :count])

    @kernel
    def descend(self, step_size: float, averaging: float) -> None:
        """One step of Adam (Kingma and Ba, 2015) on the gradients added since the last."""
        self.updates += 1
        step_size *= math.sqrt(1 - _MEMORY ** float(self.updates))
        for row in range(len(self.touched)):
            if self.touched[row]:
                self.touched[row] = False
                _adam(
                    self.weights[row],
                    self.gradients[row],
                    self.velocities[row],
                    self.squares[row],
                    step_size,
                )
                _blend(self.averages[row], self.weights[row], max(averaging, 1 / self.updates))

    @kernel
    def renormalise(self, shift: float, scale: float) -> None:
        """Change the outputs' units and leave their values as they are."""
        for row in range(self.first_output, len(self.weights)):
            for weights in (self.weights[row], self.averages[row]):
                add_scaled(weights, self.scale / scale - 1, weights)
                if (row - self.first_output) % (self.actions + 1) == 0:
                    weights[0] += (self.shift - shift) / scale
        self.shift, self.scale = shift, scale


@kernel(long_loops=True)
def _list_active(active: Array, zeros: Array, rows: Array, levels: Array) -> int:
    """As `list_nonzero`, for binary features."""
    count = np.uint64(0)
    for grid in range(len(active)):
        rows[count] = active[grid]
        count += np.uint64(active[grid] != zeros[grid])
    for i in range(count):
        levels[i] = 1
    return np.int64(count)  # type: ignore[return-value]


@kernel(long_loops=True)
def _place(vector: Array, rows: Array, first: int, values: Array) -> None:
    vector[:] = 0
    for i in range(len(rows)):
        vector[np.uint64(rows[i] - first)] = values[i]


@kernel(long_loops=True)
def _mark(touched: Array, rows: Array) -> None:
    for i in range(len(rows)):
        touched[np.uint32(rows[i])] = True


@kernel(long_loops=True)
def _rectify(units: Array) -> None:
    for i in range(len(units)):
        units[i] = max(units[i], np.float32(0))


@kernel(long_loops=True)
def _gate(errors: Array, units: Array) -> None:
    for i in range(len(errors)):
        errors[i] = errors[i] if units[i] > 0 else np.float32(0)
    errors[0] = 0


@kernel(long_loops=True)
def _adam(weights: Array, gradients: Array, velocities: Array, squares: Array, step: float) -> None:
    for i in range(len(weights)):
        gradient, gradients[i] = gradients[i] + np.float32(_TINY), 0
        velocities[i] += np.float32(1 - _MOMENTUM) * (gradient - velocities[i])
        squares[i] += np.float32(1 - _MEMORY) * (gradient * gradient - squares[i])
        weights[i] += (
            np.float32(step) * velocities[i] / (np.sqrt(abs(squares[i])) + np.float32(_STEADY))
        )


@kernel
def _blend(average: Array, weights: Array, rate: float) -> None:
    add_scaled(average, -rate, average)
    add_scaled(average, rate, weights)
