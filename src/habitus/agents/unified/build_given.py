"""Building the user's options from their descriptions."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from habitus.agents.unified.adopted import build_adopted
from habitus.agents.unified.given import ANSWERS, Description
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.choice import NOTHING
from habitus.features.reader import Function
from habitus.options.given import GivenOptions, NoOptions, PythonOptions, TableOptions
from habitus.options.option import START, STOP
from habitus.options.subtasks import Goal, Subtasks


def build_given(
    described: Sequence[Description] | int,
    wiring: Wiring,
    functions: Mapping[str, Function],
    subtasks: Callable[[list[Goal]], Subtasks],
) -> GivenOptions:
    """With a number in the place of descriptions, that many options go to landmarks."""
    landmarks = range(described if isinstance(described, int) else 0)
    listed = list(enumerate(() if isinstance(described, int) else described))
    first_columns = _first_columns(listed, wiring)
    goals = [Goal(number, NOTHING, NOTHING, None) for number in landmarks]
    for number, each in listed:
        if each.kind == "goal" and each.needs_code:
            goals.append(Goal(number, np.array([first_columns[number]]), np.ones(1), each.bonus))
        elif each.kind == "goal":
            view, keys = _keys(each, wiring)
            goals.append(Goal(number, view, keys[0], each.bonus))
    python = [number for number, each in listed if each.kind == "python"]
    skills = [(n, each.skill, each.greedy) for n, each in listed if each.kind == "skill"]
    recipe = next((each.hierarchy for _, each in listed if each.hierarchy), {})
    return GivenOptions(
        PythonOptions(_numbers(python), _numbers([first_columns[number] for number in python])),
        _tables([(number, each) for number, each in listed if each.kind == "table"], wiring),
        build_adopted(recipe, skills, wiring, functions) if skills else NoOptions(),
        subtasks(goals),
    )


def _numbers(values: Sequence[int]) -> Array:
    return np.array(values, np.int64)


def _first_columns(listed: list[tuple[int, Description]], wiring: Wiring) -> dict[int, int]:
    """Where the answer of each option in Python starts."""
    columns, firsts, used = wiring.functions.get(ANSWERS, NOTHING), {}, 0
    for number, each in listed:
        if each.needs_code:
            firsts[number] = used
            used += len(wiring.actions) + 2 if each.kind == "python" else 1
    if used != len(columns):
        raise InputError("Options written in Python must be given as Option or Subgoal objects.")
    return {number: int(columns[first]) for number, first in firsts.items()}


def _keys(each: Description, wiring: Wiring) -> tuple[Array, Array]:
    view = wiring.view("", each.fields)
    if not each.keys or any(len(key) != len(view) for key in each.keys):
        raise InputError(f"Option {each.name!r} needs {len(view)} numbers for each of its states.")
    keys, columns = np.array(each.keys, float), wiring.columns
    if np.any(columns.kinds[view] == "real"):
        raise InputError(
            f"Option {each.name!r} waits for exact values of real numbers. Use a function."
        )
    outside = (keys < columns.low[view]) | (keys > columns.high[view])
    if np.any((outside & (columns.kinds[view] == "category")) | (keys % 1 != 0)):
        raise InputError(f"Option {each.name!r} names a state outside the observation space.")
    return view, np.array([[wiring.integers.to_float(int(x)) for x in key] for key in each.keys])


def _tables(listed: list[tuple[int, Description]], wiring: Wiring) -> TableOptions:
    view, tables, actions = NOTHING, [], len(wiring.actions)
    for _, each in listed:
        if each.fields != listed[0][1].fields:
            raise InputError(f"Option {each.name!r} is tabulated over other fields than the first.")
        view, keys = _keys(each, wiring)
        if [len(answer) for answer in each.answers] != [actions + 2] * len(keys):
            raise InputError(f"Option {each.name!r} was not tabulated for {actions} actions.")
        answers = np.array(each.answers)
        can_run = (answers[:, START] != 0) | (answers[:, STOP] < 1)
        whole = np.abs(answers[can_run, :STOP].sum(axis=1) - 1) < 1e-5
        if answers.min() < 0 or answers.max() > 1 or not whole.all():
            raise InputError(f"Option {each.name!r} has an invalid probability in its table.")
        tables.append((keys, answers))
    return TableOptions(_numbers([number for number, _ in listed]), view, tables, actions)
