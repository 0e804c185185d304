"""After a log, a table plans as if each action that it has never seen led to the worst."""

import numpy as np

from habitus.habits.actor import ActorHabit
from habitus.habits.habit import Habit
from habitus.habits.table import TableHabit
from habitus.planning.counts import CountModel
from habitus.planning.dyna import Dyna
from habitus.planning.sweeping import Sweeper

_SWEEPS = 100  # Times that each state may be backed up.


def plan_pessimistically(habit: Habit) -> None:
    """Untried actions start at 0, which draws the habit to them wherever steps cost something."""
    if isinstance(habit, TableHabit):
        _sweep(habit.learner.sweeper, habit.learner.gamma)
    elif isinstance(habit, ActorHabit) and habit.planner.tabular:
        _back_up(habit.planner)


def _worst(model: CountModel, gamma: float) -> float:
    return float(model.rewards.min(initial=0)) / max(1 - gamma, 1e-3)


def _sweep(sweeper: Sweeper, gamma: float) -> None:
    """An action's first real result replaces this value."""
    model, states = sweeper.model, sweeper.table.rows_used("cells")
    cells = sweeper.table.cells[:states]
    untried = model.visits[: cells.size].reshape(cells.shape) == 0
    cells[1:][untried[1:]] = _worst(model, gamma)  # Row 0 stands for every unseen state.
    for state in range(1, states):
        sweeper.review(state)
    sweeper.sweep(_SWEEPS * states)


def _back_up(planner: Dyna) -> None:
    """The model is left as it was, so that the planner's optimism explores again later."""
    model = planner.action_model
    untried = np.flatnonzero(model.visits == 0)
    model.rewards[untried] = _worst(model, planner.models.gamma)
    try:
        planner.spend(float(_SWEEPS * planner.memory.used * model.actions))
    finally:
        model.rewards[untried] = 0
