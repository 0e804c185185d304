"""What every learner of action values shares: reading them, and choosing by them."""

import math

import numpy as np

from habitus.approximators.approximator import Approximator
from habitus.control.exploration import Explorer, greedy, sample
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random

NO_ACTION = -1


class Chooser(Part):
    """What every `Learner` is built on. The last slot of `values` is kept for `peek`."""

    def __init__(
        self, values: Approximator, mask: Array, explorer: Explorer, random: Random
    ) -> None:
        self.values, self.mask, self.explorer, self.random = values, mask, explorer, random
        self.q, self.spare = np.zeros(len(mask)), values.features.slots - 1
        self.action, self.probability = NO_ACTION, 1.0

    @kernel
    def draw(self) -> int:
        """Choose by `q` as it stands."""
        self.explorer.weigh(self.q)
        return self.draw_from(self.explorer.policy)

    @kernel
    def draw_from(self, policy: Array) -> int:
        action = sample(policy, self.random)
        self.commit(action, policy[action])
        return action

    @kernel
    def commit(self, action: int, probability: float) -> None:
        """Note the action taken in the present state, whoever chose it."""
        self.action, self.probability = action, probability

    @kernel
    def peek(self, reading: Array, policy: int, deterministic: bool, random: Random) -> int:
        """What `policy` would do, without learning or disturbing an episode in progress."""
        self.values.features.encode(reading, self.spare, False)
        self.evaluate(self.spare, policy)
        return greedy(self.q) if deterministic else self.explorer.choose(self.q, random)

    @kernel
    def evaluate(self, slot: int, policy: int) -> None:
        q = self.q
        self.values.read(slot, policy * len(q), q)
        for action in range(len(q)):
            if not self.mask[action]:
                q[action] = -math.inf
