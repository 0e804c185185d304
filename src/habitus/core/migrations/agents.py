"""Migrations of saved agents."""

from typing import Any

from habitus.core.part import Array


def to_version_2(details: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Nothing has changed."""
