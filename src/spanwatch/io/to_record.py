"""From the columns that a reader found to a record: sensors apart from time, at an even and known rate."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from spanwatch.errors import FileError, listing
from spanwatch.io.cleaning import with_sparse_as_slow, without_marks
from spanwatch.io.contents import Axis, Contents
from spanwatch.io.time.gaps_and_jitter import Timing, timing
from spanwatch.io.time.joining import join
from spanwatch.io.time.sampling_rate import RateOptions, settled_rate
from spanwatch.io.time.time_columns import find_axes
from spanwatch.numerics.resampling import interpolated
from spanwatch.record import Floats, Integers, Record, default_name, same_rate

REVERSED = "The rows stand newest first, and were reversed."
_LOOKED_AT = 5000
_GAPS_LISTED = 3


def assembled(contents: Contents, options: RateOptions) -> Record:
    axes = find_axes(contents)
    sensors = [at for at in range(len(contents.names)) if at not in axes]
    if not sensors:
        raise FileError("it has no column of sensor readings. Give a row per sample and a column per sensor.")
    every = [*axes.values(), *filter(None, [contents.clock])]
    names = list(contents.names)
    for number, at in enumerate(sensors):
        names[at] = names[at] or default_name(number)
    notes = [f"Read as time or counts, not as sensors: {listing(axis.name for axis in every)}."] if every else []
    contents = replace(contents, names=names, notes=[*contents.notes, *notes])
    if not (groups := _own_times(axes, sensors)):
        return _record(contents.columns(sensors), every, options)
    records = [
        _record(replace(contents, rate=None).columns(group), [axes[at]], RateOptions()) for at, group in groups.items()
    ]
    return join(records, same_start=True)


def _own_times(axes: dict[int, Axis], sensors: list[int]) -> dict[int, list[int]]:
    """The sensors after each time column, if those columns tick at different rates."""
    timed = [at for at, axis in axes.items() if axis.seconds_per_tick]
    groups = {at: [s for s in sensors if at < s < end] for at, end in pairwise([*timed, sensors[-1] + 1])}
    groups = {at: group for at, group in groups.items() if group}
    if len(groups) < 2 or sum(map(len, groups.values())) < len(sensors):
        return {}
    spans = [_seconds(axes[at])[:_LOOKED_AT] for at in groups]
    periods = [float(np.ptp(known)) / (len(known) - 1) for span in spans if len(known := span[np.isfinite(span)]) > 1]
    return {} if all(same_rate(period, periods[0]) for period in periods) else groups


def _seconds(axis: Axis) -> Floats:
    return axis.ticks if axis.seconds_per_tick in (None, 1.0) else axis.ticks * (axis.seconds_per_tick or 1.0)


def _record(contents: Contents, axes: list[Axis], options: RateOptions) -> Record:
    samples, notes = contents.values, list(contents.notes)
    axis = max((axis for axis in axes if len(axis.ticks)), key=_merit, default=None)
    found, start, offset = None, contents.start, 0.0
    if axis is not None:
        rows, changes = _rows_in_order(samples, axis.ticks)
        samples, times = samples[rows], _seconds(axis)[rows]
        likely = [*filter(None, [contents.rate, options.assumed])]
        label = f"the time column {axis.name}"
        found = timing(times, label, options.given, likely) if axis.seconds_per_tick else _counted(times)
        notes += [*changes, *filter(None, [axis.remark])]
        if found and found.rival and axis.seconds_per_tick:
            notes.append(_doubt(found, label))
        start = _start([axis, *axes], rows, start)
        offset = float(np.nan_to_num(times[:1]).sum()) if axis.seconds_per_tick else 0.0
    timed, leeway = None, 0.0
    if axis and axis.seconds_per_tick and found:
        timed, leeway = float(f"{1 / found.period:.9g}"), found.resolution / (found.period * len(samples))
    if contents.rate_doubt and not (timed or options.given):
        raise FileError(contents.rate_doubt)
    lack = (
        ""
        if axis is None
        else f" ({axis.name} is too coarse)"
        if axis.seconds_per_tick
        else f" (the unit of {axis.name} is not known)"
    )
    rate, origin = settled_rate(options, contents.rate, timed, leeway, lack)
    found = found or Timing(1 / rate)
    pauses = [pause / found.period / rate for pause in found.pauses]
    if found.jitter:
        notes.append(f"The time steps scatter by {found.jitter / found.period:.0%}. The samples were resampled evenly.")
    elif found.rounded:
        notes.append("The time stamps are rounded or come in batches. The samples were taken as evenly spaced.")
    if pauses:
        places = listing(
            (f"{p:.3g} s before sample {row + 1}" for row, p in zip(found.breaks, pauses, strict=True)), _GAPS_LISTED
        )
        notes.append(f"Time jumps {len(pauses)} time(s), by {sum(pauses):.3g} s in all: {places}.")
    record = without_marks(
        Record(
            samples,
            rate,
            contents.names,
            contents.units,
            breaks=found.breaks,
            pauses=pauses,
            start=start,
            offset=offset,
            notes=[*notes, origin],
        )
    )
    record = with_sparse_as_slow(record)
    return replace(record, samples=_evened(record.samples, times, record.breaks)) if found.jitter else record


def _doubt(found: Timing, label: str) -> str:
    """Milliseconds are the commonest tick, so there it is a refusal. Coarser stamps are seldom rounded so."""
    doubt = (
        f"{label} fits both {found.rival:.4g} Hz with rounded stamps, and {1 / found.period:.4g} Hz "
        f"with a sample lost at fixed intervals, first before data row {found.breaks[0] + 1}."
    )
    if abs(found.period - 1e-3) < 1e-4:
        raise FileError(f"{doubt} Give the true rate with `rate=`, or export finer stamps.")
    return f"T{doubt[1:]} The second was taken, and giving the rate picks the first."


def _merit(axis: Axis) -> tuple[bool, bool, float]:
    """Time goes before a counter, and fine stamps before coarse ones. Time that never moves is the last resort."""
    moving = np.abs(np.diff(axis.ticks[:_LOOKED_AT])) > 0
    return bool(moving.any()), bool(axis.seconds_per_tick), round(float(moving.sum()) / max(len(moving), 1), 1)


def _counted(counts: Floats) -> Timing | None:
    """A counter shows lost rows too. One that starts again shows nothing."""
    known = counts[np.isfinite(counts)]
    return None if (np.diff(known) < 0).any() else timing(counts, "")


def _rows_in_order(samples: Floats, ticks: Floats) -> tuple[slice | Integers, list[str]]:
    """The rows that hold anything, oldest first."""
    rows: slice | Integers = slice(None)
    notes = []
    if np.isnan(ticks).any():
        rows = np.flatnonzero(np.isfinite(ticks) | np.isfinite(samples).any(axis=1))
        if len(rows) > 2 and np.isnan(ticks[rows[-1]]) and np.isfinite(ticks[rows[-3:-1]]).all():
            rows = rows[:-1]
            notes.append("The last row has no time, and was skipped as a footer.")
    kept = ticks[rows]
    if len(kept) > 1 and kept[-1] < kept[0] and not (np.diff(kept) > 0).any():
        return np.arange(len(ticks))[rows][::-1], [*notes, REVERSED]
    return rows, notes


def _start(axes: list[Axis], rows: slice | Integers, stated: datetime | None) -> datetime | None:
    for axis in axes:
        if axis.origin and len(first := axis.ticks[rows][:1]) and np.isfinite(first[0]):
            return axis.origin + timedelta(seconds=float(first[0]) * (axis.seconds_per_tick or 1.0))
    return stated


def _evened(samples: Floats, times: Floats, breaks: tuple[int, ...]) -> Floats:
    """Each unbroken run keeps its first and last time, and its number of samples."""
    runs = zip(np.split(times - times[0], breaks), np.split(samples, breaks), strict=True)
    return np.concatenate(
        [interpolated(at, run, np.linspace(at[0], at[-1], len(at))) if len(at) > 1 else run for at, run in runs]
    )
