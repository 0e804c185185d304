"""A short memory of what was seen and done, which keeps a policy from going in circles."""

from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import scramble

TRAIL_SIZE = 2 * 32
"""A trail holds pairs of an observation's signature and the action taken, newest first."""


def _keys(count: int) -> Array:
    return np.random.default_rng(0).uniform(1, 2, count)


class RepetitionPenalty(Part):
    """Lowers the value of an action that the trail shows was taken in the same observation."""

    saved = ("trail", "state")
    constants: ClassVar = {"trail_size": TRAIL_SIZE, "first_signature_key": _keys(1).item()}
    episodic = ("trail", "state")

    def __init__(self, columns: Array, cost: float) -> None:
        self.columns, self.cost = columns, cost
        self.keys = _keys(len(columns))
        self.trail, self.state = np.zeros(TRAIL_SIZE), 0.0

    @kernel
    def signature(self, reading: Array) -> float:
        """A number that tells this observation from others."""
        total, columns, keys = 0.1, self.columns, self.keys
        for i in range(len(keys)):
            total += keys[i] * reading[np.uint64(columns[i])]
        return total

    @kernel
    def apply(self, q: Array, scale: float, state: float, trail: Array) -> None:
        for i in range(0, len(trail), 2):
            if trail[i] == state and 0 <= trail[i + 1] < len(q):
                q[int(trail[i + 1])] -= self.cost * scale


@kernel
def bucket(signature: float, buckets: int) -> int:
    """Where a signature belongs in a hash table."""
    word = scramble(np.float64(signature).view(np.uint64))
    return int(np.int64(word % np.uint64(buckets)))


@kernel
def extend(trail: Array, state: float, action: int) -> int:
    for i in range(len(trail) - 1, 1, -1):
        trail[i] = trail[i - 2]
    trail[0], trail[1] = state, action
    return action
