"""Choose a baseline's channels and settings from a sample of its records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.errors import RecordError, concerning, listing
from spanwatch.numerics.threads import threaded_map
from spanwatch.numerics.windows import evenly
from spanwatch.record import Record, absent
from spanwatch.recording import Stored, opened, piece_length, piece_rows
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.matching import matched
from spanwatch.vibration.preprocessing.screening import silent

_WANTED_BLOCKS = 8
_SAMPLED_RECORDS = 32
_SAMPLED_VALUES = 1 << 23


@dataclass(frozen=True, eq=False)
class Preview:
    records: list[Record]  # each with the live channels of the first one, at its rate
    names: tuple[str, ...]  # those of the first record, live or not
    pieces: float  # how many like them all the records hold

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
                found = [matched(recording.rows(*span), names, first.rate) for span in spans]
            return found, len(piece_rows(recording, recording.length))

        found, counts = zip(*threaded_map(pieces, chosen), strict=True)
        records = [record for some in found for record in some]
        live = [name for at, name in enumerate(names) if not all(silent(r.samples[:, at]) for r in records)]
        if not live:
            raise RecordError(f"{records[0].source}: every channel is constant or empty. Check the logger.")
        return cls([record.select(live) for record in records], names, float(np.mean(counts)) * len(sources))

    def layout(self, pairs: Iterable[Sequence[str]] | None) -> tuple[Layout, list[str]]:
        """Without the dead channels, and a note on those."""
        live = self.records[0].names
        dead = {column for column, name in enumerate(self.names) if name not in live}
        layout = Layout.of(live, None if pairs is None else Layout.of(self.names, pairs).without(dead).named_pairs)
        names = listing(self.names[column] for column in sorted(dead))
        return layout, [f"Left out, being constant or empty: {names}."] * bool(dead)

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
