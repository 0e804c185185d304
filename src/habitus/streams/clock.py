"""When each reading was taken: in seconds since 1970, and by the local clock."""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.checks import numbers

_EPOCH = datetime(1970, 1, 1)
_QUARTER_HOUR = 900
"""Clocks change only on these."""
_DAY = 86_400


@dataclass
class Clock:
    """What a predictor remembers of its readings' times, apart from the latest one."""

    timezone: str | None = None
    clocked: bool = False
    """Whether the first reading had a time."""
    required: bool = True
    """False if that time was only found among its labels, so that others may lack one."""
    restarted: bool = False
    first_offset: float | None = None
    shift: float = 0.0
    """How far the local clock has moved since `first_offset`. Patterns need no more than that,
    and those learned before a zone was known stay in place.
    """

    def read(self, given: Any, offsets: Any, latest: float) -> tuple[Array, Array | None]:
        """The seconds of times that follow `latest`, and their offsets from UTC if known."""
        times, written, naive = _stamps(given)
        if times.ndim != 1 or not np.isfinite(times).all():
            raise InputError("Each reading's time must be one finite number of seconds, or a date.")
        if self.timezone:
            zone = zone_named(self.timezone)
            times = _from_local(times, zone, latest) if naive else times
            return times, _offsets(times, zone)
        if offsets is not None:
            written = numbers("UTC offsets", offsets)
            if written.shape != times.shape or not (np.abs(written) < _DAY).all():
                raise InputError("Give one UTC offset a row, in seconds, and less than a day.")
        return times, written

    def local(self, times: Array, offsets: Array | None) -> Array:
        """Times by the local clock. Those without an offset keep the latest."""
        if offsets is None:
            return times + self.shift
        if self.first_offset is None:
            self.first_offset = float(offsets[0])
        self.shift = float(offsets[-1]) - self.first_offset
        return times + (offsets - self.first_offset)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, OSError, TypeError, ValueError):
        raise InputError(f"{name!r} is not a time zone. Give one such as Europe/Paris.") from None


def _stamps(given: Any) -> tuple[Array, Array | None, bool]:
    """Seconds, the offsets that the dates carry, and whether they are dates without a zone."""
    dates = getattr(given, "dt", given)
    if getattr(dates, "tz", None) is not None:
        times = _stamps(dates.tz_convert(None))[0]
        return times, np.round(_stamps(dates.tz_localize(None))[0] - times), False
    times = np.asarray(given)
    if times.dtype.kind in "mM":
        since = times - np.datetime64(0, "s") if times.dtype.kind == "M" else times
        return since / np.timedelta64(1, "s"), None, times.dtype.kind == "M"
    if times.dtype.kind == "O" and times.ndim == 1 and len(times):
        if all(isinstance(time, timedelta) for time in times):
            return np.array([time.total_seconds() for time in times]), None, False
        if all(isinstance(time, date) for time in times):
            seconds, offsets = np.array([_stamp(time) for time in times]).T
            naive = np.isnan(offsets)
            return seconds, None if naive.any() else offsets, bool(naive.all())
    return numbers("Times", times), None, False


def _stamp(time: date) -> tuple[float, float]:
    if time != time:
        return math.nan, math.nan
    if not isinstance(time, datetime):
        time = datetime(time.year, time.month, time.day)
    if (offset := time.utcoffset()) is None:
        return time.replace(tzinfo=UTC).timestamp(), math.nan
    return time.timestamp(), offset.total_seconds()


def _offsets(times: Array, zone: ZoneInfo, fold: int | None = None) -> Array:
    """Of instants; or, given a `fold`, of local times on that pass through a repeated hour."""

    def offset(seconds: float) -> float:
        if fold is None:
            moment = datetime.fromtimestamp(seconds, zone)
        else:
            moment = (_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=zone, fold=fold)
        return (moment.utcoffset() or timedelta()).total_seconds()

    quarters = (times // _QUARTER_HOUR * _QUARTER_HOUR).tolist()
    try:
        found = {quarter: offset(quarter) for quarter in set(quarters)}
    except (OverflowError, OSError, ValueError):
        raise InputError("With a time zone, a time must be a date or seconds since 1970.") from None
    return np.array([found[quarter] for quarter in quarters])


def _from_local(local: Array, zone: ZoneInfo, latest: float) -> Array:
    """A time in the repeated hour is on its second pass if the first would run backwards."""
    times, second = local - _offsets(local, zone, 0), local - _offsets(local, zone, 1)
    for row in np.flatnonzero(second > times):
        if times[row] < (times[row - 1] if row else latest):
            times[row] = second[row]
    return times
