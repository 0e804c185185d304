"""The graph's inputs, and the reading and the mask that `Reader` and `Percept` make of them."""

import ndonnx as ndx
import numpy as np
from ndonnx import Array as Tensor
from numpy.typing import ArrayLike

from habitus.agents.assembly import Assembly
from habitus.agents.export.states import bits, find, state_row
from habitus.agents.export.tensors import Reading, clip, join, look_up
from habitus.core.errors import InputError
from habitus.core.part import Part
from habitus.features.columns import MASK_KEY, Field
from habitus.features.integers import LargeIntegers
from habitus.features.keys import member
from habitus.features.percept import _LARGEST
from habitus.features.states import _ODD, States

_ASIDE = 1 + 2**-20  # Further than `LargeIntegers` moves any that it knows.


class Inputs:
    """One for each field of the observation, or else one for the answer of `features`."""

    def __init__(self, agent: Assembly, policy: Part, action_mask: bool) -> None:
        self.agent = agent
        self.reserved = ("action", "state", "next_state") if policy.memory_size else ("action",)
        self.is_table = any(isinstance(p, States) and len(p.columns) for _, p in policy.parts())
        """A table tells all reals apart, so they must not be rounded on their way in."""
        self.tensors: dict[str, Tensor] = {}
        self.has_function = "features" in agent.wiring.functions
        self.reading = self._reading()
        self.mask = self._mask(action_mask)

    def _reading(self) -> Reading:
        wiring, parts = self.agent.wiring, []
        if self.has_function:
            field = next(field for field in wiring.computed if field.name == "features")
            answer = self._read("observation", field, _answer_type(field, wiring.integers))
            parts.append((wiring.functions["features"], answer))
        for field, span in zip(wiring.observed, wiring.columns.spans, strict=False):
            if not self.has_function or field.path == (MASK_KEY,):
                parts.append((span, self._read(self._name(field), field, self._type(field))))
        spans, values = zip(*parts, strict=True)
        return Reading(np.concatenate(spans), clip(join(*values), -_LARGEST, _LARGEST))

    def _mask(self, is_input: bool) -> Tensor | None:
        percept = self.agent.reader.percept
        if len(percept.mask_columns):
            return self.reading.of(percept.mask_columns) != 0
        known = percept.known_masks[: percept.states.count]
        if is_input or (self.has_function and not known.all()):
            return self.add(MASK_KEY, percept.mask.shape, np.dtype(bool))
        return None if known.all() else look_up(known, state_row(percept.states, self.reading))

    def add(self, name: str, shape: tuple[int, ...], dtype: np.dtype) -> Tensor:
        if name in self.tensors:
            raise InputError(f"Two inputs would be called {name!r}. Rename one in a wrapper.")
        tensor = ndx.argument(shape=("batch", *shape), dtype=ndx.from_numpy_dtype(dtype))
        self.tensors[name] = tensor
        return tensor

    def _read(self, name: str, field: Field, dtype: np.dtype) -> Tensor:
        numbers, integers = self.add(name, field.shape, dtype), self.agent.wiring.integers
        if integers.floats and dtype in (np.int64, np.uint64):
            numbers = _kept_exact(ndx.reshape(numbers, (-1,)), integers)
        return ndx.reshape(numbers.astype(ndx.float64), (-1, len(field.low)))

    def _name(self, field: Field) -> str:
        if not field.path:
            return "observation"
        is_free = isinstance(field.path[0], str) and field.name not in self.reserved
        return field.name if is_free and field.path != ("",) else f"observation.{field.name}"

    def _type(self, field: Field) -> np.dtype:
        """The space's own. A saved agent does not record it, so without one it is the usual."""
        if self.agent.env is None and field.kind == "real":
            return np.dtype(np.float64 if self.is_table else np.float32)
        if self.agent.env is None:
            return _whole_type(self.agent.wiring.integers)
        space = self.agent.env.observation_space
        for key in field.path:
            space = member(space, key)
        return np.dtype(space.dtype)


def _answer_type(field: Field, integers: LargeIntegers) -> np.dtype:
    """A function may answer 0 now and 0.5 later, so only large integers rule out a float."""
    return _whole_type(integers) if integers.floats and field.kind != "real" else np.dtype(float)


def _whole_type(integers: LargeIntegers) -> np.dtype:
    lowest, highest = min(integers.floats, default=0), max(integers.floats, default=0)
    for dtype in (np.int64, np.uint64):
        if np.iinfo(dtype).min <= lowest and highest <= np.iinfo(dtype).max:
            return np.dtype(dtype)
    raise InputError(
        "ONNX has no type that holds all the integers that this agent has seen. "
        "Split those beyond 64 bits into several."
    )


def _kept_exact(numbers: Tensor, integers: LargeIntegers) -> Tensor:
    """Each known integer's own float. A new one that rounds to such a float is moved off it."""
    limits = np.iinfo(numbers.dtype.unwrap_numpy())
    known = {n: number for n, number in integers.floats.items() if limits.min <= n <= limits.max}
    nearest = numbers.astype(ndx.float64)
    line = _line([n % 2**64 for n in known], numbers.astype(ndx.uint64))
    is_taken = _line(np.array(list(integers.integers)).view(np.uint64), bits(nearest)) > 0
    own = look_up(np.array([0.0, *known.values()]), line)
    return ndx.where(line > 0, own, ndx.where(is_taken, nearest * _ASIDE, nearest))


def _line(known: ArrayLike, words: Tensor) -> Tensor:
    known = np.array(known, np.uint64)
    return find(np.column_stack([known * _ODD, known]), words * _ODD, words)
