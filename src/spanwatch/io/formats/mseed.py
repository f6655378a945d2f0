"""miniSEED 2 and 3: each source is a channel, in counts."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from spanwatch.errors import FileError
from spanwatch.io.contents import Found, noted
from spanwatch.io.parts import chosen_part
from spanwatch.io.time.joining import join
from spanwatch.record import Record, same_rate

NAME = "a miniSEED file"


def recognises(head: bytes, path: Path) -> bool:
    return bool(re.match(rb"MS\x03|[\d \x00]{6}[DRQM][ \x00][\w \x00-]{12}(\x07.|.\x07)", head, re.DOTALL))


def read(path: Path, part: str | None) -> Found:
    import pymseed

    traces = pymseed.MS3TraceList.from_file(path, unpack_data=True)
    channels = {}
    for trace in traces:
        if segments := [segment for segment in trace if segment.samprate > 0 and segment.sampletype != "t"]:
            name = ".".join(pymseed.sourceid2nslc(trace.sourceid))
            channels[name] = _channel(name, segments)
    # The last letter is the direction, so the rest names an instrument.
    instruments = list(dict.fromkeys(name[:-1] for name in channels))
    if part is not None or not channels:
        instruments = [chosen_part(instruments, part, "instrument")]
    record = join([channel for name, channel in channels.items() if name[:-1] in instruments])
    cut = path.stat().st_size > sum(block.reclen for block in pymseed.MS3Record.from_file(path))
    return noted(record, "The file is cut short, and was read up to its last whole block.") if cut else record


def _channel(name: str, segments: list[Any]) -> Record:
    rate, counts = segments[0].samprate, np.array([segment.samplecnt for segment in segments])
    starts = np.array([segment.starttime - segments[0].starttime for segment in segments]) / 1e9
    pauses = np.diff(starts) - counts[:-1] / rate
    if (pauses < -0.5 / rate).any() or not all(same_rate(segment.samprate, rate) for segment in segments):
        raise FileError(f"the segments of {name} overlap or differ in rate. Merge or split them first.")
    return Record(
        np.concatenate([segment.np_datasamples for segment in segments]),
        rate,
        [name],
        ["counts"],
        breaks=counts.cumsum()[:-1].tolist(),
        pauses=pauses.tolist(),
        start=datetime(1970, 1, 1) + timedelta(microseconds=segments[0].starttime // 1000),
    )
