"""Exact answers for a finite task, by linear algebra: what the learned quantities should reach."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from habitus.core.part import Array
from habitus.options.option import START, STOP


@dataclass(frozen=True, eq=False)
class FiniteTask:
    moves: Array
    """P(s′ | s, a), indexed by s, a and s′."""
    rewards: Array
    """The mean reward for s and a."""
    terminal: Array
    gamma: float

    def action_values(self, values: Array) -> Array:
        q = self.rewards + self.gamma * self.moves @ np.where(self.terminal, 0, values)
        return q * ~self.terminal[:, None]

    def policy_values(self, policy: Array) -> Array:
        """V^π, for a policy with a line of probabilities a state."""
        going_on = policy * ~self.terminal[:, None]
        step = self.gamma * np.einsum("sa,sat->st", going_on, self.moves)
        return np.linalg.solve(np.eye(len(step)) - step, (going_on * self.rewards).sum(axis=1))

    @cached_property
    def optimal_values(self) -> Array:
        values = np.zeros(len(self.terminal))
        while not np.allclose(values, values := self.action_values(values).max(1), 1e-12, 1e-14):
            pass
        return values

    def share_of_optimal(self, actions: Array) -> float:
        """The mean over states of V^π ÷ V*, for the policy that takes `actions`."""
        values = self.policy_values(np.eye(self.rewards.shape[1])[actions])
        return float(np.mean(values[~self.terminal] / self.optimal_values[~self.terminal]))

    def model_of(self, answers: Array) -> "ExactModel":
        """The model of the option that gives `answers`, a line a state."""
        policy = answers[:, :STOP] * ~self.terminal[:, None]
        stop = np.where(self.terminal, 1, answers[:, STOP])
        step = self.gamma * np.einsum("sa,sat->st", policy, self.moves)
        occupancy = np.linalg.inv(np.eye(len(stop)) - step * (1 - stop))
        return ExactModel(
            occupancy @ (policy * self.rewards).sum(1),
            occupancy @ (step * stop * ~self.terminal),
            (answers[:, START] != 0) & ~self.terminal,
        )


class ExactModel(NamedTuple):
    rewards: Array
    outcomes: Array
    """The discounted chance of ending in each state that is not terminal."""
    available: Array

    def look_ahead(self, values: Array) -> Array:
        """The option's value in each state, and −∞ where it cannot start."""
        return np.where(self.available, self.rewards + self.outcomes @ values, -np.inf)
