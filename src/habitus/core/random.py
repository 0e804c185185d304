"""Random numbers whose whole state is one saved word."""

from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Part

_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scramble(word: np.uint64) -> np.uint64:
    """SplitMix64's one-to-one mixing function (Steele, Lea and Flood, 2014)."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


class Random(Part):
    """A SplitMix64 generator. One seed gives an unrelated sequence for each `stream`."""

    saved: ClassVar = {"": "state"}
    constants: ClassVar = {"generator": "SplitMix64"}

    def __init__(self, seed: int, stream: int = 0) -> None:
        self.state = np.zeros(1, np.uint64)
        self.seed(seed, stream)

    def seed(self, seed: int, stream: int = 0) -> None:
        self.state[:] = np.random.SeedSequence([seed, stream]).generate_state(1, np.uint64)

    @kernel
    def uniform(self) -> float:
        """A number in [0, 1)."""
        self.state[0] += _GOLDEN_STEP
        return float(np.int64(scramble(self.state[0]) >> np.uint64(11))) * 2.0**-53

    @kernel
    def below(self, count: int) -> int:
        """One of 0 to `count` − 1."""
        return int(self.uniform() * count)
