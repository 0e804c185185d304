"""The default agent's state machine: a hierarchy explores, and a flat habit learns from it."""

from typing import Any

import numpy as np

from habitus.control.chooser import NO_ACTION
from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.random import Random
from habitus.core.snapshot import require_within
from habitus.options.skills.discovery import EffectCounts
from habitus.options.skills.growing import GOING_ON, TERMINATED, TRUNCATED
from habitus.options.skills.layer import AGE, SKILL

CURIOUS, PLANNED, HABITUAL = range(3)
_LONGEST_TURN = 1000
_ENDING = 4.0  # It outweighs whatever else changed, so that finishing is a skill of its own.
_HASTE = 0.9995  # Of two turns with the same rewards, the quicker earns more.


class Arbiter(Part):
    """Decides who acts for a turn, which is an episode or 1,000 steps. Everyone learns from all.

    The hierarchy gets half the steps while it earns as much as the habit, and then only the
    `least_share`. In any turn it takes over wherever the habit knows nothing.
    """

    saved = ("mode", "age", "earned", "turns", "earnings", "owed", "revised")

    def __init__(
        self, hierarchy: Any, habit: Any, survey: EffectCounts, ended: int, least_share: float
    ) -> None:
        """`ended` is the column that shows skills an episode's end as one more kind of change."""
        self.hierarchy, self.habit, self.survey, self.ended = hierarchy, habit, survey, ended
        self.least_share, self.memory_size = least_share, hierarchy.memory_size + habit.memory_size
        self.mode, self.age, self.earned, self.owed = CURIOUS, 0, 0.0, 0.0
        self.turns, self.earnings, self.revised = np.zeros(3), np.zeros(3), False

    def restored(self) -> None:
        require_within("the mode", self.mode, 0, len(self.earnings))

    @kernel
    def start(self, reading: Array) -> int:
        reading[self.ended] = 0
        self.survey.note(reading, NO_ACTION)
        self.hierarchy.start(reading)
        self.habit.start(reading)
        self._next_turn()
        return self._choose(reading)

    @kernel
    def step(self, reading: Array, reward: float, terminated: bool, truncated: bool) -> int:
        action, reading[self.ended] = self.habit.learner.action, _ENDING * terminated
        self.survey.note(reading, action)
        self.habit.learn(reading, reward, terminated)
        if self.revised:  # The abstraction has gained a column, which no skill brought about.
            self.revised = False
            self.hierarchy.start(reading)
        else:
            ending = TERMINATED if terminated else TRUNCATED if truncated else GOING_ON
            self.hierarchy.observe(reading, action, action, reward, self.hierarchy.gamma, ending)
        if reward:
            self.earned += reward * _HASTE ** float(self.age)
        self.age += 1
        if terminated or truncated:
            return NO_ACTION
        if self.age >= _LONGEST_TURN:
            self._next_turn()
        return self._choose(reading)

    @kernel
    def probability(self) -> float:
        return self.habit.learner.probability

    @kernel
    def act(self, reading: Array, memory: Array, deterministic: bool, random: Random) -> int:
        """The habit's action, unless it does not know or the hierarchy has been doing better."""
        outdone = self.turns[PLANNED] > 0 and self.earnings[PLANNED] > self.earnings[HABITUAL]
        if self.habit.knows(reading) and (self.habit.exact or not outdone):
            memory[SKILL], memory[AGE] = NO_ACTION, 0
            return self.habit.act(reading, memory[self.hierarchy.memory_size :], random)
        reading[self.ended] = 0
        return self.hierarchy.act(reading, memory, deterministic, random)

    @kernel
    def _choose(self, reading: Array) -> int:
        if self.mode == HABITUAL and self.habit.knows(reading):
            self.hierarchy.release()
            return self.habit.choose()
        action = self.hierarchy.choose(reading, self.mode == CURIOUS)
        self.habit.learner.commit(action, self.hierarchy.skills.probability)
        return action

    @kernel
    def _next_turn(self) -> None:
        mode, earnings = self.mode, self.earnings
        if self.age:
            self.turns[mode] += 1
            # A short average follows early learning. Later, a long one keeps luck from deciding.
            turns = max(self.turns[mode], 1)
            earnings[mode] += (self.earned - earnings[mode]) / min(turns, 10 + turns / 10, 200)
        ahead = earnings[HABITUAL] > max(earnings[CURIOUS], earnings[PLANNED])
        share = self.least_share if ahead or not self.least_share else 0.5
        self.owed += self.age * (share - (mode != HABITUAL))
        self.age, self.earned = 0, 0.0
        self.mode = HABITUAL if self.owed <= 0 else self.habit.learner.random.below(2)
