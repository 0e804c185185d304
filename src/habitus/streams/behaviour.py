"""What the log's own policy does: how likely each action is, and where it has been tried."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within
from habitus.streams.regression import add_to, dot

LARGEST_RATIO = 50.0
_STEP_SIZE = 0.3


class Behaviour(Part):
    """One logistic regression an action, on the signals and on whether it was already running.

    `action` is the one taken after the latest reading (−1 for any other), and `probability` is
    the chance that it had (0 if not given).
    """

    saved = ("weights", "habits", "squares", "visits", "action", "previous", "probability")

    def __init__(self, actions: int, features: int, tiles: int) -> None:
        self.weights, self.habits = np.zeros((actions, features)), np.zeros((actions, 2))
        self.squares, self.visits = np.ones(actions), np.zeros((actions, tiles))
        self.action, self.previous, self.probability = -1, -1, 0.0

    def restored(self) -> None:
        require_within("the last action", self.action, -1, len(self.weights))

    @kernel
    def weigh(self, x: Array, tiles: Array) -> float:
        """Learn that `action` followed these features. Return its importance ratio."""
        estimate = 1.0
        for action in range(len(self.weights)):
            habit, weights = int(action == self.previous), self.weights[action]
            score = dot(weights, x) + self.habits[action, habit]
            chance = 1 / (1 + math.exp(-min(max(score, -30.0), 30.0)))
            error = (action == self.action) - chance
            self.squares[action] += error * error
            step = _STEP_SIZE * error / math.sqrt(self.squares[action])
            add_to(weights, step / math.sqrt(len(x)), x)
            self.habits[action, habit] += 3 * step
            if action == self.action:
                estimate = chance
                for tile in tiles:
                    self.visits[action, tile] += 1
        self.previous = self.action
        return min(1 / (self.probability or estimate), LARGEST_RATIO)

    @kernel
    def experience(self, tiles: Array, out: Array) -> None:
        """How often each action was taken on these tiles: a harmonic mean, so rare ones count."""
        for action in range(len(out)):
            rarity = 0.0
            for tile in tiles:
                rarity += 1 / (1 + self.visits[action, tile])
            out[action] = len(tiles) / rarity - 1
