"""From the user's options to descriptions that can be saved."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field

from habitus.agents.unified.adopted import Hierarchy, Skill
from habitus.core.errors import InputError
from habitus.core.settings import Settings
from habitus.features.reader import Function, Observation
from habitus.options.option import Option, Subgoal, Subtask, Tabulated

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


class OptionList:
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
