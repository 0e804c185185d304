"""`Part`: an ordinary Python object whose methods compile, and which compiled code can hold."""

import operator
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, ClassVar

import numba
import numpy as np
from numpy.typing import NDArray

from habitus.core.cache import source_digest
from habitus.core.jit import kernel
from habitus.core.layout import PartType, register_method

Array = NDArray[Any]

_NUMBERS = {numba.boolean: bool, numba.int64: int, numba.float64: float}


class Part:
    """Numbers, arrays and other parts, shared between Python and compiled code without a copy.

    Set the fields in `__init__` and mark methods with `@kernel`. The first compiled call fixes
    each field's type, so write `0.0` for a float. Anything else (text, `None`, a list) stays on
    the Python side. Compiled code assigns numbers and writes into arrays; only Python replaces
    an array, which is how tables grow.
    """

    saved: ClassVar[tuple[str, ...] | dict[str, str]] = ()
    """The fields that change with use. The others are rebuilt from the settings on loading.

    These are names in a file too. To choose others, map each name in the file to its field.
    """

    section: ClassVar[str] = ""
    """What stands before the names of this part's own fields, after any that its owner gives."""

    constants: ClassVar[dict[str, float | str]] = {}
    """What gives the saved fields their meaning and is no setting. A file must agree with them."""

    growing: ClassVar[tuple[str, ...]] = ()
    """The arrays with a row for each thing seen so far; `rows_used` says how many count."""

    episodic: tuple[str, ...] = ()
    """The fields that belong to the episode under way, of which each stream has its own."""

    def __init_subclass__(cls) -> None:
        source_digest(cls.__module__)  # Now, while the file is still the one that was imported.
        for name, member in vars(cls).items():
            if hasattr(member, "py_func"):
                register_method(name)

    def owns(self) -> "Sections":
        """The parts that are saved with this one. Many may hold a part, but only one owns it."""
        return {}

    def mostly_zero(self) -> dict[str, tuple[int, ...]]:
        """The arrays within this part that are saved without their zeros, by their saved names.

        Each has the shape of its leading corner that is in use. The rest is never read, so it must
        be as it was built.
        """
        return {}

    def rows_used(self, name: str) -> int:
        """How many rows of the growing array `name` hold data."""
        raise NotImplementedError

    def reserve(self, steps: int) -> None:
        """Grow this part's own arrays so that `steps` more steps cannot overflow them."""

    def grows(self) -> bool:
        return type(self).reserve is not Part.reserve

    def interleave(self, streams: int) -> None:
        """Get ready for this many streams, which will take their steps in turn."""

    def storage(self, name: str) -> Array:
        """The memory in which compiled code keeps a field."""
        offset, value = self._numba_type_.offsets[name], getattr(self, name)
        return value if isinstance(value, np.ndarray) else self._slots[offset : offset + 1]

    def restored(self) -> None:
        """After loading, refuse fields that could index out of bounds and rebuild derived ones."""

    def parts(self, prefix: str = "") -> Iterator[tuple[str, "Part"]]:
        """Every part that this one holds, inner first, each once, with a path of attributes."""
        found: dict[int, tuple[str, Part]] = {}
        for name, member in vars(self).items():
            if isinstance(member, Part):
                for path, part in member.parts(f"{prefix}{name}."):
                    found.setdefault(id(part), (path, part))
        yield from found.values()
        yield prefix, self

    def bind(self, name: str, *example: Any) -> Callable[..., Any]:
        """The method `name` for arguments typed like `example`, without the cost of dispatch."""
        if numba.config.DISABLE_JIT:
            return getattr(self, name)
        signature = (self._numba_type_, *map(numba.typeof, example))
        return partial(getattr(type(self), name).compile(signature), self)

    @cached_property
    def _numba_type_(self) -> PartType:
        members = vars(self)
        fields = {name: kind for name in members if (kind := _type_of(members[name])) is not None}
        layout = PartType(type(self), fields)
        slots = np.zeros(layout.slots, np.int64)
        members.update(_layout=layout, _slots=slots, _address=slots.ctypes.data)
        members.update(_floats=slots.view(np.float64))
        for name in fields:
            setattr(self, name, members.pop(name) if fields[name] in _NUMBERS else members[name])
        return layout

    def __setattr__(self, name: str, value: Any) -> None:
        members = vars(self)
        field = members["_layout"].fields.get(name) if "_layout" in members else None
        if field is None:
            members[name] = value
            return
        offset = self._layout.offsets[name]
        if field is numba.float64:
            self._floats[offset] = value
        elif field in _NUMBERS:
            self._slots[offset] = bool(value) if field is numba.boolean else operator.index(value)
        elif _type_of(value) != field:
            raise TypeError(f"{type(self).__name__}.{name} must stay a {field}")
        else:
            members[name] = value
            words = (
                [value._address] if isinstance(value, Part) else [value.ctypes.data, *value.shape]
            )
            self._slots[offset : offset + len(words)] = words

    def __getattr__(self, name: str) -> Any:
        # Reached only for numbers, which live in the slots once compiled code can change them.
        layout = vars(self).get("_layout")
        if layout is None or name not in layout.fields:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        number = _NUMBERS[layout.fields[name]]
        return number((self._floats if number is float else self._slots)[layout.offsets[name]])

    def __getstate__(self) -> dict[str, Any]:
        # A copy must not share the original's addresses.
        names = [*(self._layout.fields if "_layout" in vars(self) else ()), *vars(self)]
        return {name: getattr(self, name) for name in names if not name.startswith("_")}


Sections = dict[Any, str]
"""For each inner part, what stands before the names of its arrays in a file. It may be empty."""


@kernel
def _ignore(self: Part, *_: object) -> int:
    return -1


ignore: Any = _ignore
"""Any method of a part that has nothing to do."""


def _type_of(value: Any) -> Any:
    if isinstance(value, Part):
        return value._numba_type_
    if isinstance(value, np.ndarray):
        if not (value.flags.c_contiguous and value.flags.writeable and value.ndim):
            raise TypeError("A part's arrays must be writable and C-contiguous")
        return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
    if isinstance(value, bool | np.bool_):
        return numba.boolean
    if isinstance(value, int | np.integer):
        return numba.int64
    return numba.float64 if isinstance(value, float | np.floating) else None


def grown(array: Array, rows: int, fill: float = 0) -> Array:
    """`array` itself if it has `rows` rows, else a copy with room to spare, padded with `fill`."""
    if len(array) >= rows:
        return array
    larger = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger
