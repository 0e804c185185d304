"""What the agent's step asks of its flat policy."""

from typing import Protocol

from habitus.core.part import Array
from habitus.core.random import Random


class Habit(Protocol):
    """It learns off-policy from every step, whoever chose it. All methods are kernels."""

    memory_size: int
    exact: bool
    """Whether, wherever it `knows`, it is as good as anything that the agent has done."""

    def start(self, reading: Array, /) -> object:
        """Begin an episode."""

    def learn(self, reading: Array, reward: float, terminated: bool) -> bool:
        """Learn from a real step. Returns whether a reward that it relied on has vanished."""

    def plan(self, reward: float, terminated: bool, truncated: bool, /) -> object:
        """Spend one step's budget of backups, once options and models have seen the step."""

    def trust(self, outdone: bool, /) -> object:
        """Hear whether the plan over options has lately earned more."""

    def think(self, look_aheads: int) -> None:
        """Plan beyond the budget."""

    def follow(self, advice: Array, for_reward: bool) -> None:
        """Take up a plan's probabilities for the actions of the present state."""

    def choose(self) -> int:
        """Draw an action in the present state, and commit to it."""

    def commit(self, action: int, probability: float, least: Array) -> None:
        """Note an action that something else chose. `least` bounds every action's probability."""

    def probability(self) -> float:
        """Of the action last committed to."""

    def value(self) -> float:
        """Of the present state."""

    def knows(self, reading: Array) -> bool:
        """Whether reward has told it anything about this state."""

    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        """Behave without learning."""
