"""From the user's options to descriptions that can be saved, and from those to compiled parts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from habitus.agents.unified.adopted import Hierarchy, Skill, build_skills
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.core.settings import Settings
from habitus.features.choice import NOTHING
from habitus.features.reader import Function, Observation
from habitus.options.given import GivenOptions, NoOptions, PythonOptions, TableOptions
from habitus.options.option import START, STOP, Option, Subgoal, Subtask, Tabulated
from habitus.options.subtasks import Goal, Subtasks

OptionKind = Option | Subgoal | Tabulated | Skill

MAX_OPTIONS = 1000
ANSWERS = "options"
"""The name of the one function that answers for every option written in Python."""


class Description(Settings):
    """An option without its code or weights."""

    name: str = Field(description="Unique among the agent's options")
    kind: Literal["python", "table", "goal", "skill"] = Field(description="Where it comes from")
    fields: list[str] = Field(default=[], description="That a table or a goal looks at")
    keys: list[list[int | float]] = Field(
        default=[], description="Their values; a goal has one line"
    )
    answers: list[list[float]] = Field(default=[], description="A table's, a line a key")
    bonus: float | None = Field(default=None, description="Of a reward-respecting subtask")
    skill: int = Field(default=0, description="Its number in the hierarchy")
    greedy: bool = Field(default=True, description="Whether the skill never explores")
    hierarchy: dict[str, Any] | None = Field(default=None, description="Given with the first skill")

    @property
    def needs_code(self) -> bool:
        return self.kind == "python" or (self.kind == "goal" and not self.keys)


class Gathered:
    """The user's list of options, named and sorted out."""

    def __init__(self, options: Iterable[OptionKind], actions: range) -> None:
        options = list(options) if isinstance(options, Iterable) else [options]
        if odd := [option for option in options if not isinstance(option, OptionKind)]:
            raise InputError(
                f"{odd[0]!r} is not an option. Give a number of options to discover, or a list of "
                "Option, Subgoal and Subtask objects or of a hierarchy's options()."
            )
        options = [replace(o, name=str(o.name or f"option {i}")) for i, o in enumerate(options)]
        hierarchies = {option.hierarchy for option in options if isinstance(option, Skill)}
        if len(hierarchies) > 1:
            raise InputError("An agent takes skills from one call of one hierarchy's options().")
        self.hierarchy: Hierarchy | None = next(iter(hierarchies), None)
        self.descriptions = [_describe(option) for option in options]
        if self.hierarchy:
            first = next(each for each in self.descriptions if each["kind"] == "skill")
            first["hierarchy"] = self.hierarchy.recipe
        self.in_python = [
            option
            for option in options
            if isinstance(option, Option) or (isinstance(option, Subgoal) and callable(option.goal))
        ]
        self.actions = actions

    def functions(self) -> dict[str, Function]:
        own: dict[str, Function] = {ANSWERS: self.answer} if self.in_python else {}
        return own | (self.hierarchy.functions if self.hierarchy else {})

    def answer(self, observation: Observation) -> list[float]:
        return [x for option in self.in_python for x in option.answer(observation, self.actions)]


def _describe(option: OptionKind) -> dict[str, Any]:
    details: dict[str, Any] = {"kind": "python"}
    try:
        if isinstance(option, Skill):
            details = {"kind": "skill", "skill": option.number, "greedy": option.greedy}
        elif isinstance(option, Tabulated):
            keys, answers = (np.asarray(x).tolist() for x in (option.keys, option.answers))
            details = {"kind": "table", "fields": option.fields, "keys": keys, "answers": answers}
        elif isinstance(option, Subgoal):
            details = {
                "kind": "goal",
                "bonus": option.bonus if isinstance(option, Subtask) else None,
            }
            if not callable(option.goal):
                key = [x for value in option.goal.values() for x in np.ravel(value).tolist()]
                details |= {"fields": list(option.goal), "keys": [key]}
        return Description(name=option.name, **details).model_dump()
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"Option {option.name!r} cannot be used. A goal is a function or maps fields to "
            f"numbers, and every number is finite ({error})."
        ) from None


def given_names(options: Sequence[Description] | int) -> list[str]:
    if isinstance(options, int):
        return [f"landmark {number}" for number in range(options)]
    names = [each.name for each in options]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two options are called {twice[0]!r}. Give each its own name.")
    return names


def build_given(
    described: Sequence[Description] | int,
    wiring: Wiring,
    functions: Mapping[str, Function],
    subtasks: Callable[[list[Goal]], Subtasks],
) -> GivenOptions:
    """With a number in the place of descriptions, that many options go to landmarks."""
    own = range(described if isinstance(described, int) else 0)
    listed = list(enumerate(() if isinstance(described, int) else described))
    first_columns = _first_columns(listed, wiring)
    goals = [Goal(number, NOTHING, NOTHING, None) for number in own]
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
        build_skills(recipe, skills, wiring, functions) if skills else NoOptions(),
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
