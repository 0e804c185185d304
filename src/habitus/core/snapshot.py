"""A tree of parts as named arrays, and back. Each `Part` declares the names of what it holds."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array, Part, grown


def owned(root: Part, section: str = "") -> Iterator[tuple[str, Part]]:
    """`root` and all that it owns, inner first, each with the section that it was given."""
    for part, name in root.owns().items():
        yield from owned(part, dotted(section, name))
    yield section, root


def fields(root: Part) -> Iterator[tuple[str, Part, str]]:
    """For each saved field, its array's name, its part and its attribute."""
    for section, part in owned(root):
        for name in part.saved:
            attribute = part.saved[name] if isinstance(part.saved, dict) else name
            yield dotted(section, part.section, name), part, attribute


def dotted(*names: str) -> str:
    return ".".join(filter(None, names))


def corner(array: Array, shape: Sequence[int]) -> Array:
    return array[(*map(slice, shape), ...)]


def snapshot(root: Part) -> dict[str, Array]:
    """What is in use of every saved field. The arrays are views, not copies."""
    arrays, corners = {}, _corners(root)
    for name, part, attribute in fields(root):
        used = [part.rows_used(attribute)] if attribute in part.growing else corners.get(name, ())
        arrays[name] = corner(np.asarray(getattr(part, attribute)), used)
    return arrays


def restore(root: Part, arrays: Mapping[str, Array], blank: Sequence[str] = ()) -> None:
    """Fill a newly built `root` from a snapshot, refusing one that does not fit it.

    A field whose name matches a pattern in `blank` may be missing, and then stays as it was built.
    """
    corners = _corners(root)
    if extra := set(arrays) - {name for name, _, _ in fields(root)}:
        raise inconsistent(f"{min(extra)} is not expected")
    for name, part, attribute in fields(root):
        if name in arrays:
            _fill(name, part, attribute, arrays[name], name in corners)
        elif not any(fnmatchcase(name, pattern) for pattern in blank):
            raise inconsistent(f"{name} is missing")
    _match_rows(root, arrays)
    for _, part in owned(root):
        part.restored()


def _match_rows(root: Part, arrays: Mapping[str, Array]) -> None:
    """Call it once all fields are filled, since one part's count may give another's rows."""
    growing = [(name, part, field) for name, part, field in fields(root) if field in part.growing]
    for name, part, field in growing:
        if name in arrays and len(arrays[name]) != part.rows_used(field):
            raise inconsistent(f"{name} has the wrong number of rows")
    for name, part, field in growing:
        if name not in arrays:
            setattr(part, field, grown(getattr(part, field), part.rows_used(field)))


def _corners(root: Part) -> dict[str, tuple[int, ...]]:
    return {
        dotted(section, name): shape
        for section, part in owned(root)
        for name, shape in part.corners().items()
    }


def _fill(name: str, part: Part, attribute: str, given: Array, is_corner: bool) -> None:
    built, grows = np.asarray(getattr(part, attribute)), attribute in part.growing
    into = corner(built, given.shape[: built.ndim]) if is_corner else built
    fixed = slice(int(grows), None)
    if (given.dtype, given.ndim, given.shape[fixed]) != (into.dtype, into.ndim, into.shape[fixed]):
        raise inconsistent(
            f"{name} is {given.dtype}{list(given.shape)}, not {built.dtype}{list(built.shape)}"
        )
    if not np.isfinite(given).all():
        raise inconsistent(f"{name} is not finite")
    if grows:
        setattr(part, attribute, given.copy())
    elif is_corner:  # Zeros take no memory until they are written.
        np.copyto(into, given, where=given.view(f"u{given.itemsize}") != 0)
    elif given.ndim:
        into[...] = given  # In place, because other parts may hold the same array.
    else:
        setattr(part, attribute, given.item())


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
