"""Goals as states with a value of their own, so that no model changes when one moves."""

import numpy as np

from habitus.control.actor_critic import ActorCritic, V
from habitus.core.jit import kernel
from habitus.core.part import Array, Part


class Goals(Part):
    """In a small table, where a state's row is also its outcome. Planning skips `fixed` states.

    A goal's value is its reward ÷ γ. When one vanishes, every value built on it is dropped. If it
    was the last, each state counts as a small goal until it has been looked at again.
    """

    saved = ("is_goal", "fixed", "searching")

    def __init__(self, learner: ActorCritic, outcome_values: Array) -> None:
        self.learner, self.outcome_values = learner, outcome_values
        self.is_goal, self.fixed = (np.zeros(len(outcome_values), np.bool_) for _ in range(2))
        self.searching = True

    def values(self) -> dict[int, float]:
        return {
            int(goal): float(self.outcome_values[goal]) for goal in np.flatnonzero(self.is_goal)
        }

    @kernel
    def arrive(self, state: int, terminated: bool, value: float, optimism: float) -> bool:
        """Note whether `state` ended the episode, and return whether that is news."""
        news = self.is_goal[state] != terminated
        self.is_goal[state] = terminated
        if terminated:
            self._set(state, value if news else 0.9 * self.outcome_values[state] + 0.1 * value)
        elif news:
            self._forget(optimism)
        if news:
            self.searching = True
            for is_goal in self.is_goal:
                self.searching &= not is_goal
            for other in range(len(self.fixed)):
                self.fixed[other] = self.searching or self.is_goal[other]
        self.fixed[state] = terminated
        return news

    @kernel
    def _forget(self, optimism: float) -> None:
        learner = self.learner
        for state in range(1, min(learner.critic.basis.states.count, len(self.outcome_values))):
            if not self.is_goal[state]:
                learner.actor.cells[state, :] = 0
                learner.critic.cells[state, :] = 0
                self._set(state, optimism)

    @kernel
    def _set(self, state: int, value: float) -> None:
        self.learner.critic.cells[state, V] = self.outcome_values[state] = value
