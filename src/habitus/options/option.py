"""The ways in which a user describes an option."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.reader import Observation

STOP, START = -2, -1
"""An option's *answer* in a state is each action's probability, and then these two."""

Condition = Callable[[Observation], bool | np.bool_]


@dataclass(frozen=True)
class Option:
    """A way of behaving, written in Python. `Option(2)` is the action 2.

    Args:
        policy: An action or each action's probability, or a function from an observation to that.
        termination: Whether, or with what chance, the option ends on arriving in a state. It too
            may be a function of the observation.
        initiation: Whether the option may start from an observation. By default it always may.
        name: What `ask` and reports call it.
    """

    policy: ArrayLike | Callable[[Observation], ArrayLike]
    termination: SupportsFloat | Callable[[Observation], SupportsFloat] = True
    initiation: Condition | None = None
    _: KW_ONLY
    name: str = ""

    def answer(self, observation: Observation, actions: range) -> list[float]:
        start = self.initiation is None or _holds(self, "initiation", observation)
        stop = _ask(self, "termination", observation)
        if not (isinstance(stop, Real | np.bool_) and 0 <= float(stop) <= 1):
            raise _invalid(self, "termination", stop, "True, False or a chance from 0 to 1")
        can_run = start or float(stop) < 1
        policy = self._chances(observation, actions) if can_run else [0.0] * len(actions)
        return [*policy, float(stop), float(start)]

    def _chances(self, observation: Observation, actions: range) -> list[float]:
        given = _ask(self, "policy", observation)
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
        raise _invalid(
            self,
            "policy",
            given,
            f"an action from {actions[0]} to {actions[-1]}, or {len(actions)} probabilities that "
            "sum to 1",
        )


@dataclass(frozen=True)
class Subgoal:
    """An option that learns the shortest way to `goal`.

    Args:
        goal: Fields of the observation with their values, as in `{"position": (3, 6)}`, or a
            function that says whether an observation is a goal.
        name: What `ask` and reports call it.
    """

    goal: Mapping[str, ArrayLike] | Condition
    _: KW_ONLY
    name: str = ""

    def answer(self, observation: Observation, actions: range) -> list[float]:
        return [float(_holds(self, "goal", observation))]


@dataclass(frozen=True)
class Subtask(Subgoal):
    """A reward-respecting subtask (Sutton et al., 2023): it gathers the task's own reward.

    Args:
        goal: As for a `Subgoal`.
        bonus: What stopping at the goal pays. Elsewhere, stopping pays the state's value.
        name: What `ask` and reports call it.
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
    option: Option, observations: Iterable[Observation], actions: int, fields: Sequence[str] = ()
) -> Tabulated:
    """`option` as a table, which needs no Python to run or to load.

    Args:
        option: It is asked once about each observation.
        observations: Every one in which the option may start or be running.
        actions: How many the task has.
        fields: Those of the observation that the option depends on. By default the observation
            is one number or array, and all of it counts.
    """
    keys, answers = [], []
    for observation in observations:
        parts = [observation[field] for field in fields] if fields else [observation]
        keys.append(np.concatenate([np.ravel(part) for part in parts]))
        answers.append(option.answer(observation, range(actions)))
    return Tabulated(tuple(fields), np.array(keys), np.array(answers), name=option.name)


def _ask(option: Option | Subgoal, role: str, observation: Observation) -> object:
    given = getattr(option, role)
    try:
        return given(observation) if callable(given) else given
    except Exception as error:
        error.add_note(f"Raised by the {role} of option {option.name!r}.")
        raise


def _holds(option: Option | Subgoal, role: str, observation: Observation) -> bool:
    given = _ask(option, role, observation)
    if isinstance(given, Real | np.bool_) and given in (0, 1):
        return bool(given)
    raise _invalid(option, role, given, "True or False")


def _invalid(option: Option | Subgoal, role: str, given: object, wanted: str) -> InputError:
    return InputError(f"The {role} of option {option.name!r} gave {given!r}. Give {wanted}.")
