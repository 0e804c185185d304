"""A learned table of what follows each state and action."""

from typing import Protocol

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, grown
from habitus.core.snapshot import require_within

NONE = -1
EDGES_A_BACKUP = 64
"""A planner counts this many edges as one more backup, so a crowded state cannot slow each step."""

_FADED = 1e-200
_BY_PAIR = {"visits": 0, "rewards": 0, "scales": 1, "streaks": 0, "first_out": NONE}
_CERTAIN = 20  # A reward that has come this often, and never failed, is taken to be certain.
_FAILURES = 4  # Then chance alone raises an alarm for at most one pair in 5,000.


class Tabular(Protocol):
    """Anything with a row for each state seen, and a column for each action."""

    cells: Array

    def rows_used(self, name: str) -> int: ...


class CountModel(Part):
    """Mean rewards, and an edge for each (state, action) → next state that was seen.

    An edge's weight is its probability times its discount, so endings need no edge and skills
    of any length fit. Linked lists give the edges out of a pair and into a state. A weight is kept
    as the edge's share times its pair's scale, so one multiplication fades all of a pair's edges.
    """

    saved = ("edges", "visits", "rewards", "scales", "streaks", "sources", "targets", "shares")
    growing = saved[1:]

    def __init__(self, table: Tabular, forgetting: float) -> None:
        self.table, self.forgetting = table, forgetting
        self.actions, self.edges = table.cells.shape[1], 0
        self.visits = np.zeros(self.actions, np.float32)
        self.rewards, self.scales = np.zeros(self.actions), np.ones(self.actions)
        self.sources, self.targets = np.zeros(0, np.int32), np.zeros(0, np.int32)
        self.shares, self.streaks = np.zeros(0), np.zeros(self.actions, np.int8)
        self.first_out, self.next_out, self.first_in, self.next_in = (
            np.zeros(0, np.int32) for _ in range(4)
        )

    def rows_used(self, name: str) -> int:
        pairs = self.table.rows_used("cells") * self.actions
        return pairs if name in _BY_PAIR else self.edges

    def reserve(self, steps: int) -> None:
        states = self.table.rows_used("cells") + steps
        for name in ("sources", "targets", "shares", "next_out", "next_in"):
            setattr(self, name, grown(getattr(self, name), self.edges + steps))
        for name, fill in _BY_PAIR.items():
            setattr(self, name, grown(getattr(self, name), states * self.actions, fill))
        self.first_in = grown(self.first_in, states, NONE)

    def restored(self) -> None:
        require_within("the model's sources", self.sources, 0, self.rows_used("visits"))
        require_within("the model's targets", self.targets, 0, self.table.rows_used("cells"))
        require_within("the model's counts", self.visits, 0, np.inf)
        require_within("the model's scales", self.scales, _FADED, 2)
        require_within("the model's weights", self.shares * self.scales[self.sources], 0, 2)
        self.reserve(0)
        self._link(0)

    @kernel
    def weight(self, edge: int) -> float:
        return self.shares[edge] * self.scales[self.sources[edge]]

    @kernel
    def observe(self, pair: int, reward: float, discount: float, target: int) -> float:
        """Average in one outcome of `pair` (state × actions + action), at the rate returned."""
        self.visits[pair] += 1
        rate = max(1 / self.visits[pair], self.forgetting)
        self.rewards[pair] += rate * (reward - self.rewards[pair])
        self.scales[pair] *= 1 - rate
        if self.scales[pair] < _FADED:
            edge = self.first_out[pair]
            while edge != NONE:
                self.shares[edge], edge = self.weight(edge), self.next_out[edge]
            self.scales[pair] = 1
        if discount > 0:
            self.shares[self._edge(pair, target)] += rate * discount / self.scales[pair]
        return rate

    @kernel
    def vanishes(self, pair: int, reward: float) -> bool:
        """Before `observe`: whether a certain, positive reward has now failed too often for luck.

        A streak counts up while every reward is the same, and then down while none comes.
        """
        mean, streak = self.rewards[pair], self.streaks[pair]
        if reward <= 0 < mean and not 0 <= streak < _CERTAIN:
            self.streaks[pair] = min(streak, 0) - 1
        else:
            self.streaks[pair] = min(max(streak, 0) + 1, _CERTAIN) if reward == mean else 0
        return self.streaks[pair] <= -_FAILURES

    @kernel
    def forget_rewards(self) -> None:
        """Count every pair that paid as untried, and keep what is known of the others."""
        for pair in range(len(self.rewards)):
            if self.rewards[pair] > 0:
                self.rewards[pair], self.visits[pair], self.streaks[pair] = 0, 0, 0

    @kernel
    def _edge(self, pair: int, target: int) -> int:
        """Find or add it. It would be on both lists, so the shorter one ends the search."""
        leaving, entering = self.first_out[pair], self.first_in[target]
        while leaving != NONE and entering != NONE:
            if self.targets[leaving] == target:
                return leaving
            if self.sources[entering] == pair:
                return entering
            leaving, entering = self.next_out[leaving], self.next_in[entering]
        edge = self.edges
        self.sources[edge], self.targets[edge], self.shares[edge] = pair, target, 0
        self.edges += 1
        self._link(edge)
        return edge

    @kernel
    def _link(self, first: int) -> None:
        for edge in range(first, self.edges):
            pair, target = self.sources[edge], self.targets[edge]
            self.next_out[edge], self.first_out[pair] = self.first_out[pair], edge
            self.next_in[edge], self.first_in[target] = self.first_in[target], edge
