"""Migrations of the parts that several kinds of file hold: hordes and scalers."""

import numpy as np

from habitus.core.part import Array


def to_version_2(arrays: dict[str, Array]) -> None:
    for key in list(arrays):
        path, _, name = key.rpartition(".")
        if name == "clocks":  # Each question gains the phase of its dither.
            arrays[key] = np.pad(arrays[key], ((0, 0), (0, 1)))
        elif name == "variance" and path.endswith((".scaler", ".reals")):
            _trust_bounds(path, arrays.pop(f"{path}.seen"), arrays)
            if path.endswith(".scaler"):
                _trust_bounds(path.removesuffix(".scaler"), np.array(0), arrays)


def _trust_bounds(path: str, seen: Array, arrays: dict[str, Array]) -> None:
    """What has been learned rests on the bounds, so they are kept as they are."""
    record = {"trusted": True, "seen": seen, "samples": 0, "record": np.zeros((0, 7))}
    arrays |= {f"{path}.bounds.{name}": np.array(value) for name, value in record.items()}
