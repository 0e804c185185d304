"""Telling a long log, which has a row for each time and sensor, from a wide one with labels."""

import re

import numpy as np
import pandas as pd

from habitus.core.part import Array
from habitus.streams.logs.sources import Cells

_SENSOR = "sensor|device|entity|meter|node|station|probe|host|metric|topic|measurement|field|series"
_SURE = re.compile(rf"(?i)(.*\.|_)?({_SENSOR}|variable|parameter)[ _.-]?(name|type|(?P<id>id))?")
_LIKELY = re.compile(rf"(?i).*(name|id)|{_SENSOR}|location|site|room|channel|tag|key|signal|type")


def find_keys(
    cells: Cells, others: list[str], value: list[str], times: Array
) -> tuple[list[str], str]:
    """The columns that tell each row's sensor, and a question if that is only a guess."""
    table = pd.DataFrame(cells.numbers(others), columns=others)
    text, whole = np.isinf(table).mean() >= 0.5, (table % 1 == 0).all()
    labels = [n for n in others if (text[n] or whole[n]) and n not in value and others[1:]]
    keys = [n for n in labels if (m := _SURE.fullmatch(n)) and (text[n] or m["id"])]
    likely = sorted(
        (n for n in labels if text[n] or _LIKELY.fullmatch(n)),
        key=lambda n: not _LIKELY.fullmatch(n),
    )
    codes = {name: np.asarray(cells.text([name]).dictionary_encode().indices) for name in labels}
    # A column of plain numbers is a suspect only if every one of them comes at some one time.
    at_once = np.unique(times, return_counts=True)[1].max()
    suspects = [n for n in likely if n not in keys and 0 < 2 * codes[n].max() < len(times)][:8]
    suspects += [
        n
        for n in labels
        if n not in likely + keys and 0 < codes[n].max() < min(at_once, len(times) / 2)
    ][:4]

    def steps(values: Array, names: list[str]) -> pd.Series:
        return pd.Series(values).groupby([times > np.inf, *(codes[n] for n in keys + names)]).diff()

    def clashes(names: list[str]) -> int:
        return (steps(times, names) <= 0).sum()

    switches = {name: np.count_nonzero(np.diff(codes[name])) for name in suspects}
    if suspects and (before := clashes([])) > 10 * clashes(suspects):
        for name in suspects[::-1]:  # Keep those that it takes to give each sensor its own times.
            rest = [other for other in suspects if other != name]
            suspects = rest if before > 10 * clashes(rest) else suspects
        found = [name for name in suspects if switches[name] <= 4 * before]
        unsure = [name for name in found if name not in likely]
    else:  # Sensors that take turns have times of their own, and each keeps near its own level.
        level = table.drop(columns=[*likely, *keys]).replace(np.inf, np.nan).sum(axis=1).to_numpy()
        turning = [n for n in suspects if n in likely and 2 * switches[n] > len(times)]
        found = [
            n
            for n in turning
            if 3 * steps(level, [n]).abs().median() < steps(level, []).abs().median()
        ][:1]
        unsure = [name for name in found if not (value or _LIKELY.fullmatch(name))]
    keys = [name for name in others if name in keys + found]
    question = (
        f"Does {', '.join(unsure)} tell the sensor? Give --keys {','.join(keys)!r} or --keys none."
    )
    return keys, question * bool(unsure)
