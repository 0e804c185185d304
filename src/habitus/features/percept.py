"""What an agent perceives now, checked before any learner reads it."""

import math
from typing import ClassVar

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part, Sections, grown
from habitus.features.columns import Columns
from habitus.features.integers import EXACT
from habitus.features.states import UNSEEN, States

FINE, LARGE, EMPTY_MASK, ODD_MASK = -1, -2, -3, -4
MARKERS = (-999.0, -9999.0, -99999.0)
_LARGEST = 1e30  # Beyond this, squares and float32 features overflow.


class Percept(Part):
    """The `reading`, and the `mask` of allowed actions.

    Masked actions are never tried, so their values mean nothing. For discrete observations the
    masks are remembered, which keeps `predict` right when its caller has none to give.
    """

    saved: ClassVar = {"allowed": "known_masks"}
    growing = ("known_masks",)
    episodic = ("reading", "previous")

    def __init__(self, columns: Columns, observed: int, given: int, mask: Array) -> None:
        """The first `observed` columns are the observation's; up to `given`, its functions'."""
        self.reading, self.mask = np.zeros(len(columns)), mask
        kinds, low, high = columns.kinds[:given], columns.low[:given], columns.high[:given]
        # A function may answer 0 now and 0.5 later, and a Box's bounds are only a hint.
        self.whole = (kinds != "real") & (np.arange(given) < observed)
        self.low = np.where(kinds == "category", low, -np.inf)
        self.high = np.where(kinds == "category", high, np.inf)
        self.open_below, self.previous = np.flatnonzero(np.isinf(low)), np.zeros(given)
        self.discrete = bool(self.whole[:observed].all())
        self.offered, self.masked = np.ones(len(mask)), False
        """The mask that came beside the observation, and whether one did."""
        self.mask_columns = columns.action_mask(len(mask))
        self.states = States(np.arange(observed))
        self.known_masks = np.ones((1, len(mask)), np.bool_)

    def owns(self) -> Sections:
        return {self.states: "states"}

    def rows_used(self, name: str) -> int:
        return self.states.count

    def reserve(self, steps: int) -> None:
        self.known_masks = grown(self.known_masks, self.states.count + steps)

    @kernel
    def fault(self, learning: bool, ended: bool) -> int:
        """The first column that cannot be used, else `LARGE` or what `settle_mask` returns."""
        reading, large = self.reading, False
        for column in range(len(self.low)):
            value = reading[column]
            if not abs(value) < EXACT:
                if not math.isfinite(value):
                    return column
                reading[column], large = min(max(value, -_LARGEST), _LARGEST), True
            if self.whole[column] and not (
                self.low[column] <= value <= self.high[column] and value == np.floor(value)
            ):
                return column
        for suspect in self.open_below:
            if reading[suspect] in MARKERS and self.previous[suspect] > reading[suspect] / 10:
                return int(suspect)
            self.previous[suspect] = reading[suspect]
        return LARGE if large else self.settle_mask(learning, ended)

    @kernel
    def settle_mask(self, learning: bool, ended: bool) -> int:
        """Allow the actions that every source of a mask allows."""
        mask, allowed, in_reading = self.mask, 0, len(self.mask_columns) > 0
        recall = not (self.masked or learning or in_reading) and self.states.count > 1
        row = self.states.row(self.reading, False) if recall else UNSEEN
        for action in range(len(mask)):
            beside = self.offered[action] if self.masked else 1.0
            within = self.reading[self.mask_columns[action]] if in_reading else 1.0
            if beside * (1 - beside) != 0 or within * (1 - within) != 0:
                return ODD_MASK
            mask[action] = beside * within != 0 and self.known_masks[row, action]
            allowed += mask[action]
        if not allowed and (self.masked or in_reading) and not ended:
            return EMPTY_MASK
        if not allowed:
            mask[:] = True
        elif self.masked and learning and self.discrete:
            row = self.states.row(self.reading, True)
            for action in range(len(mask)):
                self.known_masks[row, action] |= mask[action]
        return FINE
