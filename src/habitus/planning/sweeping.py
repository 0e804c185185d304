"""Prioritized sweeping (Moore and Atkeson, 1993) with small backups (van Seijen, 2013)."""

import math

import numpy as np

from habitus.approximators.table import Table
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.core.snapshot import require_within
from habitus.planning.counts import EDGES_A_BACKUP, NONE, CountModel
from habitus.planning.queue import Queue

# A change below this share of a value is not worth passing on.
_TOLERANCE = 1e-4


class Sweeper(Part):
    """Keeps a table equal to its model's one-step look-ahead, most urgent states first.

    `announced` is the value of each state that its predecessors have been told. Passing on the
    difference costs one multiplication an edge, however many outcomes a predecessor has.
    """

    growing = ("announced", "barred")
    saved = ("credit", *growing)

    def __init__(self, table: Table, sweeps: int, forgetting: float) -> None:
        self.table, self.sweeps, self.credit = table, sweeps, 0
        self.model, self.queue = CountModel(table, forgetting), Queue()
        self.announced = np.full(1, table.initial)
        self.barred = np.zeros(table.cells.shape, np.bool_)

    def owns(self) -> Sections:
        return {self.model: "model", self.queue: "queue"}

    def rows_used(self, name: str) -> int:
        return self.table.rows_used("cells")

    def reserve(self, steps: int) -> None:
        states = self.rows_used("announced") + steps
        self.announced = grown(self.announced, states, self.table.initial)
        self.barred = grown(self.barred, states)
        self.queue.admit(states)

    def restored(self) -> None:
        require_within("the backups owed", -self.credit, 0, 2**31)
        self.queue.relink(self.rows_used("announced"))

    @kernel
    def allow(self, state: int, mask: Array) -> None:
        """Keep the actions that `mask` rules out from counting towards the state's value."""
        for action in range(len(mask)):
            self.barred[state, action] = not mask[action]

    @kernel
    def observe(self, state: int, action: int, reward: float, discount: float, target: int) -> None:
        rate = self.model.observe(state * self.model.actions + action, reward, discount, target)
        result, cells = reward + discount * self.announced[target], self.table.cells
        # The model is a running mean of outcomes, so its look-ahead is the same mean of results.
        change = rate * (result - cells[state, action])
        cells[state, action] = result if rate == 1 else cells[state, action] + change
        self.review(state)

    @kernel
    def sweep(self, backups: int) -> None:
        model, cells = self.model, self.table.cells
        self.credit += backups
        while self.credit > 0 and self.queue.length:
            state = self.queue.pop()
            change = self.best(state) - self.announced[state]
            self.announced[state] += change
            edge, edges = model.first_in[state], 0
            while edge != NONE:
                source, action = divmod(model.sources[edge], model.actions)
                cells[source, action] += model.weight(edge) * change
                self.review(source)
                edge, edges = model.next_in[edge], edges + 1
            self.credit -= 1 + edges // EDGES_A_BACKUP
        self.credit = min(self.credit, 0)

    @kernel
    def forget_rewards(self) -> None:
        """Start the values again. Through a loop of states, old ones would fade only by γ."""
        model = self.model
        model.forget_rewards()
        for state in range(1, self.table.features.states.count):
            self.announced[state] = 0
            for action in range(model.actions):
                self.table.cells[state, action] = model.rewards[state * model.actions + action]
            self.review(state)

    @kernel
    def best(self, state: int) -> float:
        best, values, barred = -math.inf, self.table.cells[state], self.barred[state]
        for action in range(len(values)):
            if not barred[action]:
                best = max(best, values[action])
        return best

    @kernel
    def review(self, state: int) -> None:
        best = self.best(state)
        change = abs(best - self.announced[state])
        if change > _TOLERANCE * abs(best):
            self.queue.raise_to(state, change)
