"""A time column as seconds, whether it holds numbers or dates."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.core.errors import InputError, unknown
from habitus.core.part import Array
from habitus.streams.horizons import SECONDS
from habitus.streams.logs.dialect import BLANKS
from habitus.streams.logs.numerals import Numerals

_STAMP = (
    r"^(?P<date>.*?)[ T_,]*(?:(?P<hour>\d{1,2}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))? ?(?P<half>[AaPp][Mm])?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<ahead>\d\d):?(?P<extra>\d\d)?)?)?$"
)
_DOTTED_CLOCK = r"([ T]\d{1,2})\.(\d\d)\.(\d\d)", r"\1:\2:\3"
_MAY_BE_STAMP = re.compile(r"^(?=.{,60}$)(.*\d:\d|\d{8}|\W*\w+\W+\w+\W+\w)")

_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_FORMATS = [
    *(order.replace(" ", gap) for order, gap in product(_ORDERS, "-/.")),
    *(f"{day}%d{gap}%{m}{gap}%{y}" for day, gap, m, y in product(("", "%a, "), " -/", "bB", "Yy")),
    *(f"{day}%{m} %d{comma} %Y" for day, m, comma in product(("", "%A, "), "bB", ("", ","))),
    *("%y-%m-%d", "%Y%m%d", ""),
]

_NAMED_UNITS = {unit: unit for unit in SECONDS} | {"µs": "us", "sec": "s", "hr": "h"}
_UNIT_WORDS = {"milli": "ms", "msec": "ms", "micro": "us", "usec": "us", "nano": "ns"}
_UNIT_WORDS |= {"nsec": "ns", "sec": "s", "minute": "min", "hour": "h", "day": "d", "date": "d"}


class NumberClock:
    """The unit is the one given, or in the column's name, or that makes it a recent Unix time."""

    def __init__(self, name: str, first: float, unit: str | None, numerals: Numerals) -> None:
        if unit is not None and unit not in SECONDS:
            raise unknown("time unit", unit, SECONDS)
        epoch = (u for u in ("s", "ms", "us", "ns") if 5e8 < first * SECONDS[u] < 5e9)
        self.known = unit or next(epoch, None) or _unit_in(name)
        self.unit, self.name, self.numerals = self.known or "s", name, numerals
        self.whole, self.like_a_date = True, 36_526 < first < 55_000

    def __str__(self) -> str:
        return f"in {self.unit}" + ("" if self.known else ", unless --time-unit says otherwise")

    def parse(self, cells: Any) -> tuple[Array, Array]:
        """Seconds, NaN where there are none, and which cells are neither a time nor missing."""
        numbers, wrong = self.numerals.parse(cells)
        self.whole = self.whole and not (numbers > np.floor(numbers)).any()
        scale = SECONDS[self.unit]
        return numbers * scale if scale >= 1 else numbers / round(1 / scale), wrong

    def stamps(self, cells: Any, seconds: Array) -> Any:
        """The times as they go into the output: as written, but with a decimal point."""
        plain = not pc.any(pc.match_substring_regex(cells, r"[^\d.]")).as_py()
        return cells if plain and self.numerals.decimal == "." else self.numerals.respelled(cells)

    def require_clear(self) -> None:
        """Nothing is in doubt until a horizon is a length of time."""

    def require_unit(self, usual_step: float) -> None:
        """Long whole steps may be milliseconds, and a spreadsheet counts days since 1900."""
        if not self.known and (usual_step >= 5 if self.whole else self.like_a_date):
            raise InputError(
                f"The unit of {self.name!r} is unclear. Give it: --time-unit s, ms, or d for a "
                "spreadsheet's dates."
            )


class DateClock:
    """Keeps every spelling of the date that fits all cells so far, and never picks among them."""

    def __init__(self, date_format: str | None) -> None:
        self.formats = [date_format] if date_format else _FORMATS
        self.whole_cell = bool(re.search("%[HIT]", date_format or ""))
        self.doubt: tuple[str, list[str]] | None = None

    def __str__(self) -> str:
        return f"dates as {self.formats[0]}" if self.formats[0] else "time of day"

    def parse(self, cells: Any) -> tuple[Array, Array]:
        """Seconds, NaN where there are none, and which cells are neither a time nor missing."""
        if self.whole_cell:
            seconds = _by_format(cells, self.formats[0])
        else:
            parts = pc.extract_regex(pc.replace_substring_regex(cells, *_DOTTED_CLOCK), _STAMP)
            seconds = self._days(parts.field("date"), _filled(cells)) + self._clock(parts)
        filled = _filled(cells)
        return np.where(filled, seconds, np.nan), filled & np.isnan(seconds)

    def _days(self, cells: Any, filled: Array) -> Array:
        coded = pc.if_else(filled, cells, None).dictionary_encode()
        dates = coded.dictionary.to_pylist()
        fitting = [form for form in self.formats if not dates or _day(dates[0], form) is not None]
        readings = {
            form: [_day(date, form) for date in dates] for form in fitting or self.formats[:1]
        }
        # If none fits every date, the one that lasts longest shows which cell to blame.
        lasting = {form: [*days, None].index(None) for form, days in readings.items()}
        self.formats = [form for form in readings if lasting[form] == max(lasting.values())]
        for place, date in enumerate(dates if len(self.formats) > 1 else []):
            if not self.doubt and len({readings[form][place] for form in self.formats}) > 1:
                self.doubt = date, self.formats
        days = np.array([*readings[self.formats[0]], None], float)
        return days[coded.indices.fill_null(len(dates)).to_numpy()]

    def _clock(self, parts: Any) -> Array:
        def number(name: str) -> Array:
            padded = pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0")
            return padded.cast("double").to_numpy(zero_copy_only=False)

        def is_one_of(name: str, *texts: str) -> Array:
            found = pc.is_in(pc.utf8_lower(parts.field(name)), pa.array(texts))
            return found.to_numpy(zero_copy_only=False)

        hour = number("hour")
        hour = np.where(
            is_one_of("half", "am", "pm"), hour % 12 + 12 * is_one_of("half", "pm"), hour
        )
        zone = (60 * number("ahead") + number("extra")) * (1 - 2 * is_one_of("sign", "-"))
        return 3600 * hour + 60 * (number("minute") - zone) + number("second")

    def stamps(self, cells: Any, seconds: Array) -> Any:
        """The times as they go into the output: ISO 8601, and in UTC if the log has zones."""
        times = pa.array(np.round(seconds * 1e6).astype(np.int64), pa.timestamp("us")).cast(
            "string"
        )
        times = pc.utf8_rtrim(pc.utf8_rtrim(times, "0"), ".")
        return times if self.formats[0] else pc.utf8_slice_codeunits(times, len("1970-01-01 "))

    def require_clear(self) -> None:
        if self.doubt and len(self.formats) > 1:
            options = " or ".join(f"--date-format {form}" for form in self.formats)
            raise InputError(f"The date {self.doubt[0]} can be read in two ways. Give {options}.")

    def require_unit(self, usual_step: float) -> None:
        """Dates have one."""


def kind_of_stamp(cell: str) -> str | None:
    """`date`, `clock` or `both`, if that is what the text looks like."""
    parts = re.match(_STAMP, re.sub(*_DOTTED_CLOCK, cell)) if _MAY_BE_STAMP.search(cell) else None
    if parts and parts["date"] and any(_day(parts["date"], form) is not None for form in _FORMATS):
        return "both" if parts["hour"] else "date"
    return "clock" if parts and parts["hour"] and not parts["date"] else None


def _day(text: str, form: str) -> float | None:
    with suppress(ValueError, re.error):
        if form != "%Y%m%d" or len(text) == 8:
            day = datetime.strptime(text, form).replace(tzinfo=UTC)
            return day.timestamp() if form else 0.0
    return None


def _by_format(cells: Any, form: str) -> Array:
    import pandas as pd

    try:
        times = pd.to_datetime(cells.to_pandas(), format=form, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"Cannot use --date-format {form}: {error}.") from None
    return (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def _filled(cells: Any) -> Array:
    return ~pc.is_in(pc.utf8_lower(cells), pa.array(BLANKS)).to_numpy(zero_copy_only=False)


def _unit_in(name: str) -> str | None:
    for word in reversed(re.findall("[a-zµ]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())):
        named = (unit for start, unit in _UNIT_WORDS.items() if word.startswith(start))
        if unit := _NAMED_UNITS.get(word) or next(named, None):
            return None if word == "datetime" else unit
    return None
