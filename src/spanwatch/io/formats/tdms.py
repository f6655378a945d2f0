"""National Instruments TDMS files."""

import threading
import weakref
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from spanwatch.errors import listing
from spanwatch.io.column_names import is_frequency
from spanwatch.io.contents import Found, Sliced, noted
from spanwatch.io.parts import chosen_part, largest
from spanwatch.io.text.metadata import named_rate
from spanwatch.io.time.joining import join
from spanwatch.io.time.time_columns import is_axis, not_a_time_history
from spanwatch.record import Record
from spanwatch.units import seconds_per

NAME = "a TDMS file"


def recognises(head: bytes, path: Path) -> bool:
    return head.startswith(b"TDSm")


def read(path: Path, part: str | None) -> Found:
    from nptdms import TdmsFile

    with path.open("rb") as stream:  # Given a path, npTDMS would trust an index file that lies beside it.
        return _sliced(TdmsFile.read(stream), part).whole()


def sliced(path: Path, part: str | None) -> Sliced:
    from nptdms import TdmsFile

    stream, turn = path.open("rb"), threading.Lock()
    weakref.finalize(turn, stream.close)
    file = _sliced(TdmsFile.open(stream), part)

    def rows(start: int, stop: int) -> Found:
        with turn:  # The threads share one place in the file.
            return file.rows(start, stop)

    return replace(file, rows=rows)


def _sliced(file: Any, part: str | None) -> Sliced:
    groups = {group.name: filled for group in file.groups() if (filled := [c for c in group.channels() if len(c)])}
    longest = {name: max(map(len, channels)) for name, channels in groups.items()}
    name = chosen_part(largest(longest, 10) if part is None else groups, part, "group")
    channels = groups[name]
    if all(map(_is_waveform, channels)):
        fastest = min(channel.properties["wf_increment"] for channel in channels)
        others = [c for other in groups if other != name for c in groups[other] if _is_waveform(c)]
        channels = channels + [c for c in others if c.properties["wf_increment"] >= 10 * fastest]
        longest[name] -= _ragged_end(file, groups[name])
        read = partial(_waveforms, channels, longest[name])
    else:
        channels = [channel for channel in channels if len(channel) == longest[name]]
        read = partial(_table, channels, [file.properties, file[name].properties, channels[-1].properties])
    used = {channel.path for channel in channels}
    skipped = [f"{group}/{c.name}" for group in groups for c in groups[group] if c.path not in used]
    notes = [f"Other channels were skipped: {listing(skipped, 6)}."] if skipped else []
    if file.file_status.incomplete_final_segment:
        notes.append("The file is cut short, and was read up to its last whole samples.")
    return Sliced(longest[name], len(channels), lambda start, stop: noted(read(start, stop), *notes))


def _ragged_end(file: Any, channels: list[Any]) -> int:
    """How many samples of the longest channel go beyond the others only because the file is cut short."""
    if not file.file_status.incomplete_final_segment:
        return 0
    most, statuses = max(channels, key=len), file.file_status.channel_statuses or {}
    read = [statuses[c.path].read_length for c in channels if c.path in statuses and _rate(c) == _rate(most)]
    return min(max(read, default=0) - min(read, default=0), len(most) - 1)


def _is_waveform(channel: Any) -> bool:
    """LabVIEW gives data that has no timing a step of 1 and no start."""
    step = channel.properties.get("wf_increment", 0)
    if (
        channel.dtype.kind not in "fiu"
        or step <= 0
        or (step == 1 and "wf_start_time" in channel.properties and not _start(channel))
    ):
        return False
    return not is_axis(channel.name, _unit(channel), channel[:1])


def _unit(channel: Any) -> str:
    return str(channel.properties.get("unit_string") or channel.properties.get("NI_UnitDescription", ""))


def _start(channel: Any) -> datetime | None:
    start = np.datetime64(channel.properties.get("wf_start_time", "1904"), "us").item()
    if not isinstance(start, datetime) or start.year <= 1904:
        return None
    return start + timedelta(seconds=channel.properties.get("wf_start_offset", 0))


def _waveforms(channels: list[Any], length: int, start: int, stop: int) -> Found:
    """The rows count in the longest channel. Those that run in step make one record, and are joined at no cost.

    One that stops before the others has missing samples from there on.
    """
    counted, records = _rate(max(channels, key=len)), []
    for (rate, began, source), group in groupby(channels, lambda c: (_rate(c), _start(c), c.group_name)):
        alike = list(group)
        first, last = (round(row / counted * rate) for row in (start, stop))
        count = max(map(len, alike))
        first = min(first, count - 1)
        last = count if stop == length and rate != counted else min(count, max(last, first + 1))
        samples = np.array([_padded(channel[first:last], last - first) for channel in alike]).T
        later = began and began + timedelta(seconds=first / rate)
        records.append(Record(samples, rate, [c.name for c in alike], [*map(_unit, alike)], start=later, source=source))
    return join(records, same_start=True)


def _padded(values: Any, length: int) -> Any:
    return values if len(values) == length else np.append(values, np.full(length - len(values), np.nan, np.float32))


def _rate(channel: Any) -> float:
    axis, unit = (str(channel.properties.get(key, "")) for key in ("wf_xname", "wf_xunit_string"))
    if is_frequency(axis, unit):
        raise not_a_time_history(f"{channel.name} runs over frequency")
    return float(f"{1 / (channel.properties['wf_increment'] * (seconds_per(unit) or 1.0)):.12g}")


def _table(channels: list[Any], properties: list[dict[str, Any]], start: int, stop: int) -> Found:
    """Channels without timing of their own are columns, among which one may be the time."""
    import polars as pl

    from spanwatch.io.text.columns import Column, column_contents

    columns = [
        Column(c.name, _unit(c), pl.Series(c[start:stop].astype(c.dtype.newbyteorder("="))))
        for c in channels
        if c.dtype.kind in "fiuM"
    ]
    numbers = [(key, value) for owner in properties for key, value in owner.items() if isinstance(value, int | float)]
    rates = [rate for key, value in numbers if (rate := named_rate(key, value)) and (key, value) != ("wf_increment", 1)]
    return replace(column_contents(columns), rate=rates[-1] if rates else None)
