"""A few observations with what the user's functions made of them, to recognise those functions."""

import base64
import math
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from habitus.agents.wiring import Json, Wiring
from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.features.answers import numbers_in
from habitus.features.keys import PlainlyKeyed, plain
from habitus.features.reader import Function, Observation

_SPACING = 1.25  # Each is taken this much later than the last, so they span all of training.
_MOST_NUMBERS, _FEWEST = 2**15, 4


class Examples:
    """Each example is an observation and each function's answer, as JSON values."""

    def __init__(self, functions: Mapping[str, Function], wiring: Wiring, reading: Array) -> None:
        self.functions, self.columns, self.reading = functions, wiring.functions, reading
        self.labels = {field.name: field.labels for field in wiring.computed}
        self.due = 0 if functions else math.inf
        most = max(_MOST_NUMBERS // wiring.given, _FEWEST)
        self.kept: deque[dict[str, Json]] = deque(maxlen=most)

    def note(self, observation: Observation, steps: int) -> None:
        """Keep the observation that has just been read, if one is due after `steps` steps."""
        while self.due < steps:
            self.due = int(self.due * _SPACING) + 1
        if steps == self.due:
            with suppress(TypeError):  # It holds an object that a file cannot.
                answers = {name: self.reading[at].tolist() for name, at in self.columns.items()}
                self.kept.append({"observation": _encode(observation), "answers": answers})

    def to_json(self) -> list[dict[str, Json]]:
        """A function that draws at random, or reads more than the observation, is left out."""
        steady = [name for name in self.functions if not self._difference(name)]
        return [
            {**each, "answers": {n: each["answers"][n] for n in steady if n in each["answers"]}}
            for each in self.kept
        ]

    def require_same_functions(self) -> None:
        for name in self.functions:
            if difference := self._difference(name):
                raise InputError(
                    f"This {name} is not the one that the agent was trained with: {difference}. "
                    "Pass the same function again."
                )

    def _difference(self, name: str) -> str:
        for each in self.kept:
            if (then := each["answers"].get(name)) is None:
                continue
            try:
                answer = self.functions[name](_decode(each["observation"]))
                now = np.asarray(numbers_in(answer, self.labels[name]), float).ravel().tolist()
                if np.shape(now) != np.shape(then) or not np.allclose(now, then, 1e-5, 1e-7):
                    return f"it returns {now} for an observation where that one returned {then}"
            except Exception as error:
                return f"it fails on an observation that the other took ({error!r})"
        return ""


def read_examples(saved: Json) -> list[dict[str, Json]]:
    return [
        {"observation": each["observation"], "answers": dict(each["answers"])} for each in saved
    ]


def _encode(value: Observation) -> Json:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        shape = value.shape if isinstance(value, np.ndarray) else None
        return {"array": [value.dtype.str, shape, base64.b64encode(value.tobytes()).decode()]}
    if isinstance(value, Mapping):
        return {"dict": [[plain(key), _encode(part)] for key, part in value.items()]}
    if isinstance(value, tuple | list):
        return {"tuple" if isinstance(value, tuple) else "list": list(map(_encode, value))}
    if value is None or isinstance(value, str | int | float):
        return {"value": value}
    raise TypeError(type(value))


def _decode(encoded: dict[str, Json]) -> Observation:
    ((kind, content),) = encoded.items()
    if kind == "array":
        dtype, shape, data = content
        array = np.frombuffer(base64.b64decode(data), dtype).copy()
        return array[0] if shape is None else array.reshape(shape)
    if kind == "dict":
        return PlainlyKeyed({plain(key): _decode(part) for key, part in content})
    if kind == "value":
        return content
    return (tuple if kind == "tuple" else list)(map(_decode, content))
