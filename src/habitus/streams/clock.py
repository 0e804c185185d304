"""When each reading was taken: in seconds since 1970, and by the local clock."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams import dates
from habitus.streams.checks import numbers
from habitus.streams.forecaster import Forecaster


class Times(NamedTuple):
    seconds: Array
    offsets: Array | None
    """From UTC, if known."""


@dataclass
class Clock:
    """What a predictor remembers of its readings' times. Its forecaster has the latest one."""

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

    def plain(self, time: object, past: Forecaster) -> float | None:
        """The seconds of one time that needs neither `check` nor `accept`, as most do."""
        if not self.clocked:
            return 0.0 if time is None else None
        if isinstance(time, datetime):
            time, offset = dates.stamp(time)
            if not (math.isnan(offset) or offset - self.shift == self.first_offset):
                return None
        if self.timezone or self.restarted or not isinstance(time, float | int):
            return None
        return time if past.time <= time < math.inf else None

    def check(
        self, rows: int, given: ArrayLike | None, offsets: ArrayLike | None, past: Forecaster | None
    ) -> Times:
        """The times of the next rows. This changes nothing."""
        if past and (given is not None) != self.clocked and (self.required or not self.clocked):
            had = "had a time, so every one needs" if self.clocked else "had no time, so none has"
            raise InputError(f"The first reading {had} one.")
        if given is None:
            if offsets is not None:
                raise InputError("UTC offsets need the time of each reading.")
            start, step = (past.time, _usual_step(past)) if past else (0.0, 0.0)
            return Times(start + step * np.arange(1, rows + 1), None)
        latest = past.time if past and not self.restarted else -math.inf
        times = self._read(given, offsets, latest)
        seconds = times.seconds
        if seconds[0] < latest:
            raise _backwards(past.rows + 1 if past else 1, latest - seconds[0])
        if rows > 1 and len(back := np.flatnonzero(seconds[1:] < seconds[:-1])):
            raise _backwards(back[0] + 2, seconds[back[0]] - seconds[back[0] + 1])
        return times

    def accept(self, times: Times, forecaster: Forecaster) -> Array:
        """Return the times by the local clock. Those without an offset keep the latest."""
        seconds, offsets = times
        if self.restarted and seconds[0] < forecaster.time:
            forecaster.time = seconds[0] - _usual_step(forecaster)
        self.restarted = False
        if offsets is None:
            return seconds + self.shift
        if self.first_offset is None:
            self.first_offset = float(offsets[0])
        self.shift = float(offsets[-1]) - self.first_offset
        return seconds + (offsets - self.first_offset)

    def _read(self, given: ArrayLike, offsets: ArrayLike | None, latest: float) -> Times:
        seconds, written, naive = dates.seconds(given)
        if seconds.ndim != 1 or not np.isfinite(seconds).all():
            raise InputError("Each reading's time must be one finite number of seconds, or a date.")
        if self.timezone:
            zone = dates.zone_named(self.timezone)
            seconds = dates.from_local(seconds, zone, latest) if naive else seconds
            return Times(seconds, dates.offsets(seconds, zone))
        if offsets is not None:
            written = numbers("UTC offsets", offsets)
            if written.shape != seconds.shape or not (np.abs(written) < 86_400).all():
                raise InputError("Give one UTC offset a row, in seconds, and less than a day.")
        return Times(seconds, written)


def _usual_step(forecaster: Forecaster) -> float:
    return forecaster.elapsed / max(forecaster.rows - 1, 1)


def _backwards(row: int, by: float) -> InputError:
    return InputError(
        f"Time runs backwards at row {row}, by {by:g} s. Sort the rows; or give the predictor its "
        "timezone if the clocks went back; or call restart_clock() if the clock restarted."
    )
