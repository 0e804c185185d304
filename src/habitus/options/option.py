"""The ways in which a user describes an option."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array

STOP, START = -2, -1
"""An option's *answer* in a state is each action's probability, and then these two."""


@dataclass(frozen=True)
class Option:
    """A way of behaving, written in Python. Each function takes an observation.

    `policy` returns an action or each action's probability, and `termination` whether or with what
    chance the option ends on arriving. Either may be a constant, so `Option(2)` is the action 2.
    """

    policy: Any
    termination: Any = True
    initiation: Callable[[Any], Any] | None = None
    _: KW_ONLY
    name: str = ""

    def answer(self, observation: Any, actions: range) -> list[float]:
        start = self.initiation is None or self._truth("initiation", observation)
        stop = self._ask("termination", observation)
        if not (isinstance(stop, Real | np.bool_) and 0 <= float(stop) <= 1):
            raise self._invalid("termination", stop, "True, False or a chance from 0 to 1")
        can_run = start or float(stop) < 1
        policy = self._chances(observation, actions) if can_run else [0.0] * len(actions)
        return [*policy, float(stop), float(start)]

    def _chances(self, observation: Any, actions: range) -> list[float]:
        given = self._ask("policy", observation)
        if isinstance(given, int | np.integer) and int(given) in actions:
            return [float(given == action) for action in actions]
        try:
            chances = np.asarray(given, float)
        except (TypeError, ValueError):
            chances = np.zeros(0)
        if (
            chances.shape == (len(actions),)
            and chances.min() >= 0
            and abs(chances.sum() - 1) < 1e-5
        ):
            return (chances / chances.sum()).tolist()
        raise self._invalid(
            "policy",
            given,
            f"an action from {actions[0]} to {actions[-1]}, or {len(actions)} probabilities that "
            "sum to 1",
        )

    def _truth(self, role: str, observation: Any) -> bool:
        return truth(self._ask(role, observation), role, self.name)

    def _ask(self, role: str, observation: Any) -> Any:
        return ask(getattr(self, role), observation, role, self.name)

    def _invalid(self, role: str, given: Any, wanted: str) -> InputError:
        return InputError(f"The {role} of option {self.name!r} gave {given!r}. Give {wanted}.")


@dataclass(frozen=True)
class Subgoal:
    """An option that learns the shortest way to `goal`.

    `goal` maps fields of the observation to their values, as in `{"position": (3, 6)}`, or is a
    function that says whether an observation is a goal.
    """

    goal: Mapping[str, Any] | Callable[[Any], Any]
    _: KW_ONLY
    name: str = ""

    def answer(self, observation: Any, actions: range) -> list[float]:
        return [float(truth(ask(self.goal, observation, "goal", self.name), "goal", self.name))]


@dataclass(frozen=True)
class Subtask(Subgoal):
    """A reward-respecting subtask (Sutton et al., 2023): it gathers the task's own reward.

    It stops where that pays best: for `bonus` at the goal, and elsewhere for the state's value.
    """

    bonus: float = 1.0


@dataclass(frozen=True)
class Tabulated:
    """An option as a table, which runs compiled and is saved. Elsewhere it is not available."""

    fields: Sequence[str]
    keys: Array
    """A line for each state: the values of `fields`, side by side."""
    answers: Array
    _: KW_ONLY
    name: str = ""


def tabulate(
    option: Option, observations: Iterable[Any], actions: int, fields: Sequence[str] = ()
) -> Tabulated:
    """Ask `option` about each observation once. It may depend on `fields` alone, if given."""
    keys, answers = [], []
    for observation in observations:
        parts = [observation[field] for field in fields] if fields else [observation]
        keys.append(np.concatenate([np.ravel(part) for part in parts]))
        answers.append(option.answer(observation, range(actions)))
    return Tabulated(tuple(fields), np.array(keys), np.array(answers), name=option.name)


def ask(function: Any, observation: Any, role: str, name: str) -> Any:
    try:
        return function(observation) if callable(function) else function
    except Exception as error:
        error.add_note(f"Raised by the {role} of option {name!r}.")
        raise


def truth(given: Any, role: str, name: str) -> bool:
    if isinstance(given, Real | np.bool_) and given in (0, 1):
        return bool(given)
    raise InputError(f"The {role} of option {name!r} gave {given!r}. Give True or False.")
