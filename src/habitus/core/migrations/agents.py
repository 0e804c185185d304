"""Migrations of saved agents. What is new leaves each of them acting as it did."""

from typing import Any

import numpy as np

from habitus.core.migrations.names import Arrays, holders

# New arrays that start as in a new agent; one that grows gets rows of zeros. `*` is any text.
_BLANK = (
    "*.advice",
    "*.for_reward",
    "*.model.streaks",
    "*.advised",
    "*.guidance",
    "*.gaps",
    "*.logged.*",
    "habit.dyna.largest",
    "models.visits",
)
_BLANK_BY_KIND = {
    "habs": ("state.*", "options.*", "models.*"),
    "engine": ("habit.usual.*", "turns.*"),
}

# New numbers that start otherwise. Beside each array with the first name go these.
_NEW_NUMBERS: dict[str, dict[str, float]] = {
    "announced": {"credit": 0},
    "discounts": {"largest": 0.0},
    "quickest": {"unit": 1.0},
}
_REMEMBERED = ("taken", "rewards", "bonuses", "ends", "winners", "masks")


def to_version_2(kind: str, details: dict[str, Any], arrays: Arrays) -> None:
    details |= {"examples": [], "blank": [*_BLANK, *_BLANK_BY_KIND.get(kind, ())]}
    for beside, numbers in _NEW_NUMBERS.items():
        for section in holders(beside, arrays):
            arrays |= {f"{section}.{name}": np.array(value) for name, value in numbers.items()}
    for model in holders("shares", arrays):
        arrays[f"{model}.scales"] = np.ones(len(arrays[f"{model}.visits"]))
    for replay in holders("noted", arrays):
        _keep_replay(replay, details["settings"], arrays)
    if not len(arrays.get("state.predictions.memory", ())):
        _drop("state.predictions.", arrays)
    if kind == "habs":
        _habs(arrays)
    elif kind == "engine":
        _engine(details["settings"], arrays)


def _habs(arrays: Arrays) -> None:
    """It had no state apart from its habit's, and no models of its options."""
    action = arrays["habit.action" if "habit.action" in arrays else "habit.replay.action"]
    arrays["state.action"] = np.array(max(int(action), 0))
    arrays["training.unfinished"] = np.array(arrays["training.action"] >= 0)


def _engine(settings: dict[str, Any], arrays: Arrays) -> None:
    """It had no skills of its own, and always trusted its habit."""
    settings["skills"] = {"most": 0}
    arrays["habit.usual.informed"] = np.array(True)
    unfinished = arrays["training.unfinished"] | arrays.pop("training.abandoned")
    arrays["training.unfinished"] = np.array(unfinished)
    if not (options := settings["options"]):
        _drop(("options.tables.", "options.subtasks."), arrays)
    for option in options if isinstance(options, list) else ():
        if (option["hierarchy"] or {}).get("agent") == "habs":
            option["hierarchy"]["settings"]["skills"]["gigabytes"] = 1000


def _drop(sections: str | tuple[str, ...], arrays: Arrays) -> None:
    """For parts that were built even when they had nothing to hold."""
    for name in [name for name in arrays if name.startswith(sections)]:
        del arrays[name]


def _keep_replay(replay: str, settings: dict[str, Any], arrays: Arrays) -> None:
    """The memory keeps its length, and its rows that were never written are no longer stored."""
    learner = settings["habit" if replay.startswith("habit.") else "skills"]
    slots, seen = len(arrays[f"{replay}.taken"]), int(arrays[f"{replay}.seen"])
    longest = learner["memory"] if "gigabytes" in learner else 0  # Layers share their settings.
    learner |= {"memory": max(slots, longest), "gigabytes": 1000, "averaging": 0.003}
    for name in _REMEMBERED:
        arrays[f"{replay}.{name}"] = arrays[f"{replay}.{name}"][: seen + 1]
