"""Abstract states that nobody wrote: coarser copies of some columns, and the choice of those."""

import math

import numpy as np

from habitus.core.jit import kernel
from habitus.core.part import Array, Part
from habitus.core.snapshot import require_within

SLOTS = 6
UNUSED = -1
_STEPS_A_CELL, _MOST_CELLS = 6, 16
_RELIABLE, _RARE = 0.95, 0.05


class Quantiser(Part):
    """Writes which cell each source column is in, and where in that cell.

    Cells are closed at the top, so a 0-or-1 flag stays a flag however wide they are.
    """

    saved = ("sources", "origins", "widths")

    def __init__(
        self, sources: Array, width: float, cells: Array, offsets: Array, readable: int
    ) -> None:
        self.sources, self.readable = sources.copy(), readable
        self.cells, self.offsets = cells, offsets
        self.origins, self.widths = np.zeros(len(sources)), np.full(len(sources), float(width))

    def restored(self) -> None:
        require_within("a quantised column", self.sources, UNUSED, self.readable)
        require_within("a cell's width", self.widths, 1e-30, 1e300)

    @kernel
    def apply(self, reading: Array) -> None:
        for i in range(len(self.sources)):
            source = self.sources[i]
            place = (
                0.0 if source == UNUSED else (reading[source] - self.origins[i]) / self.widths[i]
            )
            cell = np.ceil(place)
            reading[self.cells[i]] = cell
            reading[self.offsets[i]] = 0.0 if source == UNUSED else 2 * (place - cell) + 1


class EffectCounts(Part):
    """Finds the columns that define behaviour: each action's most lasting, reliable effect.

    A column is a reliable effect of an action if it changes whenever that action changes
    anything. Moving always changes the position, but only sometimes a given radar sector.
    """

    saved = ("steps", "last", "lowest", "highest", "smallest", "squares", "changes", "effects")
    episodic = ("last",)

    def __init__(self, candidates: Array, actions: int, spans: Array, whole: Array) -> None:
        self.candidates, self.spans, self.steps = candidates, spans, 0
        self.whole = whole
        self.last, self.squares = np.zeros(len(candidates)), np.zeros(len(candidates))
        self.lowest = np.full(len(candidates), 1e300)
        self.smallest = np.full(len(candidates), 1e300)
        self.highest = -self.lowest
        self.changes, self.effects = np.zeros((actions, len(candidates))), np.zeros(actions)

    @kernel
    def note(self, reading: Array, action: int) -> None:
        """Count what `action` changed. It is −1 at the start of an episode."""
        any_change = False
        for i in range(len(self.candidates)):
            value = reading[self.candidates[i]]
            change, self.last[i] = abs(value - self.last[i]), value
            self.lowest[i] = min(self.lowest[i], value)
            self.highest[i] = max(self.highest[i], value)
            if action >= 0 and change:
                any_change = True
                self.changes[action, i] += 1
                self.squares[i] += change**2
                self.smallest[i] = min(self.smallest[i], change)
        if action >= 0:
            self.steps += 1
            self.effects[action] += any_change

    def extend(self, quantiser: Quantiser, context: Quantiser) -> bool:
        """Add the columns that have earned a place. Earlier ones stay, and so do their skills.

        `context` gets a column that plans depend on, but that is no part of a behaviour.
        """
        added, counts = False, self.changes.sum(axis=0)
        reliable = (self.changes >= _RELIABLE * self.effects[:, None]) & (self.changes > 0)
        effects = np.flatnonzero(reliable.any(axis=0))
        chosen = np.flatnonzero(np.isin(self.candidates, quantiser.sources)).tolist()
        for i in sorted(effects.tolist(), key=self._speed):
            if self._is_context(i) and context.sources[0] == UNUSED:
                context.sources[0], added = self.candidates[i], True
            # Columns that jump together, such as a count and its flag, say the same thing.
            twin = counts[i] < _RARE * self.steps and any(counts[i] == counts[j] for j in chosen)
            if i in chosen or twin or len(chosen) == SLOTS or not (width := self._width(i)):
                continue
            slot = len(chosen)
            quantiser.sources[slot], quantiser.widths[slot] = self.candidates[i], width
            quantiser.origins[slot] = self.lowest[i] - min(self.smallest[i], width) / 2
            chosen.append(i)
            added = True
        return added

    def _is_context(self, i: int) -> bool:
        """Whether it seldom changes but has too many values to define behaviour."""
        rare = self.changes[:, i].sum() < _RARE * self.steps
        return rare and self.whole[i] and not self._width(i)

    def _span(self, i: int) -> float:
        seen = self.highest[i] - self.lowest[i]
        return self.spans[i] if self.spans[i] < 100 * seen else seen

    def _speed(self, i: int) -> float:
        return self.squares[i] / self._span(i) ** 2

    def _width(self, i: int) -> float:
        """A cell's width in column `i`, or 0 if no width makes it both slow and telling."""
        count, seen = self.changes[:, i].sum(), self.highest[i] - self.lowest[i]
        if count < _RARE * self.steps:
            unit = 1.0 if self.whole[i] else self.smallest[i]
            return unit if self._span(i) <= _MOST_CELLS * unit else 0.0
        width = _STEPS_A_CELL * math.sqrt(self.squares[i] / count)
        return max(width, self._span(i) / _MOST_CELLS) if seen > 1.5 * width else 0.0
