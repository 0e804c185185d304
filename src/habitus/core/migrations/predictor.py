"""Migrations of saved predictors."""

from typing import Any

import numpy as np

from habitus.core.part import Array


def to_version_2(details: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Version 1 knew no time zones, no signals that joined later, and no runs of an action."""
    details["clock"] = {"clocked": details.pop("clocked")}
    details["stages"] = [len(details["signals"])] if arrays else []
    if not arrays:
        return
    actions, horizons = len(details["actions"]), len(details["horizons"])
    # Each time that an action was taken, it visited one tile of each grid.
    visits, grids = arrays["what_if.behaviour.visits"], len(arrays["situation.active"])
    arrays["support.taken"] = visits.sum(axis=1) / grids
    arrays["support.runs"], arrays["support.longest"] = np.zeros((2, actions, 2))
    arrays["support.answers"] = np.zeros(actions * horizons)
