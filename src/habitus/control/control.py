"""The smallest `Machine`: it learns one policy from the task's reward."""

from typing import Protocol

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random


class Learner(Protocol):
    """After `begin`, `choose` and `learn` take turns until `finish`. All methods are kernels."""

    gamma: float
    probability: float
    random: Random

    def begin(self, reading: Array, policy: int) -> None: ...
    def choose(self) -> int: ...
    def learn(self, reward: float, discount: float, reading: Array) -> None: ...
    def finish(self, reward: float) -> None: ...
    def peek(self, reading: Array, policy: int, deterministic: bool, random: Random) -> int: ...


class Control(Part):
    def __init__(self, learner: Learner) -> None:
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
        return self.learner.probability

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.learner.peek(reading, 0, deterministic, random)
