"""A habit that is a table."""

import numpy as np

from habitus.control.exploration import sample
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.planning.learner import SweepingLearner


class TableHabit(Part):
    """Plans on a model of the steps seen. It tries each action of a known state once."""

    def __init__(self, learner: SweepingLearner) -> None:
        self.learner, self.memory_size, self.exact = learner, 0, True
        self.untried = np.zeros(len(learner.mask))

    @kernel
    def start(self, reading: Array) -> None:
        self.learner.begin(reading, 0)

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool) -> None:
        if terminated:
            self.learner.finish(reward)
        else:
            self.learner.learn(reward, self.learner.gamma, reading)

    @kernel
    def choose(self) -> int:
        learner, untried, count = self.learner, self.untried, 0.0
        visits = learner.sweeper.model.visits[learner.state() * len(untried) :]
        for action in range(len(untried)):
            untried[action] = learner.mask[action] and not visits[action]
            count += untried[action]
        if not count:
            return learner.choose()
        for action in range(len(untried)):
            untried[action] /= count
        learner.commit(sample(untried, learner.random), 1 / count)
        return learner.action

    @kernel
    def knows(self, reading: Array) -> bool:
        return self.learner.knows(reading)

    @kernel
    def act(self, reading: Array, memory: Array, random: Random) -> int:
        return self.learner.peek(reading, 0, True, random)
