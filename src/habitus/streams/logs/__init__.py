"""Reading logs as people save them. docs/logs.md describes the options."""

from dataclasses import dataclass

from habitus.core.errors import InputError, unknown
from habitus.streams.dates import zone_named
from habitus.streams.horizons import SECONDS


@dataclass(frozen=True)
class LogOptions:
    time: str | None = None
    time_unit: str | None = None
    date_format: str | None = None
    timezone: str | None = None
    keys: str | None = None
    action: str | None = None
    action_values: str | None = None
    probability: str | None = None
    ignore: str | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    separator: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *SECONDS):
            raise unknown("time unit", str(self.time_unit), SECONDS)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is . or , and not {self.decimal!r}.")
        if self.separator is not None and len(self.separator) != 1:
            raise InputError(f"--separator is one character, not {self.separator!r}.")
        if (self.probability or self.action_values) and not self.action:
            raise InputError("--probability and --action-values need --action.")
        if self.timezone is not None:
            zone_named(self.timezone)
        try:
            "text".encode(self.encoding)
        except LookupError:
            raise InputError(f"There is no encoding {self.encoding!r}.") from None
