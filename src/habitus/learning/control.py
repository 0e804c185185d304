"""State machines that learn one policy from the task's reward.

Every agent has this shape: `start` and `step` learn and return the next action (−1 once the
episode has ended), and `act` behaves without learning.
"""

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.learning.learner import Learner
from habitus.learning.sweeping import Sweeper


class Control(Part):
    """Learns from each step once."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.memory_size = learner, 0

    @kernel
    def start(self, reading: Array) -> int:
        self.learner.begin(reading, 0)
        return self.learner.choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        if terminated:
            self.learner.finish(reward)
            return -1
        self.learner.learn(reward, self.learner.gamma, reading)
        return -1 if truncated else self.learner.choose()

    @kernel
    def probability(self) -> float:
        """With which the last action was chosen."""
        return self.learner.probability

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self.learner.peek(reading, 0, deterministic, random)


class SweepingControl(Control):
    """Learns a model from each step, and its table from the model."""

    def __init__(self, learner: Learner, sweeps: int, forgetting: float) -> None:
        super().__init__(learner)
        self.sweeper = Sweeper(learner.values, sweeps, forgetting)

    @kernel
    def start(self, reading: Array) -> int:
        self._enter(reading)
        return self._choose()

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        learner = self.learner
        state, action = learner.values.features.rows[learner.slot], learner.taken[learner.slot]
        target, discount = (state, 0.0) if terminated else (self._enter(reading), learner.gamma)
        self.sweeper.observe(state, action, reward * learner.reward_scale, discount, target)
        self.sweeper.sweep()
        return -1 if terminated or truncated else self._choose()

    @kernel
    def _enter(self, reading: Array) -> int:
        features, slot = self.learner.values.features, self.learner.slot
        features.encode(reading, slot, True)
        self.sweeper.allow(features.rows[slot], self.learner.mask)
        return features.rows[slot]

    @kernel
    def _choose(self) -> int:
        self.learner.evaluate(self.learner.slot, 0)
        return self.learner.choose()
