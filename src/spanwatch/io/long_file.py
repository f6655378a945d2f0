"""A record that is too long to hold, and so stays in its file."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from spanwatch.errors import concerning
from spanwatch.io.time.sampling_rate import RATE_NOTE, RateOptions
from spanwatch.io.to_record import REVERSED
from spanwatch.record import Record

_SAMPLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class LongFile:
    """Each block is read as if it were a file of its own, with the rate of the first."""

    source: str
    length: int
    read_rows: Callable[[int, int, RateOptions], Record]
    options: RateOptions
    offset: float = 0.0

    @property
    def rate(self) -> float:
        return self._head.rate

    @property
    def names(self) -> tuple[str, ...]:
        return self._head.names

    @property
    def start(self) -> datetime | None:
        return self._head.start

    def rows(self, start: int, stop: int | None = None) -> Record:
        head, (first, last, _) = self._head, slice(start, stop).indices(self.length)
        with concerning(f"rows {first + 1} to {last}"):
            record = self.read_rows(first, last, RateOptions(head.rate, from_start=True))
        dated = (record.start - head.start).total_seconds() if record.start and head.start else 0.0
        # Time that was lost before it shows in its stamps, if it has any.
        offset = max(first / head.rate, dated, record.offset - head.offset)
        settled = [note for note in head.notes if note.startswith(RATE_NOTE)]
        notes = (*(note for note in record.notes if not note.startswith(RATE_NOTE)), *settled)
        began = head.start and head.start + timedelta(seconds=offset)
        return replace(record, source=self.source, start=began, offset=offset, notes=notes)

    def reads_in_blocks(self) -> bool:
        """Not if its rows stand newest first, hold one sensor each, or have channels on different clocks."""
        return REVERSED not in self._head.notes and self._head.length > 0.9 * min(self.length, _SAMPLED_ROWS)

    @cached_property
    def _head(self) -> Record:
        return self.read_rows(0, min(self.length, _SAMPLED_ROWS), self.options)
