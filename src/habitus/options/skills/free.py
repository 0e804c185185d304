"""The skill that never commits: it tries what has not been tried, which turns up new behaviours."""

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.control.exploration import sample
from habitus.control.repetition import RepetitionPenalty, bucket
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.core.snapshot import require_within

_TRIED, _IDLE = 1, 2
_ENTRIES = 2**18


class FreeSkill(Part):
    """Prefers an action that is new for what the skills see, and shuns one that changed nothing.

    Its hashed memory has a fixed size. Where observations never repeat, it acts at random.
    """

    saved = ("results", "state", "hope")

    def __init__(self, boredom: RepetitionPenalty, mask: Array, random: Random) -> None:
        self.boredom, self.mask, self.random = boredom, mask, random
        self.results, self.state = np.zeros(_ENTRIES, np.uint8), 0.0
        self.appeal = np.array([1.0, 0.1, 0.005])  # Of an action that is untried, tried or idle.
        self.policy, self.probability = np.zeros(len(mask)), 1.0
        self.prospects, self.way_back = np.ones(len(mask)), NO_ACTION
        self.hope = 0.1

    def restored(self) -> None:
        require_within("an action's result", self.results, 0, len(self.appeal))

    @kernel
    def start(self, reading: Array) -> None:
        self.state = self.boredom.signature(reading)

    @kernel
    def choose(self, reading: Array, curious: bool) -> int:
        action = self._draw(self.state, self.random)
        self.probability = self.policy[action]
        return action

    @kernel
    def observe(
        self, reading: Array, done: int, tried: int, reward: float, discount: float, ending: int
    ) -> None:
        state = self.boredom.signature(reading)
        self.results[_entry(self.state, done)] = _IDLE if state == self.state else _TRIED
        self.state = state

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        return self._draw(self.boredom.signature(reading), random)

    @kernel
    def _draw(self, state: float, random: Random) -> int:
        policy, total = self.policy, 0.0
        for action in range(len(policy)):
            policy[action] = self.mask[action] * self.appeal[self.results[_entry(state, action)]]
            total += policy[action]
        for action in range(len(policy)):
            policy[action] /= total
        return sample(policy, random)


@kernel
def _entry(state: float, action: int) -> int:
    return (bucket(state, _ENTRIES) + action) % _ENTRIES
