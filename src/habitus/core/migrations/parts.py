"""Migrations of what several kinds of file hold: constants, hordes and scalers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.migrations.names import Arrays, holders

# Version 1 recorded none. These are the ones that hold for its arrays once they are migrated.
_CONSTANTS = {
    "abstraction_slots": 6,
    "average_rates": "(0.3, 0.1, 0.03, 0.01, 0.0)",
    "basis_cells": 4096,
    "curiosity_buckets": 65_521,
    "ending_size": 4.0,
    "error_windows": "(100, 1000)",
    "few_columns": 16,
    "fingerprint_multiplier": "0xd1342543de82ef95",
    "first_signature_key": 1.6369616873214543,
    "first_situation_grid": "([6, 2, 1, 7], 2, 0.6458941130666561)",
    "free_skill_buckets": 2**18,
    "generator": "SplitMix64",
    "integer_levels": 16,
    "lags": 4,
    "largest_grid": 32_749,
    "least_variance": 0.05**2,
    "model_signals": "reward 0, steps 1, ended 2, outcomes 3",
    "noted_steps": 128,
    "record_length": 1024,
    "scaled_deviations": 2.5,
    "scaled_limit": 3.0,
    "situation_reach": 2.0,
    "standard_deviation": 3.0,
    "tilings": "{1: (8, 10), 2: (16, 10), 3: (16, 6), 4: (32, 5), 5: (32, 4), 6: (32, 3)}",
    "trace_scalars": "scale peak follow_on square fade phase",
    "trail_size": 64,
    "unbounded_cells": 1021,
    "widest_levels": 95,
}


def to_version_2(details: dict[str, Any], arrays: Arrays) -> None:
    details["constants"] = dict(_CONSTANTS)
    for name in [name for name in arrays if name.endswith("scalars")]:
        arrays[name] = np.pad(arrays[name], ((0, 0), (0, 1)))  # The phase of each dither.
    for scaler in holders("variance", arrays):
        _trust_bounds(f"{scaler}.bounds", arrays.pop(f"{scaler}.seen"), arrays)
        if scaler.endswith(".tiles"):
            _trust_bounds(f"{scaler}.whole_bounds", 0, arrays)


def _trust_bounds(section: str, seen: ArrayLike, arrays: Arrays) -> None:
    """What has been learned rests on the bounds, so they are kept as they are."""
    record = {"trusted": True, "seen": seen, "samples": 0, "record": np.zeros((0, 7))}
    arrays |= {f"{section}.{name}": np.array(value) for name, value in record.items()}
