"""Read a vibration record from a file of any known format, or from a data frame."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spanwatch.errors import concerning
from spanwatch.io.assembly import assembled
from spanwatch.io.cleaning import without_marks
from spanwatch.io.contents import Found
from spanwatch.io.files import PathLike
from spanwatch.io.formats import read_any
from spanwatch.io.joining import join
from spanwatch.io.rates import RateOptions, settled_rate
from spanwatch.io.vocabulary import is_weather
from spanwatch.record import Record


def read(
    path: PathLike | Sequence[PathLike] | Any,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    *,
    assumed_rate: float | None = None,
    part: str | None = None,
    same_start: bool = False,
) -> Record:
    """Read a file or a data frame, and note in the record whatever was skipped or changed.

    The rate is `rate`, or else the file's own, or else `assumed_rate`: it is never guessed. `channels`
    picks sensors by name, in that order. `part` picks a sheet, variable, group or member where a file has
    several. A list of files is joined by time, as by `join`.
    """
    options = RateOptions(rate, assumed_rate)
    sources = path if isinstance(path, list | tuple) else [path]
    records = [_read_one(source, options, part) for source in sources]
    record = records[0] if len(records) == 1 else join(records, same_start=same_start)
    with concerning(record.source):
        return record if channels is None else _chosen(record, channels)


def _read_one(source: PathLike | Any, options: RateOptions, part: str | None) -> Record:
    is_file = isinstance(source, str | os.PathLike)
    name = str(source) if is_file else "the data frame"
    with concerning(name):
        found = read_any(Path(source), part) if is_file else _frame(source)
        if isinstance(found, Record):
            rate, origin = settled_rate(options, found.rate)
            slow = tuple(map(without_marks, found.slow))
            record = without_marks(replace(found, rate=rate, slow=slow, notes=(*found.notes, origin)))
        else:
            record = assembled(found, options)
        return replace(record, source=name)


def _frame(frame: Any) -> Found:
    from spanwatch.io.columns import frame_contents  # Polars is slow to import.
    from spanwatch.io.frames import as_polars

    return frame_contents(as_polars(frame))


def _chosen(record: Record, channels: Sequence[str]) -> Record:
    """Temperature and the like stay at hand as conditions when they are not chosen as sensors."""
    chosen = record.select(channels)
    weather = [
        name
        for name, unit in zip(record.names, record.units, strict=True)
        if name not in chosen.names and is_weather(name, unit)
    ]
    return replace(chosen, slow=(*chosen.slow, replace(record.select(weather), slow=()))) if weather else chosen
