"""A first look at a record, before it is learned from or judged."""

from dataclasses import dataclass

import numpy as np

from spanwatch.record import Floats, Record


@dataclass(frozen=True)
class ChannelSummary:
    name: str
    unit: str
    mean: float | None
    standard_deviation: float | None
    missing: int
    fault: str | None


@dataclass(frozen=True)
class Inspection:
    file: str
    rate: float
    samples: int
    duration: float
    breaks: int
    channels: tuple[ChannelSummary, ...]
    notes: tuple[str, ...]


def inspect(record: Record) -> Inspection:
    """What the record holds, and which of its channels are constant or mostly missing."""
    channels = tuple(map(_summarise, record.names, record.units, record.samples.T))
    return Inspection(
        record.source, record.rate, len(record.samples), record.duration, len(record.breaks), channels, record.notes
    )


def _summarise(name: str, unit: str, values: Floats) -> ChannelSummary:
    present = values[np.isfinite(values)].astype(np.float64, copy=False)
    missing = len(values) - len(present)
    if not len(present):
        return ChannelSummary(name, unit, None, None, missing, "gaps")
    fault = "gaps" if missing > len(present) else None if np.ptp(present) else "dead"
    peak = float(np.abs(present).max()) or 1.0
    present /= peak  # So that no square overflows.
    return ChannelSummary(name, unit, peak * float(present.mean()), peak * float(present.std()), missing, fault)
