"""Migrations of saved agents."""

from typing import Any

import numpy as np

from habitus.core.part import Array

# Beside an array with the first name go these. Each leaves the agent acting as it did.
_NEW_NUMBERS: dict[str, dict[str, float]] = {
    "announced": {"credit": 0},
    "discounts": {"largest": 0.0},
    "look_aheads": {"largest": 0.0},
    "prize": {"unit": 1.0},
}
_REMEMBERED = ("taken", "rewards", "bonuses", "ends", "winners", "masks")


def to_version_2(details: dict[str, Any], arrays: dict[str, Array]) -> None:
    details["examples"] = []
    for key in list(arrays):
        path, _, name = key.rpartition(".")
        for new, value in _NEW_NUMBERS.get(name, {}).items():
            arrays[f"{path}.{new}"] = np.array(value)
        if name == "edges":
            arrays[f"{path}.shares"] = arrays.pop(f"{path}.weights")
            arrays[f"{path}.scales"] = np.ones(len(arrays[f"{path}.visits"]))
        elif name == "noted":
            _keep_replay(path, details["settings"], arrays)
    options = details["settings"].get("options")
    for option in options if isinstance(options, list) else ():
        if (option["hierarchy"] or {}).get("agent") == "habs":
            option["hierarchy"]["settings"]["skills"]["gigabytes"] = 1000


def _keep_replay(path: str, settings: dict[str, Any], arrays: dict[str, Array]) -> None:
    """The memory keeps its length, and its rows that were never written are no longer stored."""
    learner = settings["habit" if ".habit." in path else "skills"]
    slots = len(arrays[f"{path}.taken"])
    longest = learner["memory"] if "gigabytes" in learner else 0  # Layers share their settings.
    learner |= {"memory": max(slots, longest), "gigabytes": 1000, "averaging": 0.003}
    for name in _REMEMBERED:
        arrays[f"{path}.{name}"] = arrays[f"{path}.{name}"][: int(arrays[f"{path}.seen"]) + 1]
