"""A tree of parts as named arrays, and back."""

from typing import Any

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array, Part


def snapshot(root: Part) -> dict[str, Array]:
    """Every saved field under its dotted name. The arrays are views, not copies."""
    arrays = {}
    for prefix, part in root.parts():
        for name in part.saved:
            value = np.asarray(getattr(part, name))
            arrays[prefix + name] = value[: part.rows_used(name)] if name in part.growing else value
    return arrays


def restore(root: Part, arrays: dict[str, Array]) -> None:
    """Fill a newly built `root` from a snapshot, refusing one that does not fit it."""
    if odd := set(arrays) ^ set(snapshot(root)):
        raise inconsistent(f"{min(odd)} is {'not expected' if min(odd) in arrays else 'missing'}")
    for prefix, part in root.parts():
        for name in part.saved:
            given, built = arrays[prefix + name], np.asarray(getattr(part, name))
            fixed = slice(1 if name in part.growing else 0, None)
            form = given.dtype, given.ndim, given.shape[fixed]
            if form != (built.dtype, built.ndim, built.shape[fixed]):
                raise inconsistent(
                    f"{prefix}{name} is {given.dtype}{list(given.shape)}, "
                    f"not {built.dtype}{list(built.shape)}"
                )
            if not np.isfinite(given).all():
                raise inconsistent(f"{prefix}{name} is not finite")
            if name in part.growing:
                setattr(part, name, given.copy())
            elif given.ndim:
                built[...] = given  # In place, because other parts may hold the same array.
            else:
                setattr(part, name, given.item())
        for name in set(part.growing) & set(part.saved):
            if len(getattr(part, name)) != part.rows_used(name):
                raise inconsistent(f"{prefix}{name} has the wrong number of rows")
        part.restored()


def require_within(name: str, value: Any, low: float, high: float) -> None:
    """Refuse a restored index, or array of them, outside `low <= value < high`."""
    if not np.all((low <= value) & (value < high)):
        raise inconsistent(f"{name} is out of range")


def inconsistent(cause: str) -> InputError:
    return InputError(
        f"The saved file does not fit: {cause}. Load it with the environment and functions that "
        "it was trained with, or use another copy of the file."
    )
