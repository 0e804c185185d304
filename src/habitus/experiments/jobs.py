"""A job on its way to a worker, and what comes back if it fails."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cloudpickle

from habitus.core.errors import InputError
from habitus.experiments.seeding import seeded_globals

Call = Callable[[], Any]


class Failure(NamedTuple):
    """In the place of a result: what the job raised."""

    cause: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        return cls(f"{type(error).__name__}: {error}")


KEPT_DYING = Failure("its worker process kept dying")


def attempt(call: Call) -> Any:
    try:
        with seeded_globals(0):  # Unpacking imports the user's modules, which may draw numbers.
            return call()
    except Exception as error:
        return Failure.of(error)


def packed(call: Call) -> bytes:
    """Only the worker unpacks it, so a module that is missing there fails this job alone."""
    try:
        return cloudpickle.dumps(call)
    except Exception as error:
        raise InputError(
            f"The run cannot be sent to another process ({error}). Put its environment and "
            "functions in a module, or run it in this process with --jobs 0."
        ) from error


def attempt_packed(call: bytes) -> Any:
    return attempt(lambda: cloudpickle.loads(call)())
