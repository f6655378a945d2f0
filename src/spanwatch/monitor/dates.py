"""When a record was made, as far as its dates can be believed. Times are in seconds since 1970."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import Literal, Self
from zoneinfo import ZoneInfo

# A record is in good order, older than one that came before it, older by over a year, or dated in the future.
Timing = Literal["", "late", "reset", "ahead"]

MOST_AHEAD = 3600  # A clock may run this fast and still be believed.
MOST_LATE = 366 * 86_400
_WESTERNMOST = 12 * 3600  # Local time lags UTC by no more.
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_YEAR_LAST = re.compile(r"(?<!\d)\d\d?(\D)\d\d?(?:\1)20\d\d(?!\d)")  # Day and month cannot be told apart.
_OFFSET = r"([+-])(0\d|1[0-4]):?(00|30|45)(?!\d)"
_STAMP = re.compile(
    r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)(?!\D?20\d\d\D\d\d\D\d\d)"
    r"(?:\D?(\d\d)(?:\D?(\d\d)(?:(?![+-]\d\d:\d\d)\D?(\d\d)(?:\.?\d{3,6})?)?"
    rf"(?:(Z)(?![A-Za-z])|{_OFFSET})?)?)?(?!\d)"
)


@dataclass(frozen=True)
class Span:
    start: float
    latest_end: float

    @classmethod
    def of(cls, start: datetime, duration: float, time_zone: str | None) -> Self:
        """A date with no zone, at a site that names none, is taken as UTC. It may yet be local time."""
        began = start.replace(tzinfo=start.tzinfo or (ZoneInfo(time_zone) if time_zone else UTC)).timestamp()
        return cls(began, began + duration + (0 if start.tzinfo or time_zone else _WESTERNMOST))


def date_of(name: str, written: float) -> datetime:
    """From a stamp in a file's name, or else from when it was `written`. That also gives the hour of a bare day."""
    for match in _STAMP.finditer(_YEAR_LAST.sub("", name)):
        *parts, utc, sign, hours, minutes = match.groups()
        east = timedelta(hours=int(sign + hours), minutes=int(sign + minutes)) if sign else timedelta(0)
        year, month, day, hour, minute, second = (int(part or 0) for part in parts)
        with suppress(ValueError):
            stamp = datetime(year, month, day, hour, minute, second, tzinfo=timezone(east) if sign or utc else None)
            noon = stamp.replace(hour=12, tzinfo=UTC).timestamp()
            return as_date(written) if parts[3] is None and abs(written - noon) < 2 * _WESTERNMOST else stamp
    return as_date(written)


def as_date(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=seconds)  # On Windows, `fromtimestamp` fails before 1970.


def iso(seconds: float) -> str:
    return as_date(seconds).isoformat(timespec="seconds")


def to_the_minute(seconds: float) -> str:
    return f"{as_date(seconds):%Y-%m-%d %H:%M} UTC"
