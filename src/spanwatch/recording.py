"""A record that may still be on the disk, and the pieces in which it is then read."""

from typing import Protocol, runtime_checkable

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.record import Record


@runtime_checkable
class Recording(Protocol):
    """A `Record` is one, and so is a long file."""

    @property
    def rate(self) -> float: ...
    @property
    def names(self) -> tuple[str, ...]: ...
    @property
    def source(self) -> str: ...
    @property
    def length(self) -> int: ...
    @property
    def offset(self) -> float: ...
    def rows(self, start: int, stop: int | None = None) -> Record: ...


@runtime_checkable
class Stored(Protocol):
    """A record that is read only when it is needed."""

    @property
    def source(self) -> str: ...
    def open(self, assumed_rate: float | None = None) -> Recording: ...


def opened(record: Recording | Stored, assumed_rate: float | None = None) -> Recording:
    if isinstance(record, Record):  # This is far quicker to tell than a protocol.
        return record
    if isinstance(record, Stored):
        return record.open(assumed_rate)
    if not isinstance(record, Recording):
        raise RecordError(
            "give a record: spanwatch.read(path or frame), or spanwatch.Record(samples, rate) for an array."
        )
    return record


def piece_length(channels: int) -> int:
    """How many samples of a long recording are worked on at once: 11 minutes of 64 channels at 200 Hz."""
    return (1 << 23) // max(channels, 64)


def piece_rows(recording: Recording, most: int, phase: float = 0.5) -> list[tuple[int, int]]:
    """The rows of up to so many evenly spread pieces. `phase` moves them along, from 0 to 1."""
    total = max(1, recording.length // piece_length(len(recording.names)))
    ends, count = np.linspace(0, recording.length, total + 1).astype(int).tolist(), min(most, total)
    chosen = (int((index + phase) * total / count) for index in range(count))
    return [(ends[piece], ends[piece + 1]) for piece in chosen]
