"""Dates as seconds since 1970, and the offsets of local time."""

import math
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import missing, numbers

_EPOCH = datetime(1970, 1, 1)
_QUARTER_HOUR = 900
"""Clocks change only on these."""


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, TypeError, ValueError):
        raise InputError(f"{name!r} is not a time zone. Give one such as Europe/Paris.") from None


def seconds(given: ArrayLike) -> tuple[Array, Array | None, bool]:
    """Seconds, the offsets that the dates carry, and whether they are dates without a zone."""
    dates: Any = getattr(given, "dt", given)
    if hasattr(dates, "to_timestamp") and hasattr(dates, "start_time"):  # Periods.
        return seconds(dates.start_time)
    if getattr(dates, "tz", None) is not None:
        times = seconds(dates.tz_convert("UTC").to_numpy("M8[ns]"))[0]
        return times, np.round(seconds(dates.tz_localize(None))[0] - times), False
    times = np.asarray(given)
    if times.dtype.kind == "M":
        return (times - np.datetime64(0, "s")) / np.timedelta64(1, "s"), None, True
    if times.dtype.kind == "O" and times.ndim == 1 and all(isinstance(t, date) for t in times):
        times, written = np.array([stamp(time) for time in times]).T
        naive = np.isnan(written)
        return times, None if naive.any() else written, bool(naive.all())
    return numbers("Times", times), None, False


def stamp(time: date) -> tuple[float, float]:
    """Its seconds and its offset. Without a zone they are counted in UTC, and that is NaN."""
    if missing(time):
        return math.nan, math.nan
    if not isinstance(time, datetime):
        time = datetime(time.year, time.month, time.day)
    if (offset := time.utcoffset()) is None:
        return (time - _EPOCH).total_seconds(), math.nan
    return time.timestamp(), offset.total_seconds()


def offsets(times: Array, zone: ZoneInfo, fold: int | None = None) -> Array:
    """Of instants; or, given a `fold`, of local times on that pass through a repeated hour."""

    def offset(time: float) -> float:
        if fold is None:
            moment = datetime.fromtimestamp(time, zone)
        else:
            moment = (_EPOCH + timedelta(seconds=time)).replace(tzinfo=zone, fold=fold)
        return (moment.utcoffset() or timedelta()).total_seconds()

    quarters = (times // _QUARTER_HOUR * _QUARTER_HOUR).tolist()
    try:
        found = {quarter: offset(quarter) for quarter in set(quarters)}
    except (OverflowError, OSError, ValueError):
        raise InputError("With a time zone, a time must be a date or seconds since 1970.") from None
    return np.array([found[quarter] for quarter in quarters])


def from_local(local: Array, zone: ZoneInfo, latest: float) -> Array:
    """A time in the repeated hour is on its second pass if the first would run backwards."""
    times, second = local - offsets(local, zone, 0), local - offsets(local, zone, 1)
    for row in np.flatnonzero(second > times):
        if times[row] < (times[row - 1] if row else latest):
            times[row] = second[row]
    return times
