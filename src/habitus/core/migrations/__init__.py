"""Bringing an older file's details and arrays up to date, in place. Nothing here builds a part."""

from typing import Any

from habitus.core.migrations import agents, horde, predictor
from habitus.core.part import Array


def to_version_2(kind: str, details: dict[str, Any], arrays: dict[str, Array]) -> None:
    {"Horde": horde, "Predictor": predictor}.get(kind, agents).to_version_2(details, arrays)
