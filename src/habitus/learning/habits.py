"""Habits: flat policies that learn off-policy from every step, whoever chose it.

Both have the kernels `start`, `learn`, `choose`, `knows` and `act`, and a `learner`.
"""

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.learning.exploration import greedy, sample
from habitus.learning.planner import Planner
from habitus.learning.replay import Replay

_RECENT, _STAMPS = 32, 65_521


class TableHabit(Part):
    """Plans on a model of the steps seen. It tries each action of a known state once."""

    def __init__(self, learner: Planner) -> None:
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


class NetworkHabit(Part):
    """Learns by replay, with two defences against going in circles.

    *Curiosity* pays a little for each observation that is new in the episode. *Boredom* lowers
    the value of an action that was just taken in the very same observation, by a bounded amount.
    """

    saved = ("recent", "stamps", "episode", "since", "quickest", "prize")

    def __init__(
        self, learner: Replay, curiosity: float, boredom: float, adapt_gamma: bool
    ) -> None:
        self.learner, self.memory_size, self.exact = learner, 2 * _RECENT, False
        self.curiosity, self.boredom, self.adapt_gamma = curiosity, boredom, adapt_gamma
        self.recent, self.stamps = np.zeros(self.memory_size), np.zeros(_STAMPS, np.int32)
        self.episode, self.since, self.quickest, self.prize = 0, 0, 2**31, 0.0
        learner.informed = curiosity > 0

    @kernel
    def start(self, reading: Array) -> None:
        self.episode, self.since = (self.episode + 1) % 2**31, 0
        self.recent[:] = 0
        self.learner.begin(reading, 0)

    @kernel
    def learn(self, reading: Array, reward: float, terminated: bool) -> None:
        learner, last, notes = self.learner, self.learner.slot, self.learner.notes[0]
        if terminated:
            learner.finish(reward)
        else:
            learner.learn(reward, 1.0, reading)
        self.since += 1
        if learner.notes[0] > notes:
            self._take_measure(reward)
        if self.curiosity and not terminated:
            stamp = int(learner.values.features.signature(learner.slot) * 1e6) % _STAMPS
            learner.bonuses[last], self.stamps[stamp] = (
                self.stamps[stamp] != self.episode,
                self.episode,
            )
            learner.bonus_weight = (
                self.curiosity * (self.prize if self.prize else 1.0) * learner.fade()
            )

    @kernel
    def _take_measure(self, reward: float) -> None:
        """Follow the task's scale: how large its rewards are, and how far apart at best."""
        self.prize, self.quickest = max(self.prize, abs(reward)), min(self.quickest, self.since)
        self.since = 0
        # Far-sighted values differ too little between actions to learn from a few successes.
        if self.adapt_gamma and self.learner.notes[0] > 100:
            self.learner.gamma = 1 - 1 / max(self.quickest / 2, 10)

    @kernel
    def choose(self) -> int:
        self.learner.look()
        state = self._tire(self.learner.slot, self.recent)
        return self._note(state, self.learner.choose(), self.recent)

    @kernel
    def knows(self, reading: Array) -> bool:
        return self.learner.informed

    @kernel
    def act(self, reading: Array, memory: Array, random: Random) -> int:
        self.learner.peek(reading, 0, True, random)
        state = self._tire(len(self.learner.taken), memory)
        return self._note(state, greedy(self.learner.q), memory)

    @kernel
    def _tire(self, slot: int, recent: Array) -> float:
        """`recent` holds pairs of an observation's signature and the action taken, newest first."""
        q, values = self.learner.q, self.learner.values
        state = values.features.signature(slot)
        for i in range(0, len(recent), 2):
            if recent[i] == state and 0 <= recent[i + 1] < len(q):
                q[int(recent[i + 1])] -= self.boredom * values.scale
        return state

    @kernel
    def _note(self, state: float, action: int, recent: Array) -> int:
        for i in range(len(recent) - 1, 1, -1):
            recent[i] = recent[i - 2]
        recent[0], recent[1] = state, action
        return action
