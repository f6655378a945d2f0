"""Tell time and counter columns from sensors, and find the rate and the breaks in time."""

import re
from dataclasses import dataclass

import numpy as np

from spanwatch.errors import FileError
from spanwatch.io.dialect import CLOCK
from spanwatch.io.table import Column
from spanwatch.record import Floats

_TIME_NAME = re.compile(
    r"(^|[^a-z])(time|zeit|tempo|temps|tiempo|epoch|millis|micros)"
    r"|^(t|x_value)($|[ _][mµun]?s$)|^(m?s|sec|secs|seconds)$"
)
_SECONDS_PER = {
    "s|sec|secs|seconds?": 1.0,
    "ms|msec|millis|milliseconds?": 1e-3,
    "[uµμ]s|[uµμ]sec|micros|microseconds?": 1e-6,
    "ns|nanoseconds?": 1e-9,
    "min|minutes?": 60.0,
}
_EPOCHS = (5e8, 4e9)  # Seconds since 1970 for the years 1985 to 2096.
_DAY = 86_400


@dataclass(frozen=True)
class Timing:
    rate: float
    breaks: tuple[int, ...]
    notes: tuple[str, ...]


def is_axis(column: Column) -> bool:
    """Whether a column is a time or a counter: by its name, or because it only ever rises, and steadily."""
    if column.kind != "number":
        return column.kind == "clock"
    steps = np.diff(column.values.head(5000).to_numpy())
    steps = steps[np.isfinite(steps)]
    if _TIME_NAME.search(column.name.casefold()):
        return bool((steps > 0).any() and np.mean(steps >= 0) > 0.9) or len(column.name) > 2
    return len(steps) > 8 and bool(np.mean(steps > 0) > 0.99 and steps.std() < 30 * np.median(steps))


def seconds(column: Column) -> Floats | None:
    """The times of an axis in seconds, or None for a counter and for numbers in an unknown unit."""
    if column.kind == "clock":
        return _clock_seconds(column)
    values: Floats = column.values.to_numpy()
    known = values[np.isfinite(values)]
    label = f"{column.name} {column.unit}".casefold()
    for words, scale in _SECONDS_PER.items():
        if re.search(rf"(^|[\W_])({words})($|[\W_])", label):
            return values * scale
    for scale in (1.0, 1e-3, 1e-6, 1e-9):
        if len(known) and _EPOCHS[0] < known[0] * scale < _EPOCHS[1] and _TIME_NAME.search(label):
            return values * scale
    # Steps under one can only be seconds. Larger ones may be counts, milliseconds or anything else.
    named = not column.name or _TIME_NAME.search(column.name.casefold())
    return values if named and len(known) > 1 and np.mean(np.diff(known) < 0.5) > 0.9 and np.any(known % 1) else None


def timing(times: Floats, name: str) -> Timing:
    rows = np.flatnonzero(np.isfinite(times))
    times = times[rows] - times[rows[:1]]
    steps = np.diff(times) / np.diff(rows)
    if (steps < 0).any() or not steps.any():
        where = f"runs backwards at data row {rows[1:][steps < 0][0] + 1}" if steps.any() else "stands still"
        raise FileError(f"the time column {name} {where}. Sort the rows, split the file there, or remove the column.")
    usual = np.quantile(steps[steps > 0], 0.9)
    jumps = steps > 1.5 * usual
    if jumps.mean() > 0.005 and jumps.sum() > 10:  # So many are rounded or late stamps, not lost samples.
        jumps = steps > 3 * usual
    # One slope through every unbroken run sees past rounded and repeated stamps.
    runs = np.concatenate([[0], jumps.cumsum()])
    counts = np.bincount(runs)
    row_offsets, time_offsets = (values - (np.bincount(runs, values) / counts)[runs] for values in (rows, times))
    if not time_offsets.any():
        raise FileError(f"the time column {name} is too coarse to give a rate. Remove it, and give --rate.")
    period = row_offsets @ time_offsets / (row_offsets @ row_offsets)
    notes = []
    if jumps.any():
        notes.append(f"Time jumps {jumps.sum()} time(s), by {steps[jumps].sum():.3g} s in all.")
    if np.abs(time_offsets - period * row_offsets).max() > period:
        notes.append("The time stamps are rounded or uneven. The samples were taken as evenly spaced.")
    return Timing(float(f"{1 / period:.9g}"), tuple(rows[1:][jumps].tolist()), tuple(notes))


def _clock_seconds(column: Column) -> Floats:
    """From the time of day alone, which every way of writing a date has in common."""
    parts = column.values.str.extract_groups(CLOCK).struct.unnest()
    hours, minutes, rest = (part.str.replace(",", ".").cast(float).to_numpy() for part in parts)
    day = _DAY // 2 if column.values.head(1).str.contains("(?i)[ap]m").any() else _DAY
    times: Floats = (hours * 3600 + minutes * 60 + rest) % day
    known = np.flatnonzero(np.isfinite(times))
    times[known[1:]] += day * np.cumsum(np.diff(times[known]) < -day / 2)
    return times
