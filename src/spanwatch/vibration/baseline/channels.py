"""What the data says of the channels: which move together, which are on their own, and which are broken."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from spanwatch.numerics.signal_statistics import signal_statistics
from spanwatch.numerics.spectra import cross_spectra, prominences
from spanwatch.numerics.windows import Windows, evenly
from spanwatch.record import Floats, Record
from spanwatch.vibration.layout import MOST_NEIGHBOURS, Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES

_REACH = 16  # columns, within which neighbours are looked for
_SEGMENTS = 200
_PEAK_LINES, _BROAD_LINES = 0.05, 0.2  # the most coherent shares of the lines: a mode or two, and many
_INDEPENDENT = 0.2  # coherence. Chance gives more with under 25 segments, and adjacent columns then stay neighbours.
_ALIKE = 0.4  # of a channel's best coherence
_SPIKES, _WORSE = 1e-3, 10  # per sample, and times the usual channel's
_RESONANT = np.log(8.0)  # above the lines around it


def spiking(records: Sequence[Record], step: int) -> list[str]:
    """The channels that jump about in most records, far more than the others do. No structure moves so."""
    counted = (signal_statistics(record.samples, step).spikes for record in records if record.length >= step)
    rates = np.median([np.nan_to_num(spikes).mean(axis=1) / step for spikes in counted], axis=0)
    broken = rates > max(_SPIKES, _WORSE * np.quantile(rates, 0.5, method="lower"))
    return [records[0].names[channel] for channel in np.flatnonzero(broken)]


@dataclass(frozen=True, eq=False)
class Affinities:
    names: tuple[str, ...]
    coherence: Floats  # channels × channels, or zero where the two do not even share a mode
    resonance: Floats  # by channel: the height of its tallest peak

    @classmethod
    def of(cls, records: Sequence[Record], segment: int, lines: int) -> Self:
        """From the first `lines` of the spectra of segments from all over the records."""
        channels, windows = len(records[0].names), Windows(segment, 0)
        near = [pair for pair in combinations(range(channels), 2) if pair[1] - pair[0] <= _REACH]
        pairs = np.array([(channel, channel) for channel in range(channels)] + near)
        total = np.zeros((len(pairs), lines - DRIFT_LINES), dtype=complex)
        for record in (each for each in records if each.length >= segment):
            pieces = windows.cut(record.samples.T)
            pieces = pieces[:, evenly(pieces.shape[1], -(-_SEGMENTS // len(records)))].astype(float)
            with np.errstate(all="ignore"):  # No one lorry or gain may decide, and a gap leaves a channel silent.
                pieces /= np.diff(pieces).std(axis=-1, keepdims=True)
            pieces[~np.isfinite(pieces).all(axis=-1)] = 0
            apart = np.arange(2 * pieces.shape[1] - 1) % 2 == 0
            total += cross_spectra(pieces.reshape(channels, -1).T.copy(), pairs, segment, 1.0 * apart)[
                :, DRIFT_LINES:lines
            ]
        power = total[:channels].real + 1e-100
        by_line = np.sort(np.abs(total[channels:]) ** 2 / power[pairs[channels:]].prod(axis=1))
        coherence = np.zeros((channels, channels))
        peak, broad = (
            by_line[:, -max(3, round(share * lines)) :].mean(axis=1) for share in (_PEAK_LINES, _BROAD_LINES)
        )
        coherence[*pairs[channels:].T] = broad * (peak >= _INDEPENDENT)
        peaks = prominences(np.log(power), max(2, lines // 8))[:, DRIFT_LINES:]
        return cls(records[0].names, coherence + coherence.T, peaks.max(axis=1))

    def without_vibration(self) -> list[str]:
        """The channels that follow no other and have no resonance of their own, unless that is all of them."""
        idle = ~self.coherence.any(axis=1) & (self.resonance < _RESONANT)
        return [] if idle.all() else [self.names[channel] for channel in np.flatnonzero(idle)]

    def neighbours(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Each channel with the nearest column on either side that moves with it."""
        coherence = self._among(names)
        best = coherence.max(axis=1)
        together = coherence > _ALIKE * np.minimum(best, best[:, None])
        pairs: list[tuple[int, int]] = []
        counts, before, after = np.zeros(len(names)), set[int](), set[int]()
        for a, b in sorted(np.argwhere(np.triu(together)).tolist(), key=lambda pair: pair[1] - pair[0]):
            lacking = (a not in after and b not in before) or not counts[[a, b]].all()
            if lacking and counts[[a, b]].max() < MOST_NEIGHBOURS:
                pairs.append((a, b))
                counts[[a, b]] += 1
                after.add(a)
                before.add(b)
        return [(names[a], names[b]) for a, b in sorted(pairs)]

    def links(self, layout: Layout) -> tuple[tuple[int, int], ...]:
        """The most coherent pairs that join the layout's separate parts."""
        coherence, parts = self._among(layout.names), np.arange(len(layout.names))
        joining = sorted(map(tuple, np.argwhere(np.triu(coherence)).tolist()), key=lambda p: -coherence[p])
        links = []
        for a, b in [*layout.pairs, *joining]:
            if parts[a] != parts[b]:
                parts[parts == parts[b]] = parts[a]
                links += [(a, b)] * ((a, b) not in layout.pairs)
        return tuple(links)

    def _among(self, names: Sequence[str]) -> Floats:
        columns = [self.names.index(name) for name in names]
        return self.coherence[np.ix_(columns, columns)]
