"""Telling a long log, which has a row for each time and sensor, from a wide one with labels."""

import re
from itertools import compress

import numpy as np
import pandas as pd

from habitus.core.part import Array
from habitus.streams.logs.sources import Cells

_SENSOR = "sensor|device|entity|meter|node|station|probe|host|metric|topic|measurement|field|series"
_SURE = re.compile(rf"(?i)(.*\.|_)?({_SENSOR}|variable|parameter)[ _.-]?(name|type|(?P<id>id))?")
_LIKELY = re.compile(
    rf"(?i)(.*[ _.])?(name|id)|{_SENSOR}|location|site|room|channel|tag|key|signal"
)


def find_keys(cells: Cells, names: list[str], valued: bool, times: Array) -> tuple[list[str], bool]:
    """Those of `names` that tell each row's sensor, and whether that is only a guess.

    A name can show it, the more so if the log is `valued`: it has a column named like `value`.
    """
    numbers = cells.numbers(names)
    text = {*compress(names, np.isinf(numbers).mean(axis=0) >= 0.5)}
    labels = text | {*compress(names, (np.floor(numbers) == numbers).all(axis=0))}
    likely = {name for name in labels if _LIKELY.fullmatch(name)}
    keys = [n for n in labels if (m := _SURE.fullmatch(n)) and (n in text or m["id"])]
    keys += [name for name in likely & text if valued and name.lower() != "id"]
    codes = {name: np.asarray(cells.text([name]).dictionary_encode().indices) for name in labels}
    # A label repeats, and plain numbers are one only if all of them can come at the same time.
    half, at_once = len(times) / 2, np.unique(times, return_counts=True)[1].max()
    most = {name: half if name in text | likely else min(half, at_once) for name in labels}
    suspects = [n for n in names if n in labels and n not in keys and 0 < codes[n].max() < most[n]]
    suspects = sorted(suspects, key=lambda name: (name not in likely, name not in text))[:12]
    switches = {name: np.diff(codes[name], prepend=0) != 0 for name in suspects}

    def steps(values: Array, found: list[str]) -> pd.Series:
        groups = [np.zeros(len(values)), *(codes[name] for name in keys + found)]
        return pd.Series(values).groupby(groups).diff()

    def are_enough(found: list[str]) -> bool:
        return 10 * (steps(times, found) <= 0).sum() < clashes

    def has_levels(name: str) -> bool:
        """Whether a row is much nearer to the last with its label than to the row above."""
        level = np.nansum(numbers[:, [n not in [*text, name] for n in names]], axis=1)
        own, above = (steps(level, found).abs()[switches[name]].median() for found in ([name], []))
        return 3 * own < above

    clashes = (steps(times, []) <= 0).sum() if suspects else 0
    if clashes and are_enough(found := suspects):
        for name in suspects[::-1]:
            found = rest if are_enough(rest := [n for n in found if n != name]) else found
        found = [name for name in found if switches[name].sum() <= 4 * clashes]
        guess = not {*found} <= text | likely
    else:  # Sensors that take turns may have times of their own.
        turning = [n for n in suspects if switches[n].sum() > max(2 * codes[n].max(), half / 5)]
        found = [n for n in turning if n in likely & text or (n in text | likely and has_levels(n))]
        guess = not (valued or {*found} <= likely)
    return [name for name in names if name in keys + found], guess
