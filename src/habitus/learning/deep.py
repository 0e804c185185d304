"""A network with two hidden layers that all outputs share, trained on minibatches by Adam."""

import math
from typing import Any

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within
from habitus.learning.vectors import add_scaled, aligned_rows, combine, dot

_MOMENTUM, _MEMORY, _STEADY = 0.9, 0.999, 1e-6
_AVERAGING = 0.003
_TINY = 1e-15  # Keeps Adam's averages clear of denormal numbers, which are slow.


class Deep(Part):
    """Reads like `Table`, and learns through `accumulate` and `descend`.

    All weights are rows of one matrix: a row for each input, each first-layer unit and each
    output. A pass visits only the rows of non-zero inputs and units, and so does Adam. A policy
    has one output that its actions share and one for each (Wang et al., 2016). Outputs are
    normalised as in PopArt (van Hasselt et al., 2016), so the size of rewards does not matter.
    `read` answers from a running average of the weights, which is steadier than the latest.
    """

    saved = ("weights", "averages", "velocities", "squares", "updates", "shift", "scale")

    def __init__(
        self, features: Any, policies: int, actions: int, hidden: int, rng: np.random.Generator
    ) -> None:
        self.features, self.policies, self.actions = features, policies, actions
        inputs = features.active.shape[1] + features.reals.size + 1
        self.first_real = features.tiles.size
        self.first_unit = self.first_real + features.reals.size + 1
        self.first_output = self.first_unit + hidden + 1
        rows = self.first_output + policies * (actions + 1)
        self.weights, self.gradients, self.velocities, self.squares = (
            aligned_rows(rows, hidden) for _ in range(4)
        )
        for first, end, fan_in in (
            (0, self.first_unit, min(inputs, 32)),
            (self.first_unit, self.first_output - 1, hidden / 2),
        ):
            self.weights[first:end] = rng.normal(0, fan_in**-0.5, (end - first, hidden))
        self.averages = aligned_rows(rows, hidden)
        self.averages[:] = self.weights
        self.updates, self.shift, self.scale = 0, 0.0, 1.0

        # For each layer: the rows that took part in the last pass, how much, and how many did.
        self.rows = np.zeros((2, max(inputs, hidden + 1) + 1), np.int64)
        self.levels, self.counts = np.zeros(self.rows.shape, np.float32), np.zeros(2, np.int64)
        self.units, self.errors = aligned_rows(2, hidden), aligned_rows(2, hidden)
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
        active, dense, count = features.active[slot], features.dense[slot], np.uint64(0)
        # Each entry is written, then kept or not by the count: a branch would mispredict.
        for grid in range(len(active)):
            rows[count], levels[count] = active[grid], 1.0
            count += np.uint64(active[grid] != features.tiles.zeros[grid])
        for i in range(features.reals.size):
            rows[count], levels[count] = self.first_real + i, dense[i]
            count += np.uint64(dense[i] != 0)
        self._fire(0, count, self.first_unit - 1, weights)

        units, rows, levels, count = self.units[0], self.rows[1], self.levels[1], np.uint64(0)
        for i in range(len(units)):
            rows[count], levels[count] = self.first_unit + i, units[i]
            count += np.uint64(units[i] > 0)
        self._fire(1, count, self.first_output - 1, weights)
        _rectify(self.units[1])

    @kernel
    def _fire(self, layer: int, count: Any, bias: int, weights: Array) -> None:
        self.rows[layer, count], self.levels[layer, count] = bias, 1.0
        self.counts[layer] = count + np.uint64(1)
        combine(
            self.units[layer],
            weights,
            self.rows[layer],
            self.levels[layer],
            self.counts[layer],
        )

    @kernel
    def outputs(self, policy: int, values: Array, weights: Array) -> None:
        """One policy's action values, after `forward`."""
        first, top = self.first_output + policy * (self.actions + 1), self.units[1]
        shared = dot(weights[first], top)
        for action in range(len(values)):
            own = dot(weights[first + 1 + action], top)
            values[action] = self.shift + self.scale * (shared + own)

    @kernel
    def accumulate(self, slot: int, action: int, targets: Array) -> None:
        """Add the gradient that brings `action`'s value, for each policy, towards its target."""
        self.forward(slot, self.weights)
        weights, top, lower, upper = self.weights, self.units[1], self.errors[0], self.errors[1]
        lower[:] = 0
        upper[:] = 0
        for policy in range(len(targets)):
            shared = self.first_output + policy * (self.actions + 1)
            own = shared + 1 + action
            output = dot(weights[shared], top) + dot(weights[own], top)
            error = (targets[policy] - self.shift) / self.scale - output
            for row in (shared, own):
                add_scaled(upper, error, weights[row])
                self._add(row, error, top)
        _gate(upper, top)
        for i in range(self.counts[1] - 1):
            lower[self.rows[1, i] - self.first_unit] = dot(weights[self.rows[1, i]], upper)
        for layer in range(2):
            rows, levels, errors = self.rows[layer], self.levels[layer], self.errors[layer]
            for i in range(self.counts[layer]):
                self._add(rows[i], levels[i], errors)

    @kernel(forceinline=True)
    def _add(self, row: int, scale: float, errors: Array) -> None:
        add_scaled(self.gradients[np.uint64(row)], scale, errors)
        self.touched[np.uint64(row)] = True

    @kernel
    def descend(self, step_size: float) -> None:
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
                _blend(self.averages[row], self.weights[row], max(_AVERAGING, 1 / self.updates))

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
def _rectify(units: Array) -> None:
    for i in range(len(units)):
        units[i] = max(units[i], np.float32(0))
    units[0] = 1  # The outputs' bias.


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
