"""Which settings are worth searching, given the learners that an agent chose for its task."""

from collections.abc import Iterator, Mapping
from typing import Any

from habitus.agents.agent import Agent
from habitus.agents.engine.agent import Engine
from habitus.agents.habs.agent import Habs
from habitus.core.errors import InputError
from habitus.core.settings import dotted
from habitus.habits.table import TableHabit

SearchSpace = dict[str, Any]
"""For each setting, a (low, high) range or a list of values."""


def search_space(agent: Agent, given: Mapping[str, object]) -> SearchSpace:
    """The agent's `tunable` ranges, without the settings that are `given` or that it ignores."""
    left_out = {*dotted(given), *_ignored(agent)}
    space = {name: values for name, values in agent.tunable.items() if name not in left_out}
    if not space:
        raise InputError("Every setting that tune searches is already given. Leave some out.")
    return space


def _ignored(agent: Agent) -> Iterator[str]:
    if isinstance(agent, Habs) and isinstance(agent.machine.habit, TableHabit):
        yield from ("habit.step_size", "habit.lam", "habit.k")  # Sweeping replaces values whole.
    if isinstance(agent, Engine):
        plans = agent.settings.planning.budget > 0
        # In a table, planning sets the policy outright, and untried actions have a value.
        yield "actor_step" if plans and agent.policy.state.basis.tabular else "planning.optimism"
        if not (plans and agent.option_names):
            yield "models.step_size"
