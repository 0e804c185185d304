"""Migrations of saved predictors."""

from typing import Any

import numpy as np

from habitus.core.migrations.names import Arrays

_LIMIT = 3000.0
"""What false alarms raise the limit to at horizon 1, on a signal that rests between jumps. Starting
from there keeps such a signal's predictions as they were, and a limit that is too high fades.
"""


def to_version_2(details: dict[str, Any], arrays: Arrays) -> None:
    """Version 1 had no time zones, late signals or guard, and one member less in the blend."""
    details["clock"] = {"clocked": details.pop("clocked")}
    details["stages"] = [len(details["signals"])] if arrays else []
    details["open"] = False
    if arrays:
        _add_support(arrays, len(details["actions"]), len(details["horizons"]))
        _add_member(arrays)
        _add_guard(arrays)


def _add_support(arrays: Arrays, actions: int, horizons: int) -> None:
    """An action visited one tile of each grid each time. The lengths of its runs are unknown."""
    visits, grids = arrays["what_if.behaviour.visits"], len(arrays["situation.active"])
    arrays["support.taken"] = visits.sum(axis=1) / grids
    arrays["support.seconds"] = np.zeros(actions)
    arrays["support.runs"], arrays["support.longest"] = np.zeros((2, actions, 2))
    arrays["support.answers"] = np.zeros(actions * horizons)


def _add_member(arrays: Arrays) -> None:
    """It has no weight, and as much noise as all the others, so it earns weight only slowly."""
    for name in ("matrix", "vector", "traces", "weights", "before"):
        array = arrays[f"on_policy.blend.{name}"]
        grown = [(0, 0), *[(0, 1)] * (array.ndim - 2), (0, 0)]
        arrays[f"on_policy.blend.{name}"] = np.pad(array, grown)
    noise = arrays["on_policy.blend.noise"]
    arrays["on_policy.blend.noise"] = np.append(noise, noise.sum(axis=2, keepdims=True), axis=2)


def _add_guard(arrays: Arrays) -> None:
    predictions, (lowest, highest) = arrays["surprise.before"], arrays["steady.bounds"]
    zeros = np.zeros_like(predictions)
    before = np.stack([predictions, zeros + arrays["steady.reading"]], axis=1)
    limits = _LIMIT * np.maximum(1 - arrays["on_policy.gamma"], 0.01)
    fields = {
        "before": before,
        "rounds": np.zeros((len(zeros), 2)),
        "reach": zeros + 1.5 * (highest - lowest),
        "alarm.limit": zeros + limits[:, None],
    }
    fields |= dict.fromkeys(("errors", "squares"), np.zeros_like(before))
    fields |= dict.fromkeys(("waited", "restarts"), zeros)
    fields |= {f"alarm.{name}": zeros for name in ("evidence", "peak", "regret", "age", "until")}
    arrays |= {f"on_policy.guard.{name}": array for name, array in fields.items()}
    arrays["steady.still"] = np.zeros(len(lowest))
    arrays["steady.finest"] = np.sqrt(arrays["steady.typical"])
