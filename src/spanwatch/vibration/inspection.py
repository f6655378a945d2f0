"""A first look at a record, before it is learned from or judged."""

from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from spanwatch.record import Floats, Record

_CLIPPED = 0.005  # of the samples
_LEVELS = 50  # A signal with fewer is a switch or a coarse count, which sits at its ends by nature.


@dataclass(frozen=True)
class ChannelSummary:
    name: str
    unit: str
    rate: float
    mean: float | None
    standard_deviation: float | None
    missing: int
    fault: str | None


@dataclass(frozen=True)
class Gap:
    row: int  # of the first sample after it, from 0
    seconds: float


@dataclass(frozen=True)
class Inspection:
    file: str
    rate: float
    samples: int
    duration: float
    start: str | None  # ISO 8601
    breaks: int
    gaps: tuple[Gap, ...]
    channels: tuple[ChannelSummary, ...]
    slow_channels: tuple[ChannelSummary, ...]
    notes: tuple[str, ...]


def inspect(record: Record) -> Inspection:
    """What the record holds, and which of its channels are constant, clipped or mostly missing."""
    return Inspection(
        file=record.source,
        rate=record.rate,
        samples=len(record.samples),
        duration=record.duration,
        start=record.start.isoformat() if record.start else None,
        breaks=len(record.breaks),
        gaps=tuple(map(Gap, record.breaks, record.pauses)),
        channels=_summaries(record),
        slow_channels=tuple(replace(channel, fault=None) for slow in record.slow for channel in _summaries(slow)),
        notes=record.notes,
    )


def _summaries(record: Record) -> tuple[ChannelSummary, ...]:
    return tuple(map(_summary, record.names, record.units, repeat(record.rate), record.samples.T))


def _summary(name: str, unit: str, rate: float, values: Floats) -> ChannelSummary:
    present = values[np.isfinite(values)].astype(np.float64, copy=False)
    missing = len(values) - len(present)
    if not len(present):
        return ChannelSummary(name, unit, rate, None, None, missing, "gaps")
    peak = float(np.abs(present).max()) or 1.0
    present /= peak  # So that no square overflows.
    fault = "gaps" if missing > len(present) else _fault(present)
    return ChannelSummary(name, unit, rate, peak * float(present.mean()), peak * float(present.std()), missing, fault)


def _fault(values: Floats) -> str | None:
    """Clipping piles samples up at an end of the range, far above the levels next to it."""
    counts = np.unique(values, return_counts=True)[1]
    if len(counts) < _LEVELS:
        return "dead" if len(counts) == 1 else None
    piled = (end[0] > max(_CLIPPED * len(values), 10 * end[1:10].max()) for end in (counts, counts[::-1]))
    return "clipped" if any(piled) else None
