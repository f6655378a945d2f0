"""What a reader finds in a file, before the rate is settled."""

from collections.abc import Sequence
from dataclasses import dataclass

from spanwatch.record import Floats


@dataclass(frozen=True, eq=False)
class Contents:
    samples: Floats
    names: Sequence[str] | None = None
    units: Sequence[str] | None = None
    timed_rate: float | None = None  # from a time column
    stated_rate: float | None = None  # from a header
    breaks: Sequence[int] = ()
    axes: Sequence[str] = ()  # the time and counter columns
    notes: Sequence[str] = ()
