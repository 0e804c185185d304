"""A log's time as seconds, whether it holds numbers or dates."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import product
from math import remainder
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError
from habitus.core.part import Array
from habitus.streams.dates import zone_named
from habitus.streams.horizons import SECONDS
from habitus.streams.logs.sources import Cells, for_each

HOUR, DAY = 3600, 86_400

_UNITS = {"ns": "ns$|nsec|nano", "us": "[uµ]s$|usec|micro", "ms": "ms$|msec|milli"}
_UNITS |= {"s": "s$|sec|value", "min": "min$|minute", "h": "hr?$|hour", "d": "d$|day"}
_STAMP = (
    r"^(?P<date>.*?)[ T_,:]*(?:(?P<h>\d\d?):(?P<min>[0-5]\d)(?::(?P<s>[0-6]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>(?i:[ap]\.?m\.?))? ?(?P<zone>[A-Z(\[+-].*)?)?$"
)
_RESPELLINGS = {
    r"^(\d+)[.,]0 (\d+)[.,]0 (\d+)[.,]0\b": r"\1 \2 \3",
    r"([ T]\d\d?)\.(\d\d)\.(\d\d)": r"\1:\2:\3",
    r"^(\d{8}|\d+\W\d+\W\d+\b)[ T_-]?(\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8}|\d+\W\d+\W\d+\b)[ T_-]?(\d\d)(\d\d)$": r"\1 \2:\3",
    r"^(.*?) (\d+:\d\d.*) (\d{4})$": r"\1 \3 \2",
}
_ORDERS = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"]
_NAMED = ["%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d, %Y", "%Y %b %d"]
_ORDERS += _NAMED + [order.replace("%b", "%B") for order in _NAMED]
_FORMATS = [order.replace(" ", gap) for order, gap in product(_ORDERS, "-/. ")] + ["%Y%m%d"]
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2}
_ZONES |= {"EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}
_ZONES |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
"""Hours ahead of UTC. CST and IST have several meanings, so they need --timezone."""


class NumberClock:
    """The unit is the one given, or in the column's name, or that makes it a likely Unix time.

    A second column holds nanoseconds.
    """

    doubt = zone = ""

    def __init__(self, names: list[str], unit: str | None, cells: Cells) -> None:
        name = names[0]
        words = re.findall("[a-zµ]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())[::-1]
        unit = unit or next((u for w, u in product(words, _UNITS) if re.match(_UNITS[u], w)), None)
        first = np.median(np.nan_to_num(cells.numbers([name])[:3], posinf=0))
        self.epoch = [u for u in ("s", "ms", "us", "ns") if 5e8 < first * SECONDS[u] < 5e9]
        self.given = unit or ("d" if "date" in words and first < 1e5 else None)
        self.unit, self.names, self.first = self.given or [*self.epoch, "s"][0], names, np.zeros(0)

    def __str__(self) -> str:
        return f"in {self.unit}" + ("" if self.given else ", unless --time-unit says otherwise")

    def read(self, cells: Cells) -> tuple[Array, Array]:
        numbers, scale = cells.numbers(self.names), SECONDS[self.unit]
        seconds = numbers[:, 0] * scale if scale >= 1 else numbers[:, 0] / round(1 / scale)
        seconds += numbers[:, 1:].sum(axis=1) / 1e9
        if len(self.first) < 2:
            self.first = np.union1d(self.first, seconds[np.isfinite(seconds)])
        return seconds, np.full(len(seconds), np.nan)

    def has_unit(self) -> bool:
        """Long whole steps may be milliseconds, and a spreadsheet counts days since 1900. A time
        since boot can pass for a Unix time, but its steps are thousands and not whole minutes.
        """
        first, step = self.first[:1].sum(), np.median(np.diff(self.first).tolist() or 0)
        if self.given or self.epoch:
            minutes = step > 30 and abs(remainder(step, 60)) <= 5 < abs(remainder(step, 1000))
            return bool(self.given or minutes or (step < 500 and 1e9 < first < 2.5e9))
        return not (36_526 < first < 55_000 if (self.first % 1).any() else step >= 5)

    def repeats(self, before: Any, after: Any) -> Any:
        return np.zeros(np.shape(after), bool)

    def stamps(self, cells: Cells, times: Array) -> Any:
        """The times as they go into the output: as written, but with a decimal point."""
        if self.names[1:]:
            return pa.array(times).cast("string")
        texts = cells.text(self.names)
        odd = pc.any(pc.match_substring_regex(texts, r"[^\d.]")).as_py()
        return cells.numerals.respelled(texts) if odd or cells.numerals.decimal == "," else texts


class DateClock:
    """Keeps each format of the date that fits the cells so far, and never guesses among them.

    The stamp is `written` in some columns, and `parts` has the unit of each that is added to it.
    """

    def __init__(
        self, written: list[str], parts: dict[str, str], formats: list[str], zone: str
    ) -> None:
        self.written, self.parts, self.formats = written, parts, formats
        self.names, self.zone, self.in_utc, self.doubt = [*written, *parts], zone, False, ""

    def __str__(self) -> str:
        return f"dates as {self.formats[0]}" if self.formats else "time of day"

    def read(self, cells: Cells) -> tuple[Array, Array]:
        """Seconds, as `Cells.numbers` gives them, and the offsets from UTC if those are written."""
        local, offsets = self._local(cells)
        for name, unit in self.parts.items():
            part = cells.numbers([name])[:, 0] * SECONDS[unit]
            local += np.where(part > DAY, np.inf, part)
        self.in_utc |= bool(np.isfinite(offsets).any())
        return np.round(local - np.nan_to_num(offsets), 6), offsets

    def _local(self, cells: Cells) -> tuple[Array, Array]:
        offsets, form = np.full(len(cells.lines), np.nan), "".join(self.formats[:1])
        dates = cells.columns[self.names[0]]
        if form == "%Y-%m-%d" and dates.type == pa.string():
            with suppress(pa.ArrowInvalid):  # Plain ISO 8601 is ten times as fast this way.
                dates = dates.cast(pa.timestamp("ns", "UTC" if str(dates[0])[-1:] == "Z" else None))
        if pa.types.is_timestamp(dates.type) and not self.written[1:]:
            local = _seconds(pc.local_timestamp(dates))
            return local, np.round(local - _seconds(dates)) if dates.type.tz else offsets
        texts = cells.text(self.written) if self.written else pa.repeat("0:00", len(offsets))
        if re.search("%[HI]", form):
            zoneless = re.sub(" ?%[zZ]$", "", form)
            local = _parsed(texts.to_pylist(), zoneless, exact=zoneless == form)
            if zoneless != form:
                offsets = np.round(local - _parsed(texts.to_pylist(), form))
        else:
            parts = _split(texts := pc.utf8_trim_whitespace(texts))
            offsets, clock = for_each(parts.field("zone"), self._offset), _time_of_day(parts)
            local = clock + self._days(parts.field("date").dictionary_encode(), clock)
        local[np.isnan(local) | np.isinf(offsets)] = np.inf
        return np.where(
            pc.is_in(pc.utf8_lower(texts), cells.numerals.blanks), np.nan, local
        ), offsets

    def _days(self, coded: Any, clock: Array) -> Array:
        """A format wins if it reads more dates, keeps them in order, or joins them at midnight."""
        dates = coded.dictionary.to_pylist()
        if not self.formats:
            return np.where(np.array(dates) == "", 0, np.nan)[coded.indices]
        days = np.array([_parsed(dates, form) for form in self.formats])[:, coded.indices]
        if len(days) > 1:
            steps, read = np.diff(days), np.count_nonzero(np.isfinite(days), axis=1)
            ordered = ~((steps < 0).any(axis=1) & (steps > 0).any(axis=1))
            joined = ((steps != 0) & (abs(np.diff(days + clock)) < DAY / 2)).any(axis=1)
            best = max(merits := np.column_stack([read, ordered, joined]).tolist())
            kept = [place for place, merit in enumerate(merits) if merit == best]
            self.formats, days = [self.formats[place] for place in kept], days[kept]
            for row in np.flatnonzero(np.ptp(days, axis=0) > 0)[:1]:
                cures = " or ".join(f"--date-format {form}" for form in self.formats)
                self.doubt = f"The date {coded[row]} can be read in several ways. Give {cures}."
            self.doubt = self.doubt if len(kept) > 1 else ""
        return days[0]

    def _offset(self, zone: str) -> float:
        """NaN if the stamp gives none, and inf if it cannot be read."""
        if written := re.match(r"\(?(?:UTC|GMT)? ?([+-])([01]?\d):?([0-5]\d)?\b", zone):
            return float(f"{written[1]}1") * (HOUR * int(written[2]) + 60 * int(written[3] or 0))
        if "/" in (zone := zone.strip("()[]")) and zone in _known_zones():
            self.zone, zone = self.zone or zone, ""
        for month in (1, 7) if self.zone and zone else ():
            if (day := datetime(2020, month, 1, tzinfo=zone_named(self.zone))).tzname() == zone:
                return day.replace(tzinfo=UTC).timestamp() - day.timestamp()
        return HOUR * _ZONES.get(zone, np.inf if zone else np.nan)

    def has_unit(self) -> bool:
        return True

    def repeats(self, before: Any, after: Any) -> Any:
        """Which steps back are midnight on a clock with no date, or the hour that comes twice."""
        if not self.formats:
            return before - after > DAY / 2
        at_night = ((after + HOUR) % DAY < 5 * HOUR) & (not self.in_utc)
        back, least = before - after, 1e-6 if self.zone else HOUR / 2
        return at_night & (back >= least) & (back <= HOUR)

    def stamps(self, cells: Cells, times: Array) -> Any:
        """The times as they go into the output: ISO 8601, and in UTC if the log has offsets."""
        micros = pa.array(np.round(np.nan_to_num(times) * 1e6).astype(np.int64), "timestamp[us]")
        texts = pc.utf8_rtrim(pc.utf8_rtrim(micros.cast("string"), "0"), ".")
        return texts if self.formats else pc.utf8_slice_codeunits(texts, len("1970-01-01 "))


Clock = NumberClock | DateClock
_known_zones = lru_cache(available_timezones)


@lru_cache(256)
def read_stamp(cell: str) -> tuple[list[str], bool]:
    """The formats that fit the cell's date, and whether it has a time of day."""
    if not re.match(r"(?=.{,70}$)(.*\d:\d|\d{8}|\W*\w+\W+\w+\W+\w)", cell):
        return [], False
    parts = _split(pa.array([cell]))[0].as_py() or {"date": "", "h": ""}
    day = re.match(r"(?i)(?:mon|tue|wed|thu|fri|sat|sun)([a-z]*)(,? )", parts["date"])
    formats = [(("%A" if day[1] else "%a") + day[2] if day else "") + form for form in _FORMATS]
    formats = [form for form in formats if np.isfinite(_parsed([parts["date"]], form)[0])]
    return formats, bool(parts["h"] and (formats or not parts["date"]))


def _split(texts: Any) -> Any:
    for pattern, new in _RESPELLINGS.items():
        if any(re.search(pattern, text[:70]) for text in texts[:5].to_pylist()):
            texts = pc.replace_substring_regex(texts, pattern, new)
    return pc.extract_regex(texts, _STAMP)


def _time_of_day(parts: Any) -> Array:
    texts = (pc.replace_substring(parts.field(unit), ",", ".") for unit in ("h", "min", "s"))
    hour, minute, second = (np.asarray(pc.utf8_lpad(t, 1, "0").cast("double")) for t in texts)
    am, pm = (np.asarray(pc.starts_with(pc.utf8_lower(parts.field("half")), m)) for m in "ap")
    return HOUR * np.where(am | pm, hour % 12 + 12 * pm, hour) + 60 * minute + second


def _parsed(texts: list[str], form: str, exact: bool = True) -> Array:
    # pandas takes "now" for a date in any format, and 2024511 for one in this.
    texts = ["" if t.isalpha() or (form == "%Y%m%d" and len(t) != 8) else t for t in texts]
    try:
        times = pd.to_datetime(texts, format=form, exact=exact, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot use --date-format {form}: {error}.") from None
    return _seconds(times.tz_convert(None))


def _seconds(times: Any) -> Array:
    return (np.asarray(times) - np.datetime64(0, "s")) / np.timedelta64(1, "s")
