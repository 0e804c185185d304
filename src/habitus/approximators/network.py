"""A network with two hidden layers that all outputs share, trained on minibatches by Adam."""

import math

import numpy as np
from numpy import float32, int64, uint64

from habitus.approximators.standardiser import Standardiser
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.rows import BLOCK, SPARE, add_scaled, combine, list_nonzero, project
from habitus.core.snapshot import require_within
from habitus.core.vectors import (
    LANES,
    Vector,
    aligned_rows,
    gated,
    load,
    lowest_bit,
    prefetch,
    root,
    rounded,
    store,
    zeros,
)
from habitus.features.coding import Coding

BATCH = 32
"""The most examples that one step of Adam can take."""

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-6  # Adam's.
_TINY = 1e-15  # Keeps Adam's averages clear of denormal numbers, which are slow.
_SOFTNESS = 0.1  # The temperature of caution's softmax, as a share of the values' spread.


class Network(Part):
    """An `Approximator` that learns through `accumulate` and `descend`.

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
    section = "network"

    def __init__(
        self, features: Coding, policies: int, actions: int, hidden: int, rng: np.random.Generator
    ) -> None:
        self.features, self.policies, self.actions = features, policies, actions
        inputs = features.active.shape[1] + features.reals.size + 1
        self.standardiser = Standardiser(features.reals.size)
        self.first_real = features.tiles.size
        self.first_unit = self.first_real + features.reals.size + 1
        self.first_output = self.first_unit + hidden + 1
        rows = self.first_output + policies * (actions + 1)
        self.weights, self.velocities, self.squares = (aligned_rows(rows, hidden) for _ in range(3))
        self.deviations = np.array([min(inputs, 32), hidden / 2]) ** -0.5
        spans = np.split(self.weights[: self.first_output - 1], [self.first_unit])
        for span, deviation in zip(spans, self.deviations, strict=True):
            span[:] = rng.normal(0, deviation, span.shape)
        self.activity = aligned_rows(2, hidden)
        self.averages = aligned_rows(rows, hidden)
        self.averages[:] = self.weights
        self.updates, self.shift, self.scale = 0, 0.0, 1.0

        # For each layer: the rows that took part in the last pass, how much, and how many did.
        longest = max(inputs + LANES, hidden + 1, policies * (actions + 1)) + SPARE
        self.rows, self.counts = np.zeros((3, longest), np.uint32), np.zeros(2, np.int64)
        self.levels = np.zeros((3, longest), np.float32)
        self.products = np.zeros(longest, np.float32)
        self.output_rows = np.arange(self.first_output, rows + SPARE, dtype=np.uint32) % rows
        self.units = aligned_rows(2, hidden)
        self.standardised = np.zeros(features.dense.shape[1], np.float32)

        # An example's gradient for a layer is a number for each row times a number for each
        # column. Keeping those two factors until `descend` spares a pass over a matrix of sums.
        # Each row has a bit in `users` for each example that used it.
        self.examples, self.users = 0, np.zeros(rows, np.uint32)
        self.row_factors = np.zeros((BATCH, rows), np.float32)
        self.column_factors = aligned_rows(3 * BATCH, hidden).reshape(3, BATCH, hidden)

    def owns(self) -> Sections:
        return {self.features: "features", self.standardiser: "standardiser"}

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

    @kernel(forceinline=True)
    def prefetch(self, slot: int) -> None:
        """Ask the memory for a state that `forward` will soon be given."""
        dense = self.features.dense[slot]
        for line in range(len(dense) // LANES):
            prefetch(dense, line * LANES)
        prefetch(self.features.active[slot], 0)

    @kernel
    def forward(self, slot: int, weights: Array) -> None:
        self._fire(0, self._list_inputs(slot), weights)
        rows, levels = self.rows[1], self.levels[1]
        count = list_nonzero(self.units[0], self.first_unit, rows, levels, 0)
        rows[count], levels[count] = self.first_output - 1, 1
        self._fire(1, count + 1, weights)
        self.units[1, 0] = 1  # The outputs' bias.

    @kernel(forceinline=True)
    def _list_inputs(self, slot: int) -> int:
        rows, levels, count = self.rows[0], self.levels[0], 0
        active, reals = self.features.active[slot], self.features.dense[slot]
        for grid in range(len(active)):  # Written, then kept or not: a branch would mispredict.
            rows[count], levels[count] = active[grid], 1
            count += active[grid] != self.features.tiles.zeros[grid]
        if not len(reals):  # Real features end with a bias of their own.
            rows[count], levels[count] = self.first_real, 1
            return count + 1
        if self.standardiser.size:
            self.standardiser.apply(reals, self.standardised)
            self.standardised[self.standardiser.size], reals = 1, self.standardised
        return list_nonzero(reals, self.first_real, rows, levels, count)

    @kernel(forceinline=True)
    def _fire(self, layer: int, count: int, weights: Array) -> None:
        self.counts[layer] = count
        for start in range(0, weights.shape[1], BLOCK):
            sums = combine(weights, self.rows[layer], self.levels[layer], count, start)
            store(self.units[layer], start, gated(sums, sums))

    @kernel(forceinline=True)
    def outputs(self, policy: int, values: Array, weights: Array) -> None:
        """One policy's action values, after `forward`."""
        products, count = self.products, self.actions + 1
        project(self.units[1], weights, self.output_rows[policy * count :], products, count)
        shared, scale = self.shift + self.scale * products[0], self.scale
        for action in range(len(values)):
            values[action] = shared + scale * products[uint64(action + 1)]

    @kernel
    def accumulate(self, slot: int, action: int, targets: Array, caution: float = 0.0) -> None:
        """Add the gradient that brings `action`'s value, for each policy, towards its target.

        With `caution`, it also favours that action over the others.
        """
        if self.examples == BATCH:
            raise IndexError("The network's batch is full.")
        self.forward(slot, self.weights)
        rows, errors, count = self.rows[2], self.levels[2], 2 * len(targets)
        for policy in range(len(targets)):
            rows[2 * policy] = self.first_output + policy * (self.actions + 1)
            rows[2 * policy + 1] = rows[2 * policy] + 1 + action
        project(self.units[1], self.weights, rows, errors, count)
        for policy in range(len(targets)):
            output = errors[2 * policy] + errors[2 * policy + 1]
            error = (targets[policy] - self.shift) / self.scale - output
            errors[2 * policy] = errors[2 * policy + 1] = error
        if caution:
            count = self._favour(action, caution)
        self._backpropagate(count)
        for layer in range(2):
            add_scaled(self.activity[layer], 1.0, self.units[layer])
        for layer in range(3):
            self._note_rows(layer, self.counts[layer] if layer < 2 else count)
        self.examples += 1

    @kernel
    def _favour(self, action: int, caution: float) -> int:
        """Add the errors of conservative Q-learning (Kumar et al., 2020), for a single policy.

        They raise `action` and lower the others, by a softmax of the values. Returns their number.
        """
        rows, errors, values, count = self.rows[2], self.levels[2], self.products, self.actions + 1
        project(self.units[1], self.weights, self.output_rows, values, count)
        best, total = values[1], 0.0
        for other in range(1, count):
            best = max(best, values[other])
        for other in range(1, count):
            values[other] = math.exp((values[other] - best) / _SOFTNESS)
            total += values[other]
        for other in range(1, count):
            rows[other] = self.first_output + other
            errors[other] = -caution * values[other] / total
        errors[1 + action] += errors[0] + caution
        return count

    @kernel(forceinline=True)
    def _backpropagate(self, outputs: int) -> None:
        """Set this example's column factors: each hidden layer's errors, then the top's units."""
        factors, example, weights = self.column_factors, self.examples, self.weights
        lower, upper, top = factors[0, example], factors[1, example], factors[2, example]
        for start in range(0, len(top), BLOCK):
            units = load(self.units[1], start, BLOCK)
            errors = combine(weights, self.rows[2], self.levels[2], outputs, start)
            store(top, start, units)
            store(upper, start, gated(errors, units))
            store(lower, start, zeros(BLOCK))
        upper[0] = 0  # Neither layer's bias has an error.
        rows, count, first = self.rows[1], self.counts[1] - 1, self.first_unit
        project(upper, weights, rows, self.products, count)
        for i in range(count):
            lower[uint64(rows[i] - first)] = self.products[i]

    @kernel(forceinline=True)
    def _note_rows(self, layer: int, count: int) -> None:
        rows, levels = self.rows[layer], self.levels[layer]
        factors, bit = self.row_factors[self.examples], 1 << self.examples
        for i in range(count):
            row = rows[i]
            factors[row] = levels[i]
            self.users[row] |= bit

    @kernel(forceinline=True)
    def gradient(self, row: int, start: int) -> Vector:
        """A block of one row, summed over the examples since the last `descend`."""
        columns = self.column_factors[(row >= self.first_unit) + (row >= self.first_output)]
        sums, users = zeros(BLOCK), int64(self.users[row])
        while users:
            example, users = lowest_bit(users), users & (users - 1)
            sums = sums + self.row_factors[example, row] * load(columns[example], start, BLOCK)
        return sums

    @kernel
    def descend(self, step_size: float, averaging: float) -> None:
        """One step of Adam (Kingma and Ba, 2015) on the gradients added since the last."""
        self.updates, self.examples = self.updates + 1, 0
        step = float32(step_size * math.sqrt(1 - _BETA_2 ** float(self.updates)))
        rate, width = float32(max(averaging, 1 / self.updates)), self.weights.shape[1]
        for row in range(len(self.users)):
            if self.users[row]:
                for start in range(0, width, BLOCK):
                    self._adam(row * width + start, self.gradient(row, start), step, rate)
                self.users[row] = 0

    @kernel(forceinline=True)
    def _adam(self, at: int, gradient: Vector, step: float32, rate: float32) -> None:
        """Change a block of weights, and move their average towards them at `rate`."""
        gradient = gradient + float32(_TINY)
        velocity, square = load(self.velocities, at, BLOCK), load(self.squares, at, BLOCK)
        velocity = velocity + rounded(float32(1 - _BETA_1) * (gradient - velocity))
        square = square + rounded(float32(1 - _BETA_2) * (rounded(gradient * gradient) - square))
        store(self.velocities, at, velocity)
        store(self.squares, at, square)
        change = step * velocity / (root(square) + float32(_EPSILON))
        weights, average = load(self.weights, at, BLOCK) + change, load(self.averages, at, BLOCK)
        store(self.weights, at, weights)
        store(self.averages, at, (average - rate * average) + rate * weights)

    @kernel
    def renormalise(self, shift: float, scale: float) -> None:
        """Change the outputs' units and leave their values as they are."""
        for row in range(self.first_output, len(self.weights)):
            for weights in (self.weights[row], self.averages[row]):
                add_scaled(weights, self.scale / scale - 1, weights)
                if (row - self.first_output) % (self.actions + 1) == 0:
                    weights[0] += (self.shift - shift) / scale
        self.shift, self.scale = shift, scale
