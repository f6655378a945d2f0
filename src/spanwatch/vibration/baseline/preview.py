"""Choose a baseline's channels, conditions and rate from a sample of its records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.errors import RecordError, concerning
from spanwatch.numerics.threads import threaded_map
from spanwatch.numerics.windows import evenly
from spanwatch.record import Record, absent, same_rate
from spanwatch.recording import Stored, opened, piece_length, piece_rows
from spanwatch.units import is_weather
from spanwatch.vibration.baseline.channels import Affinities
from spanwatch.vibration.conditions import with_conditions_apart
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.matching import matched
from spanwatch.vibration.preprocessing.screening import silent

_WANTED_BLOCKS = 8
_SAMPLED_RECORDS = 32
_SAMPLED_VALUES = 1 << 23
_SLOW = 3.0  # A condition varies so many times as much between records as within one.


@dataclass(frozen=True, eq=False)
class Preview:
    records: list[Record]  # each with the sensors among the first one's channels, at the lowest rate
    names: tuple[str, ...]  # those of the first record, sensors or not
    pieces: float  # how many like them all the records hold
    left_out: dict[str, str]  # why, by channel

    @classmethod
    def of(cls, sources: Sequence[Record | Stored], conditions: Sequence[str]) -> Self:
        """Channels named as `conditions` are no sensors."""
        if not sources:
            raise RecordError("there is no record to learn from. Give at least one of the undamaged structure.")
        first = opened(sources[0])
        names = tuple(absent(first.names, conditions)) or first.names
        size = min(first.length, piece_length(len(first.names))) * len(first.names)
        wanted = min(max(_SAMPLED_VALUES // size, 2), _SAMPLED_RECORDS)
        chosen = evenly(len(sources), wanted)

        def pieces(index: int) -> tuple[list[Record], int]:
            recording = opened(sources[index]) if index else first
            with concerning(recording.source):
                spans = piece_rows(recording, wanted // len(chosen))
                found = [matched(recording.rows(*span), names, recording.rate) for span in spans]
            return found, len(piece_rows(recording, recording.length))

        found, counts = zip(*threaded_map(pieces, chosen), strict=True)
        slowest = min(first.rate, *(some[0].rate for some in found))
        rate = first.rate if same_rate(first.rate, slowest) else slowest
        records = [matched(record, names, rate) for some in found for record in some]
        dead = [name for at, name in enumerate(names) if all(silent(record.samples[:, at]) for record in records)]
        if len(dead) == len(names):
            raise RecordError(f"{records[0].source}: every channel is constant or empty. Check the logger.")
        preview = cls([replace(each, rate=rate) for each in records], names, float(np.mean(counts)) * len(sources), {})
        return preview.without(dead, "constant or empty")

    def without(self, channels: Sequence[str], why: str) -> Self:
        records = [with_conditions_apart(record, channels) for record in self.records]
        return replace(self, records=records, left_out=self.left_out | dict.fromkeys(channels, why))

    def conditions(self) -> list[str]:
        """The slow channels, and those that are no sensors, that vary as weather does. A counter only rises."""
        first, found = self.records[0], []
        units = {name: unit for slow in first.slow for name, unit in zip(slow.names, slow.units, strict=True)}
        by_record = [record.conditions for record in self.records]
        for name, unit in units.items():
            if not np.ptp(means := np.array([each.get(name, np.nan) for each in by_record])) > 0:
                continue
            within = max(np.nanstd(slow.select([name]).samples) for slow in first.slow if name in slow.names)
            wanders = np.ptp(np.sign(np.diff(means))) == 2 and means.std() > _SLOW * within
            found += [name] * bool(is_weather(name, unit) or (wanders and name in self.left_out))
        return found

    def layout(self, pairs: Iterable[Sequence[str]] | None, affinities: Affinities) -> Layout:
        """Of the sensors. Given pairs close up across the channels that are left out."""
        sensors = self.records[0].names
        if pairs is None:
            layout = Layout.of(sensors, affinities.neighbours(sensors))
        else:
            gone = {column for column, name in enumerate(self.names) if name not in sensors}
            layout = Layout.of(sensors, Layout.of(self.names, pairs).without(gone).named_pairs)
        return replace(layout, links=affinities.links(layout))

    @property
    def typical_length(self) -> float:
        """A few short files do not count."""
        lengths = [record.length for record in self.records]
        return float(np.quantile(lengths, 0.5, weights=lengths, method="inverted_cdf"))

    @property
    def block_length(self) -> float:
        """Few records are cut into blocks this long, so that there is something to hold out."""
        total = self.pieces * float(np.mean([record.length for record in self.records]))
        return total / _WANTED_BLOCKS * (1 if self.pieces < _WANTED_BLOCKS else 2)
