"""What a growing layer asks of the level above it and of its free skill. Methods are kernels."""

from typing import Protocol

from habitus.core.part import Array
from habitus.core.random import Random

GOING_ON, TRUNCATED, TERMINATED = range(3)


class Level(Protocol):
    """A layer, the planner on top or a free skill. Its actions are the options of the layer below.

    That layer writes `prospects`, its options' chances of success, and the `way_back` that would
    undo its last behaviour.
    """

    mask: Array
    prospects: Array
    way_back: int
    advice: Array
    """A weight for each action, from the last `choose` or `advise`."""

    def start(self, reading: Array) -> None: ...

    def choose(self, reading: Array, curious: bool) -> int:
        """Decide on an action, and keep to an option until it ends."""

    def advise(self, reading: Array, curious: bool) -> None:
        """Weigh the actions, and decide nothing."""

    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        """`done` and `tried` differ if a skill did another's behaviour. Either may be none."""

    def forget_rewards(self) -> None: ...

    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int: ...


class UpperLevel(Level, Protocol):
    gamma: float
    memory_size: int
    for_reward: bool
    """Whether its last choice was for the task's reward, and not for novelty."""

    def release(self) -> None:
        """Something else acts now, so no option is to be judged by what follows."""


class FreeLevel(Level, Protocol):
    prospect: float
    """How much the level above should expect of trying it."""
    stuck: bool
    """Whether the last action changed nothing."""
