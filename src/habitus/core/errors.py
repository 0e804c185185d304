"""The errors that habitus raises on purpose. The command line prints them without a traceback."""

import operator
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any


class HabitusError(Exception):
    """Base of every error whose message tells the user what to do."""


class InputError(HabitusError, ValueError):
    """An argument, setting, observation or file that cannot be used."""


class DivergenceError(HabitusError, FloatingPointError):
    """Learned values grew without bound."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, with the likely spelling."""
    choices = list(choices)
    close = get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def missing_extra(extra: str) -> HabitusError:
    return HabitusError(f"This needs the extra {extra!r}. Run: pip install 'habitus[{extra}]'")


def whole_number(name: str, value: Any, least: int = 0) -> int:
    """`value` as an int. `1e6` is welcome."""
    try:
        number = (
            int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
        )
    except TypeError:
        number = least - 1
    if not least <= number < 2**62:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return number
