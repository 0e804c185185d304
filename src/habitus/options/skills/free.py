"""The skill that never commits: it tries what has not been tried, which turns up new behaviours."""

from typing import ClassVar

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import normalise, sample
from habitus.control.repetition import RepetitionPenalty, bucket
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.core.snapshot import require_within

_TRIED, _IDLE = 1, 2
_ENTRIES = 2**18


class FreeSkill(Part):
    """A `FreeLevel` that prefers an action that is new, and shuns one that changed nothing.

    Its hashed memory has a fixed size. Where observations never repeat, it acts at random.
    """

    saved = ("results", "state", "prospect")
    constants: ClassVar = {"free_skill_buckets": _ENTRIES}
    episodic = ("state",)

    def __init__(self, penalty: RepetitionPenalty, mask: Array, random: Random) -> None:
        self.penalty, self.mask, self.random = penalty, mask, random
        self.results, self.state = np.zeros(_ENTRIES, np.uint8), 0.0
        self.weights = np.array([1.0, 0.1, 0.005])  # Of an action that is untried, tried or idle.
        self.advice, self.stuck = np.zeros(len(mask)), False
        self.prospects, self.way_back = np.ones(len(mask)), NO_ACTION
        self.prospect = 0.1

    def restored(self) -> None:
        require_within("an action's result", self.results, 0, len(self.weights))

    @kernel
    def start(self, reading: Array) -> None:
        self.state, self.stuck = self.penalty.signature(reading), False

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        self.advise(reading, curious)
        return sample(self.advice, self.random)

    @kernel
    def advise(self, reading: Array, curious: bool) -> None:
        self._weigh(self.state)

    @kernel
    def forget_rewards(self) -> None:
        pass

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        state = self.penalty.signature(reading)
        self.stuck = state == self.state
        self.results[_entry(self.state, done)] = _IDLE if self.stuck else _TRIED
        self.state = state

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        self._weigh(self.penalty.signature(reading))
        return sample(self.advice, random)

    @kernel
    def _weigh(self, state: float) -> None:
        policy = self.advice
        for action in range(len(policy)):
            policy[action] = self.mask[action] * self.weights[self.results[_entry(state, action)]]
        normalise(policy)


@kernel
def _entry(state: float, action: int) -> int:
    return (bucket(state, _ENTRIES) + action) % _ENTRIES
