"""A log that fits an agent's spaces, as stretches of steps."""

from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

import numpy as np

from habitus.agents.experience.sources import Data, Piece, source_of
from habitus.agents.wiring import Wiring
from habitus.core.errors import InputError
from habitus.core.jit import kernel
from habitus.core.part import Array
from habitus.features.columns import Field, Path
from habitus.features.keys import PlainlyKeyed
from habitus.features.percept import FINE, LARGE, Percept
from habitus.features.reader import Observation


class Observations:
    """One of a piece's two keys for observations."""

    def __init__(self, piece: Piece, key: str, fields: list[Field]) -> None:
        named = {"/".join(map(str, (key, *field.path))): field for field in fields}
        self.key = key
        self.arrays: dict[Path, Array] = {
            field.path: _numbers(piece, name, field.shape) for name, field in named.items()
        }
        flat = [array.reshape(len(array), -1) for array in self.arrays.values()]
        self.readings = np.ascontiguousarray(np.hstack(flat, dtype=float))
        for name in piece:  # Such as text, which the user's functions may read.
            if () not in self.arrays and name.startswith(f"{key}/") and name not in named:
                self.arrays[tuple(name.split("/")[1:])] = piece[name]

    def __getitem__(self, row: int) -> Observation:
        """As the environment would give it."""
        return _nested({path: array[row] for path, array in self.arrays.items()})


class Steps(NamedTuple):
    before: Observations
    actions: Array
    """Counted from 0."""
    rewards: Array
    after: Observations
    terminals: Array
    timeouts: Array
    breaks: Array
    """Whether a row's observation is not the one that the row before it led to."""


class Log:
    """Making one reads the data through once, and refuses it if any row is unfit."""

    def __init__(self, data: Data, wiring: Wiring) -> None:
        self.pieces, self.fields, self.actions = source_of(data), wiring.observed, wiring.actions
        self.length = 0
        readers = [Wiring(self.fields, [], self.actions).connect({}) for _ in range(2)]
        for steps in self:
            ends = np.zeros_like(steps.terminals), steps.terminals | steps.timeouts
            for seen, reader, ended in zip((steps.before, steps.after), readers, ends, strict=True):
                if (row := _first_fault(reader.percept, seen.readings, ended)) >= 0:
                    try:
                        reader.read(seen[row], None, False, bool(ended[row]))
                    except InputError as error:
                        _refuse(seen.key, self.length + row, str(error))
            self.length += len(steps.actions)
        if not self.length:
            raise InputError("The log has no steps.")

    def __iter__(self) -> Iterator[Steps]:
        first, last = 0, None
        for piece in self.pieces():
            yield (steps := self._steps(piece, first, last))
            first, last = first + len(steps.actions), steps.after

    def _steps(self, piece: Piece, first: int, last: Observations | None) -> Steps:
        def column(key: str, allowed: range | None, advice: str) -> Array:
            values = _numbers(piece, key, ())
            if not (fit := np.isin(values, allowed) if allowed else np.isfinite(values)).all():
                _refuse(key, first + int(fit.argmin()), f"it is {values[fit.argmin()]}. {advice}")
            return values

        before = Observations(piece, "observations", self.fields)
        after = Observations(piece, "next_observations", self.fields)
        actions = self.actions
        taken = column("actions", actions, f"The actions are {actions[0]} to {actions[-1]}.")
        return Steps(
            before,
            taken.astype(np.int64) - actions.start,
            column("rewards", None, "Make it a finite number.").astype(float),
            after,
            column("terminals", range(2), "Make it 0 or 1.").astype(bool),
            column("timeouts", range(2), "Make it 0 or 1.").astype(bool),
            self._breaks(last, before, after),
        )

    def _breaks(
        self, last: Observations | None, before: Observations, after: Observations
    ) -> Array:
        breaks = np.zeros(len(before.readings), bool)
        breaks[0] = last is None
        for path in (field.path for field in self.fields):
            reached = after.arrays[path]
            reached = np.concatenate([(last or after).arrays[path][-1:], reached[:-1]])
            breaks |= (before.arrays[path] != reached).reshape(len(breaks), -1).any(axis=1)
        return breaks


@kernel
def _first_fault(percept: Percept, readings: Array, ended: Array) -> int:
    """The first row that the agent could not read, or −1."""
    for row in range(len(readings)):
        for column in range(readings.shape[1]):
            percept.reading[column] = readings[row, column]
        fault = percept.fault(False, ended[row])
        if fault == LARGE:
            fault = percept.settle_mask(False, ended[row])
        if fault != FINE:
            return row
    return -1


def _numbers(piece: Piece, name: str, shape: tuple[int, ...]) -> Array:
    """The array `name`, whose rows have this shape. A column may stand for single numbers."""
    if name not in piece:
        raise InputError(f"The log needs an array {name}, and has only {', '.join(piece)}.")
    array = piece[name]
    if array.dtype.kind not in "biuf":
        raise InputError(f"The log's {name} must hold numbers, not {array.dtype}.")
    if array.shape[1:] not in (shape, shape or (1,)):
        raise InputError(
            f"The log's {name} do not fit the task's spaces: a row has the shape "
            f"{array.shape[1:]}, not {shape}. Use the environment and wrappers that recorded it."
        )
    return array.reshape(len(array), *shape)


def _refuse(key: str, row: int, cause: str) -> NoReturn:
    raise InputError(f"Row {row:,} of the log's {key} cannot be used: {cause}") from None


def _nested(leaves: dict[Path, Any]) -> Observation:
    if () in leaves:
        return leaves[()]
    parts = {
        key: _nested({path[1:]: leaf for path, leaf in leaves.items() if path[0] == key})
        for key in dict.fromkeys(path[0] for path in leaves)
    }
    return tuple(parts.values()) if list(parts) == list(range(len(parts))) else PlainlyKeyed(parts)
