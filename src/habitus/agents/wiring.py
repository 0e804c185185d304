"""An agent's reading: the observation, then its functions' answers, then derived columns."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

import numpy as np

from habitus.agents.environments import Env, actions_of, checked_actions
from habitus.agents.spaces import Spaces
from habitus.agents.task import Task
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.answers import function_field
from habitus.features.columns import (
    MASK_KEY,
    Columns,
    Field,
    Kind,
    fields_of,
    require_size,
    text_fields,
)
from habitus.features.integers import LargeIntegers
from habitus.features.percept import Percept
from habitus.features.reader import Function, Reader

Json: TypeAlias = Any
"""A value from a file's header. It is checked as it is used."""


class Wiring:
    """All that an agent needs to know of a task, so a saved one can act with no environment."""

    def __init__(
        self,
        observed: list[Field],
        computed: list[Field],
        actions: range,
        integers: Iterable[int] = (),
    ) -> None:
        if not observed:
            raise InputError("The observation holds no numbers. Add some in a wrapper.")
        self.observed, self.computed, self.actions = observed, computed, actions
        self.columns, self.integers = Columns(observed), LargeIntegers(integers)
        self.observation = np.arange(len(self.columns))
        self.functions = {field.name: self.columns.add(field) for field in computed}
        self.given = len(self.columns)
        self.mask = np.ones(len(actions), np.bool_)
        self.width = 0
        """How many of the observation's columns some learner reads."""

    @classmethod
    def of(cls, env: Env, functions: Mapping[str, Function], seed: int) -> "Wiring":
        require_size(env.observation_space)
        actions, observed = actions_of(env), list(fields_of(env.observation_space))
        for field in observed:
            if field.path == (MASK_KEY,) and len(field.low) != len(actions):
                raise InputError(
                    f"The observation's {MASK_KEY} has {len(field.low)} entries, and the task has "
                    f"{len(actions)} actions. Give it one for each, or another name."
                )
        if text := text_fields(env.observation_space):
            warnings.warn(
                f"The agent does not see the observation's text: {', '.join(text)}. If it matters, "
                "turn it into numbers in a wrapper or a function.",
                stacklevel=1,
            )
        example = None
        if functions:
            example = env.example(seed) if isinstance(env, Spaces) else Task(env).reset(seed)[0]
        computed = [function_field(name, function(example)) for name, function in functions.items()]
        return cls(observed, computed, actions)

    def to_json(self) -> dict[str, Json]:
        observed, computed = ([asdict(f) for f in part] for part in (self.observed, self.computed))
        return {
            "observed": observed,
            "computed": computed,
            "actions": [self.actions.start, len(self.actions)],
            "integers": list(self.integers.floats),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Json]) -> "Wiring":
        observed, computed = (
            [Field.from_json(field) for field in saved[part]] for part in ("observed", "computed")
        )
        first, count = saved["actions"]
        return cls(
            observed, computed, checked_actions(first, count), map(int, saved.get("integers", ()))
        )

    def fits(self, observed: Iterable[Field], actions: range) -> bool:
        """Fields are read by their keys, so their order does not matter."""
        return actions == self.actions and set(observed) == set(self.observed)

    def check(self, env: Env) -> None:
        """Refuse an environment whose spaces are not the ones this agent was built for."""
        if not self.fits(fields_of(env.observation_space), actions_of(env)):
            raise InputError(
                f"This agent was built for other spaces than those of {env}. Use the environment, "
                "options and wrappers that it was trained with."
            )

    def view(self, name: str, fields: Sequence[str] | None, default: Array | None = None) -> Array:
        """The columns of the function called `name`, else of `fields`, else `default` or all."""
        if name in self.functions:
            return self.functions[name]
        default = self.observation if default is None else default
        view = self.columns.view(fields) if fields else default
        last_observed = view.max(initial=-1, where=view < len(self.observation))
        self.width = max(self.width, 1 + int(last_observed))
        return view

    def derive(
        self,
        name: str,
        size: int,
        bounds: tuple[float, float] = (-np.inf, np.inf),
        kind: Kind = "real",
    ) -> Array:
        """Add columns that the agent fills in itself."""
        return self.columns.add(Field.of((name,), (size,), kind, *bounds)) if size else np.arange(0)

    def connect(self, functions: Mapping[str, Function]) -> Reader:
        percept = Percept(self.columns, len(self.observation), self.given, self.mask)
        sources = [None] * len(self.observed) + [functions[name] for name in self.functions]
        return Reader(percept, self.columns, sources, self.integers)
