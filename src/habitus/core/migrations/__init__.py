"""Bringing an older file's details and arrays up to date, in place. Nothing here imports a part."""

from typing import Any

from habitus.core.migrations import agents, names, parts, predictor
from habitus.core.migrations.names import Arrays


def to_version_2(kind: str, details: dict[str, Any], arrays: Arrays) -> None:
    names.to_version_2(kind, arrays)
    parts.to_version_2(details, arrays)
    if kind == "Predictor":
        predictor.to_version_2(details, arrays)
    elif kind != "Horde":
        agents.to_version_2(kind, details, arrays)
