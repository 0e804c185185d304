"""How far ahead to predict: a number of rows, or a length of time."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from habitus.core.errors import InputError

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
MAX_HORIZONS = 16

_SPELLINGS = {"µs": "us", "sec": "s", "m": "min", "hr": "h"}
_HORIZON = re.compile(r"(\d+\.?\d*(?:e[+-]?\d+)?|\.\d+) ?([a-zµ]*)")


class Horizon(NamedTuple):
    label: str
    length: float
    """In seconds if `timed`, else in rows."""
    timed: bool


def parse_horizons(given: str | float | Iterable[str | float]) -> tuple[Horizon, ...]:
    """From `"1,10,500ms"`, `[1, 10, "500ms"]` or a single one."""
    if isinstance(given, str):
        given = given.split(",")
    horizons = tuple(map(_parse, given if isinstance(given, Iterable) else [given]))
    if not 1 <= len(horizons) <= MAX_HORIZONS:
        raise InputError(f"Give from 1 to {MAX_HORIZONS} horizons, not {len(horizons)}.")
    if len({horizon.label for horizon in horizons}) < len(horizons):
        raise InputError("A horizon is given twice.")
    return horizons


def _parse(given: str | float) -> Horizon:
    if match := _HORIZON.fullmatch(str(given).strip()):
        number, unit = float(match[1]), _SPELLINGS.get(match[2], match[2])
        if not unit and 1 <= number <= 1e9:
            return Horizon(f"{number:.12g}", number, False)
        if unit in SECONDS and 0 < number <= 1e12:
            return Horizon(f"{number:.12g}{match[2]}", number * SECONDS[unit], True)
    raise InputError(
        f"{given!r} is not a horizon. Give a number of rows from 1 to 1e9, or a time such as "
        f"500ms or 2h (units: {', '.join(SECONDS)})."
    )
