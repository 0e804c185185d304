"""The errors that habitus raises on purpose. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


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
