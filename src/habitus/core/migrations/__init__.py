"""Bringing an older file's details and arrays up to date, in place. Nothing here builds a part."""

from typing import Any

from habitus.core.migrations import agents, parts, predictor
from habitus.core.part import Array


def to_version_2(kind: str, details: dict[str, Any], arrays: dict[str, Array]) -> None:
    parts.to_version_2(arrays)
    if kind != "Horde":
        (predictor if kind == "Predictor" else agents).to_version_2(details, arrays)
