"""A tree of parts as named arrays, and back. Each `Part` declares the names of what it holds."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array, Part, grown

_NONZERO = ".nonzero"


def owned(root: Part, section: str = "") -> Iterator[tuple[str, Part]]:
    """`root` and all that it owns, inner first, each with the section that it was given."""
    for part, name in root.owns().items():
        yield from owned(part, dotted(section, name))
    yield section, root


def fields(root: Part) -> Iterator[tuple[str, Part, str]]:
    """For each saved field, its name in a file, its part and its name there."""
    for section, part in owned(root):
        for name in part.saved:
            field = part.saved[name] if isinstance(part.saved, dict) else name
            yield dotted(section, part.section, name), part, field


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))


def corner(array: Array, shape: Sequence[int]) -> Array:
    return array[tuple(slice(length) for length in shape)]


def snapshot(root: Part) -> dict[str, Array]:
    """What is in use of every saved field. Most of the arrays are views, not copies."""
    arrays = {}
    for name, part, field in fields(root):
        value = np.asarray(getattr(part, field))
        arrays[name] = value[: part.rows_used(field)] if field in part.growing else value
    for name, shape in _sparse(root).items():
        used = corner(arrays[name], shape)
        nonzero = used != 0
        arrays[name], arrays[name + _NONZERO] = used[nonzero], np.packbits(nonzero, axis=-1)
    return arrays


def restore(root: Part, arrays: Mapping[str, Array], blank: Sequence[str] = ()) -> None:
    """Fill a newly built `root` from a snapshot, refusing one that does not fit it.

    A field whose name matches a pattern in `blank` may be missing. It then stays as it was built,
    with zeros for any further rows.
    """
    expected = {name for name, _, _ in fields(root)} | {name + _NONZERO for name in _sparse(root)}
    if extra := set(arrays) - expected:
        raise inconsistent(f"{min(extra)} is not expected")
    for name, part, field in fields(root):
        if name not in arrays:
            if not any(fnmatchcase(name, pattern) for pattern in blank):
                raise inconsistent(f"{name} is missing")
        elif not np.isfinite(arrays[name]).all():
            raise inconsistent(f"{name} is not finite")
        elif name + _NONZERO in arrays:
            _scatter(name, getattr(part, field), arrays[name], arrays[name + _NONZERO])
        else:
            _fill(name, part, field, arrays[name])
    _match_rows(root, arrays)
    for _, part in owned(root):
        part.restored()


def _sparse(root: Part) -> dict[str, tuple[int, ...]]:
    return {
        dotted(section, name): shape
        for section, part in owned(root)
        for name, shape in part.mostly_zero().items()
    }


def _fill(name: str, part: Part, field: str, given: Array) -> None:
    built = np.asarray(getattr(part, field))
    fixed = slice(1 if field in part.growing else 0, None)
    form = given.dtype, given.ndim, given.shape[fixed]
    if form != (built.dtype, built.ndim, built.shape[fixed]):
        raise inconsistent(
            f"{name} is {given.dtype}{list(given.shape)}, not {built.dtype}{list(built.shape)}"
        )
    if field in part.growing:
        setattr(part, field, given.copy())
    elif given.ndim:
        built[...] = given  # In place, because other parts may hold the same array.
    else:
        setattr(part, field, given.item())


def _scatter(name: str, built: Array, values: Array, bits: Array) -> None:
    """Write nothing but `values`, since zeros take no memory until they are written."""
    if (bits.dtype, bits.ndim, values.dtype) != (np.uint8, built.ndim, built.dtype):
        raise inconsistent(f"{name} has the wrong type")
    nonzero = corner(np.unpackbits(bits, axis=-1).view(np.bool_), built.shape)
    if values.shape != (np.count_nonzero(nonzero),):
        raise inconsistent(f"{name} has the wrong number of values")
    corner(built, nonzero.shape)[nonzero] = values


def _match_rows(root: Part, arrays: Mapping[str, Array]) -> None:
    """Call it once all fields are filled, since one part's count may give another's rows."""
    growing = [(name, part, field) for name, part, field in fields(root) if field in part.growing]
    for name, part, field in growing:
        if name in arrays and len(arrays[name]) != part.rows_used(field):
            raise inconsistent(f"{name} has the wrong number of rows")
    for name, part, field in growing:
        if name not in arrays:
            setattr(part, field, grown(getattr(part, field), part.rows_used(field)))


def constants_of(root: Part) -> dict[str, float | str]:
    return {name: value for _, part in owned(root) for name, value in part.constants.items()}


def require_constants(constants: Mapping[str, object], recorded: object) -> None:
    """Refuse a file whose arrays were made with other `constants`."""
    for name, ours in constants.items():
        if (theirs := recorded.get(name) if isinstance(recorded, dict) else None) != ours:
            raise InputError(
                f"The file was saved with the constant {name} = {theirs}, and here it is {ours}, "
                "so its numbers would be misread. Open it with the habitus and NumPy that saved it."
            )


def require_within(name: str, value: Any, low: float, high: float) -> None:
    """Refuse a restored index, or array of them, outside `low <= value < high`."""
    if not np.all((low <= value) & (value < high)):
        raise inconsistent(f"{name} is out of range")


def inconsistent(cause: str) -> InputError:
    return InputError(
        f"The saved file does not fit: {cause}. Load it with the environment and functions that "
        "it was trained with, or use another copy of the file."
    )
