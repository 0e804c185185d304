"""Naming skills after what they change."""

from collections.abc import Sequence

import numpy as np

from habitus.core.part import Array

_COMMITTED = 0.5  # The length of a centre whose behaviours mostly agree.
_MOST_CHANGES = 3

Words = tuple[str, str]
"""For a fall of one column, and for a rise."""


def change_words(name: str, is_flag: bool) -> Words:
    if name == "ended":
        return "ended down", "finish"
    return (f"{name} lost", f"{name} gained") if is_flag else (f"{name} down", f"{name} up")


def name_skills(centres: Array, words: Sequence[Words]) -> list[str]:
    """Each skill's largest change. Where several share one, the purest is called by it alone.

    The others add their next largest changes or, if that does not tell them apart, their number.
    """
    names: dict[int, str] = {}
    changes = centres[:, : len(words)]
    for skill in np.argsort(-np.abs(changes).max(axis=1, initial=0), kind="stable").tolist():
        committed = np.linalg.norm(centres[skill]) >= _COMMITTED
        parts = _changes(changes[skill], words) if committed else ["uncommitted"]
        choices = parts[0], ", ".join(parts), f"{', '.join(parts)} ({skill})"
        names[skill] = next(name for name in choices if name not in names.values())
    return [names[skill] for skill in range(len(centres))]


def _changes(centre: Array, words: Sequence[Words]) -> list[str]:
    sizes = np.abs(centre)
    largest = np.argsort(-sizes, kind="stable")[:_MOST_CHANGES]
    return [words[i][int(centre[i] > 0)] for i in largest if sizes[i] >= sizes.max() / 3]
