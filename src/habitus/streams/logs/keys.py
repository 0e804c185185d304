"""Telling a long log, which has a row for each time and sensor, from a wide one with labels."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from habitus.core.part import Array
from habitus.streams.logs.layout import matching
from habitus.streams.logs.sources import Cells

_SENSOR = "sensor|device|entity|meter|node|station|probe|host|metric|topic|measurement|field|series"
_SURE = re.compile(rf"(?i)(.*\.|_)?({_SENSOR}|variable|parameter)[ _.-]?(name|type|(?P<id>id))?")
_LIKELY = re.compile(
    rf"(?i)(.*[ _.])?(name|id)|{_SENSOR}|location|site|room|channel|tag|key|signal"
)


def find_keys(cells: Cells, names: list[str], valued: bool, times: Array) -> tuple[list[str], str]:
    """Those of `names` that tell each row's sensor, and a question if that is only a guess.

    A name can show it, the more so if the log is `valued`: it has a column named like `value`.
    """
    numbers = cells.numbers(names)
    text = {*compress(names, np.isinf(numbers).mean(axis=0) >= 0.5)}
    labels = text | {*compress(names, np.sum(numbers > np.floor(numbers), axis=0) == 0)}
    likely = {name for name in labels if _LIKELY.fullmatch(name)}
    keys = [n for n in labels if (m := _SURE.fullmatch(n)) and (n in text or m["id"])]
    keys += [name for name in likely & text if valued and name.lower() != "id"]
    rows = _Groups(cells, labels, keys, times)
    suspects = [n for n in names if n in labels and n not in keys and rows.repeat(n)]
    units = matching("units?|uom", suspects)  # They may part the sensors too, but name them badly.
    suspects = sorted(suspects, key=lambda n: (n not in likely, n in units, n not in text))[:12]
    if found := rows.parting([n for n in suspects if n in text or rows.come_together(n)]):
        guess = not {*found} <= text | likely
    else:  # Sensors that take turns may have times of their own.
        for name in filter(rows.take_turns, [n for n in suspects if n in text | likely]):
            level = np.nansum(numbers[:, [n not in [*text, name] for n in names]], axis=1)
            if name in likely & text or rows.have_levels(name, level):
                found.append(name)
        guess = not (valued or {*found} <= likely)
    listed = ",".join(keys := [name for name in names if name in keys + found])
    question = f"Does {listed} tell the sensor? Give --keys {listed!r} or --keys none."
    return keys, question if guess else ""


class _Groups:
    """How a label divides the rows, beyond the `keys` that are certain."""

    def __init__(self, cells: Cells, labels: set[str], keys: list[str], times: Array) -> None:
        self.codes = {n: np.asarray(cells.text([n]).dictionary_encode().indices) for n in labels}
        self.keys, self.times = keys, times

    def repeat(self, name: str) -> bool:
        return 1 < self._count(name) <= len(self.times) / 2

    def come_together(self, name: str) -> bool:
        """Whether most of its values come at each time."""
        return self._count(name) * len(np.unique(self.times)) <= 1.5 * len(self.times)

    def take_turns(self, name: str) -> bool:
        return self._switches(name).sum() >= max(2 * self._count(name) - 1, len(self.times) / 10)

    def have_levels(self, name: str, level: Array) -> bool:
        """Whether a row is much nearer to the last one with its label than to the row above."""
        switches = self._switches(name)
        own, above = (self._steps(level, by).abs()[switches].median() for by in ([name], []))
        return switches.sum() >= 5 and above > own * (3 if switches.sum() >= 20 else 20)

    def parting(self, names: list[str]) -> list[str]:
        """The fewest labels that give each sensor its own rising times, where it has none."""
        clashes = self._clashes([]) if names else 0
        if not clashes or 10 * self._clashes(names) >= clashes:
            return []
        for name in names[::-1]:
            rest = [other for other in names if other != name]
            names = rest if 10 * self._clashes(rest) < clashes else names
        return [name for name in names if self._switches(name).sum() <= 4 * clashes]

    def _count(self, name: str) -> int:
        return self.codes[name].max() + 1

    def _switches(self, name: str) -> Array:
        return np.diff(self.codes[name], prepend=0) != 0

    def _steps(self, values: Array, names: list[str]) -> pd.Series:
        groups = [np.zeros(len(values)), *(self.codes[name] for name in self.keys + names)]
        return pd.Series(values).groupby(groups).diff()

    def _clashes(self, names: list[str]) -> int:
        return (self._steps(self.times, names) <= 0).sum()
