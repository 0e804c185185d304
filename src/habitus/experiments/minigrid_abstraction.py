"""An example abstraction for MiniGrid, made from its standard 7 × 7 view alone."""

from collections.abc import Mapping
from typing import NamedTuple

from habitus.core.part import Array

_EMPTY, _DOOR, _BALL, _GOAL = 1, 4, 6, 8
_OPEN = 0


class Progress(NamedTuple):
    load: bool
    open_door: bool
    goal_in_sight: bool
    door_ahead: bool


def progress(observation: Mapping[str, Array]) -> Progress:
    """Am I carrying something? Do I see an open door? A goal or ball? Do I face a shut door?"""
    kinds, states = observation["image"][..., 0], observation["image"][..., 2]
    # The agent's own cell, (3, 6), shows what it carries. Searching bytes beats NumPy on 49 cells.
    seen = kinds.tobytes()
    return Progress(
        load=kinds[3, 6] != _EMPTY,
        open_door=_DOOR in seen and _OPEN in states[kinds == _DOOR].tobytes(),
        goal_in_sight=_GOAL in seen or _BALL in seen,
        door_ahead=kinds[3, 5] == _DOOR and states[3, 5] != _OPEN,
    )
