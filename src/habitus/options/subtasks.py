"""Options that learn their own policies, all at once, by Q-learning from whatever happens."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from habitus.approximators.sparse_linear import SparseLinear
from habitus.control.rules import LARGEST_VALUE
from habitus.core.errors import DivergenceError
from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections
from habitus.core.random import Random
from habitus.features.aggregation import Outcomes
from habitus.features.basis import Basis, squared_length
from habitus.options.choices import Choices
from habitus.options.settings import SubtaskSettings

UNCHOSEN = -1


class Goal(NamedTuple):
    """Reached when `columns` have `values`. With no columns, the agent picks a landmark."""

    option: int
    columns: Array
    values: Array
    bonus: float | None
    """`None` for a subgoal, which ignores the task's reward."""


class Experience(Protocol):
    """The latest transition, from the features `x_last` by `action` to `x`."""

    basis: Basis
    x: Array
    x_last: Array
    action: int
    allowed: Array


class Critic(Protocol):
    def value(self) -> float:
        """A kernel that gives the task's value of the present state."""


class Subtasks(Part):
    """Q(s, a) → c + max(z(s′), γ max Q(s′, ·)), and the option stops where z is the larger.

    For a subgoal c = 0, and z is 1 at the goal and 0 elsewhere. For a reward-respecting subtask c
    is the reward, and z is the bonus at the goal and V(s′) elsewhere.
    """

    saved = ("landmarks", "discovered")

    def __init__(
        self,
        goals: Sequence[Goal],
        state: Experience,
        outcomes: Outcomes,
        critic: Critic,
        gamma: float,
        settings: SubtaskSettings,
        random: Random,
    ) -> None:
        self.state, self.outcomes, self.critic = state, outcomes, critic
        self.random, self.actions = random, len(state.allowed)
        self.numbers = np.array([goal.option for goal in goals], np.int64)
        self.q = SparseLinear(state.basis, len(goals) * self.actions)
        self.step_size = settings.step_size
        self.respects = np.array([goal.bonus is not None for goal in goals], np.bool_)
        self.bonuses = np.array([1.0 if g.bonus is None else g.bonus for g in goals], float)
        self.gammas = np.where(self.respects, gamma, settings.gamma)
        self.columns = np.array([column for g in goals for column in g.columns], np.int64)
        self.wanted = np.array([value for g in goals for value in g.values], float)
        self.bounds = np.cumsum([0, *(len(goal.columns) for goal in goals)])
        self.any_respects = bool(self.respects.any())
        self.landmark_tasks = np.flatnonzero(np.diff(self.bounds) == 0)
        self.landmarks, self.discovered = np.full(len(goals), UNCHOSEN), 0
        self.arrival, self.final = np.zeros((2, len(goals)))

    def owns(self) -> Sections:
        return {self.q: "values", self.random: "random"}

    def restored(self) -> None:
        self.discovered = max(self.discovered, 0)

    @kernel
    def _sample_landmark(self, outcome: int) -> None:
        """Keep the landmarks a uniform sample of the outcomes seen (Vitter, 1985)."""
        if outcome <= self.discovered:
            return
        count, self.discovered = len(self.landmark_tasks), self.discovered + 1
        place = self.discovered - 1 if self.discovered <= count else self.random.below(outcome)
        if place < count:
            task = self.landmark_tasks[place]
            self.landmarks[task] = outcome
            self.q.cells[:, task * self.actions : (task + 1) * self.actions] = 0

    @kernel
    def describe(self, reading: Array, starting: bool, choices: Choices) -> None:
        """Say what each option would do in the present state, and note its value."""
        x, allowed = self.state.x, self.state.allowed
        outcome, value = self.outcomes.present, self.critic.value() if self.any_respects else 0.0
        self._sample_landmark(outcome)
        for task in range(len(self.numbers)):
            choice, best = 0, -math.inf
            for action in range(self.actions):
                q = self.q.value(x, task * self.actions + action)
                if allowed[action] and q > best:
                    choice, best = action, q
            reached, respects = self._reached(task, reading, outcome), self.respects[task]
            onward = self.gammas[task] * (best if respects else min(best, 1.0))
            stopping = self.bonuses[task] if reached else value * respects
            self.arrival[task], self.final[task] = max(stopping, onward), stopping * reached
            option, available = self.numbers[task], respects or (best > 0 and not reached)
            choices.pick(option, choice if available else -1)
            choices.stop[option], choices.available[option] = stopping >= onward, available

    @kernel
    def learn(self, reward: float, terminated: bool) -> None:
        """From the last transition. `describe` must have seen where it led."""
        x, action = self.state.x_last, self.state.action
        alpha = self.step_size / max(squared_length(x), 1e-9)
        for task in range(len(self.numbers)):
            onward = self.final[task] if terminated else self.arrival[task]
            output = task * self.actions + action
            delta = reward * self.respects[task] + onward - self.q.value(x, output)
            if not abs(delta) < LARGEST_VALUE:
                raise DivergenceError("An option's values diverged. Lower subtasks.step_size.")
            self.q.add(x, output, alpha * delta)

    @kernel
    def _reached(self, task: int, reading: Array, outcome: int) -> bool:
        first, end = self.bounds[task], self.bounds[task + 1]
        reached = first < end or outcome == self.landmarks[task]
        for i in range(first, end):
            reached &= reading[self.columns[i]] == self.wanted[i]
        return reached
