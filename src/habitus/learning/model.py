"""A learned table of what follows each state and action."""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part, grown
from habitus.core.snapshot import require_within
from habitus.learning.table import Table

NONE = -1


class Model(Part):
    """Mean rewards, and an edge for each (state, action) → next state that was seen.

    An edge's weight is its probability times its discount, so endings need no edge and skills
    of any length fit. Linked lists give the edges out of a pair and into a state.
    """

    saved = ("edges", "visits", "rewards", "sources", "targets", "weights")
    growing = saved[1:]

    def __init__(self, table: Table, forgetting: float) -> None:
        self.table, self.forgetting = table, forgetting
        self.actions, self.edges = table.cells.shape[1], 0
        self.visits = np.zeros(self.actions, np.float32)
        self.rewards = np.zeros(self.actions)
        self.sources, self.targets = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.weights = np.zeros(0)
        self.first_out, self.next_out, self.first_in, self.next_in = (
            np.zeros(0, np.int32) for _ in range(4)
        )

    def rows_used(self, name: str) -> int:
        pairs = self.table.rows_used("cells") * self.actions
        return pairs if name in ("visits", "rewards") else self.edges

    def reserve(self, steps: int) -> None:
        states = self.table.rows_used("cells") + steps
        for name in ("sources", "targets", "weights", "next_out", "next_in"):
            setattr(self, name, grown(getattr(self, name), self.edges + steps))
        self.visits = grown(self.visits, states * self.actions)
        self.rewards = grown(self.rewards, states * self.actions)
        self.first_out = grown(self.first_out, states * self.actions, NONE)
        self.first_in = grown(self.first_in, states, NONE)

    def restored(self) -> None:
        require_within("the model's sources", self.sources, 0, self.rows_used("visits"))
        require_within("the model's targets", self.targets, 0, self.table.rows_used("cells"))
        require_within("the model's weights", self.weights, 0, 2)
        self.reserve(0)
        self._link(0)

    @kernel
    def observe(self, pair: int, reward: float, discount: float, target: int) -> None:
        """Average in one outcome of `pair`, which is state × actions + action."""
        self.visits[pair] += 1
        rate = max(1 / self.visits[pair], self.forgetting)
        self.rewards[pair] += rate * (reward - self.rewards[pair])
        edge, is_new = self.first_out[pair], discount > 0
        while edge != NONE:
            happened = self.targets[edge] == target
            self.weights[edge] += rate * (discount * happened - self.weights[edge])
            is_new &= not happened
            edge = self.next_out[edge]
        if is_new:
            edge = self.edges
            self.sources[edge], self.targets[edge] = pair, target
            self.weights[edge] = rate * discount
            self.edges += 1
            self._link(edge)

    @kernel
    def _link(self, first: int) -> None:
        for edge in range(first, self.edges):
            pair, target = self.sources[edge], self.targets[edge]
            self.next_out[edge], self.first_out[pair] = self.first_out[pair], edge
            self.next_in[edge], self.first_in[target] = self.first_in[target], edge
