"""Prioritized sweeping (Moore and Atkeson, 1993) with small backups (van Seijen, 2013)."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.learning.model import NONE, Model
from habitus.learning.queue import Queue
from habitus.learning.table import Table

# A change below this share of a value is not worth passing on.
_TOLERANCE = 1e-4


class Sweeper(Part):
    """Keeps a table equal to its model's one-step look-ahead, most urgent states first.

    `announced` is the value of each state that its predecessors have been told. Passing on the
    difference costs one multiplication an edge, however many outcomes a predecessor has.
    """

    saved = growing = ("announced", "barred")

    def __init__(self, table: Table, sweeps: int, forgetting: float) -> None:
        self.table, self.sweeps = table, sweeps
        self.model, self.queue = Model(table, forgetting), Queue()
        self.announced = np.full(1, table.initial)
        self.barred = np.zeros(table.cells.shape, np.bool_)

    def rows_used(self, name: str) -> int:
        return self.table.rows_used("cells")

    def reserve(self, steps: int) -> None:
        states = self.rows_used("announced") + steps
        self.announced = grown(self.announced, states, self.table.initial)
        self.barred = grown(self.barred, states)
        self.queue.admit(states)

    def restored(self) -> None:
        self.queue.relink(self.rows_used("announced"))

    @kernel
    def allow(self, state: int, mask: Array) -> None:
        """Keep the actions that `mask` rules out from counting towards the state's value."""
        for action in range(len(mask)):
            self.barred[state, action] = not mask[action]

    @kernel
    def observe(self, state: int, action: int, reward: float, discount: float, target: int) -> None:
        pair = state * self.model.actions + action
        self.model.observe(pair, reward, discount, target)
        self.set_reward(state, action, self.model.rewards[pair])

    @kernel
    def set_reward(self, state: int, action: int, reward: float) -> None:
        """Change the model's reward, and bring the pair's value up to date with the model."""
        model = self.model
        pair = state * model.actions + action
        model.rewards[pair] = reward
        value, edge = model.rewards[pair], model.first_out[pair]
        while edge != NONE:
            value += model.weights[edge] * self.announced[model.targets[edge]]
            edge = model.next_out[edge]
        self.table.cells[state, action] = value
        self._review(state)

    @kernel
    def sweep(self) -> None:
        model, cells = self.model, self.table.cells
        for _ in range(self.sweeps):
            if not self.queue.length:
                return
            state = self.queue.pop()
            change = self.best(state) - self.announced[state]
            self.announced[state] += change
            edge = model.first_in[state]
            while edge != NONE:
                source, action = divmod(model.sources[edge], model.actions)
                cells[source, action] += model.weights[edge] * change
                self._review(source)
                edge = model.next_in[edge]

    @kernel
    def best(self, state: int) -> float:
        best, values, barred = -math.inf, self.table.cells[state], self.barred[state]
        for action in range(len(values)):
            if not barred[action]:
                best = max(best, values[action])
        return best

    @kernel
    def _review(self, state: int) -> None:
        best = self.best(state)
        change = abs(best - self.announced[state])
        if change > _TOLERANCE * abs(best):
            self.queue.raise_to(state, change)
