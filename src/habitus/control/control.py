"""The state machine that learns one policy from the task's reward.

Every agent has this shape: `start` and `step` learn and return the next action (`NO_ACTION`
once the episode has ended), and `act` behaves without learning.
"""

from typing import Any

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random


class Control(Part):
    """Runs any `Chooser`."""

    def __init__(self, learner: Any) -> None:
        self.learner, self.memory_size = learner, 0

    def owns(self) -> Sections:
        return {self.learner.random: "random", self.learner: "habit"}

    @kernel
    def start(self, reading: Array) -> int:
        self.learner.begin(reading, 0)
        return self.learner.choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        if terminated:
            self.learner.finish(reward)
            return NO_ACTION
        self.learner.learn(reward, self.learner.gamma, reading)
        return NO_ACTION if truncated else self.learner.choose()

    @kernel
    def probability(self) -> float:
        """With which the last action was chosen."""
        return self.learner.probability

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.learner.peek(reading, 0, deterministic, random)
