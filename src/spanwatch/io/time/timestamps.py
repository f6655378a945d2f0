"""Dates and times of day, in their usual spellings, as seconds."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
import polars as pl
from dateutil.parser import parse

from spanwatch.errors import FileError
from spanwatch.io.contents import Axis
from spanwatch.io.text.sniff_dialect import DATE, STAMP
from spanwatch.io.time.gaps_and_jitter import unwrapped
from spanwatch.record import Floats

_DAY = 86_400
_FIRST_YEAR = 1905  # Spreadsheets and LabVIEW put a time of day with no date in 1899 or 1904.


def clock_axis(name: str, stamps: pl.Series) -> Axis:
    """From text, or from any of Polars' types of time."""
    if stamps.dtype == pl.String:
        with suppress(pl.exceptions.PolarsError):  # ISO 8601 is by far the commonest, and this is quick.
            stamps = stamps.str.to_datetime(f"%Y-%m-%d{'T' if 'T' in (stamps[0] or '') else ' '}%H:%M:%S%.f")
    if stamps.dtype == pl.String:
        return _spelled_axis(name, stamps)
    if stamps.dtype == pl.Time:
        return Axis(name, unwrapped(stamps.cast(pl.Int64).to_numpy() / 1e9, _DAY), 1.0)
    origin = None
    if stamps.dtype != pl.Duration:
        stamps = stamps.cast(pl.Datetime("us"))
        origin = stamps.drop_nulls()[0] if stamps.count() else None
        stamps = stamps - pl.Series([origin], dtype=stamps.dtype)
    seconds = stamps.dt.total_nanoseconds().to_numpy() / 1e9
    if origin and origin.year < _FIRST_YEAR:
        return Axis(name, unwrapped(seconds, _DAY), 1.0)
    return Axis(name, seconds, 1.0, origin)


def moment(stamp: str | None) -> datetime | None:
    """One stamp, unless it is no date or its day cannot be told from its month."""
    with suppress(FileError):
        if stamp and (axis := _spelled_axis("", pl.Series([stamp]))).origin:
            return axis.origin + timedelta(seconds=float(axis.ticks[0]))
    return None


def _spelled_axis(name: str, stamps: pl.Series) -> Axis:
    stamps = stamps.str.strip_chars().str.replace(f"(?i)^({DATE})$", "${1} 00:00")
    date, hours, minutes, whole, fraction, half, _, offset = stamps.str.extract_groups(f"^{STAMP}$").struct.unnest()
    if (wrong := hours.is_null() & stamps.str.contains(r"\d")).any():
        row = wrong.arg_true()[0]
        raise FileError(
            f"data row {row + 1} of {name}: '{stamps[row][:40]}' is not a time. Write it as the others are."
        )
    hour, minute, second = (part.cast(float).to_numpy() for part in (hours, minutes, whole.fill_null("0")))
    # After a colon, the last part counts milliseconds, and is not always padded.
    counted = stamps.head(1).str.contains(r"(^|[ T_])\d+:\d\d:\d+:\d").any()
    rest = ("0." + (fraction.str.zfill(3) if counted else fraction).fill_null("0")).cast(float).to_numpy()
    if fraction.count() and not whole.count():  # A spreadsheet saves a fine stamp as minutes and seconds, 35:15.6.
        return Axis(name, unwrapped(hour * 60 + minute + rest, 3600), 1.0)
    if half.count():
        hour = hour % 12 + 12 * half.str.to_lowercase().eq_missing("pm").to_numpy()
    seconds = hour * 3600 + minute * 60 + second + rest - _offsets(offset)
    if not date.count():
        return Axis(name, unwrapped(seconds, _DAY), 1.0)
    date = date.fill_null(strategy="forward")
    written = date.drop_nulls().unique(maintain_order=True).to_list()
    days, certain = _days(written, name)
    seconds += date.replace_strict(written, [(day - days[0]).days * _DAY for day in days], default=None).to_numpy()
    if not certain:
        return Axis(name, seconds, 1.0, remark=f"The start is not known, as {written[0]} may have day or month first.")
    return Axis(name, seconds, 1.0, days[0] if days[0].year >= _FIRST_YEAR else None)


def _offsets(zones: pl.Series) -> Floats:
    """Seconds ahead of UTC, from text such as +01:00."""
    ahead = zones.str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64).fill_null(0).to_numpy()
    return np.asarray(np.sign(ahead) * (np.abs(ahead) // 100 * 3600.0 + np.abs(ahead) % 100 * 60))


def _days(written: list[str], name: str) -> tuple[list[datetime], bool]:
    """The dates, in the order of day and month that keeps them closest together, and whether that order is certain."""
    year_first, dotted = re.match(r"\d{4}", written[0]), re.match(r"\d+\.", written[0])
    readings = []
    for day_first in [False] if year_first else [True] if dotted else [True, False]:
        with suppress(ValueError, OverflowError):
            readings.append([parse(text, dayfirst=day_first) for text in written])
    if not readings:
        raise FileError(f"a date in {name}, from '{written[0]}' on, is not in the calendar. Write it as 2026-03-01.")
    spans = [sum(abs(later - day).days for day, later in pairwise(days)) for days in readings]
    return readings[spans.index(min(spans))], readings[0] == readings[-1] or spans[0] != spans[-1]
