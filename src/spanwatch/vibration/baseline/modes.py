"""The modes of a baseline's records, and the same modes in a later record."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.modal.identification import identified
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.tracking import matches, track_modes
from spanwatch.record import Floats, Record
from spanwatch.vibration.preprocessing.features import DRIFT_LINES

MOST_IDENTIFIED = 32  # records of a baseline
_LEAST_SHARE = 0.5  # of those, in which a mode must be found
_LOWEST, _HIGHEST = 0.66, 1.1  # times the baseline's frequencies: where they are looked for
_PROMINENCE = 2.0  # times the valleys beside a peak


@dataclass(frozen=True, eq=False)
class BaselineModes:
    """Its tracks rise in frequency. An entry is NaN where a record does not show that mode."""

    frequencies: Floats  # records × tracks, in Hz
    damping: Floats  # records × tracks
    shapes: Floats  # records × tracks × channels, with one sign for each track

    @classmethod
    def of(cls, records: Sequence[IdentifiedModes], channels: int) -> Self:
        tracked = list(track_modes(records))
        count = max((int(each.tracks.max(initial=0)) for each in tracked), default=0)
        table = np.full((len(tracked), count, 2 + channels), np.nan)
        for row, each in zip(table, tracked, strict=True):
            row[each.tracks - 1] = np.column_stack([each.frequencies, each.damping, each.shapes])
        table = table[:, np.isfinite(table[..., 0]).sum(axis=0) >= _LEAST_SHARE * len(table)]
        if table.size:
            table = table[:, np.nanmedian(table[..., 0], axis=0).argsort()]
        for shapes in table[..., 2:].swapaxes(0, 1):
            first = shapes[np.isfinite(shapes).sum(axis=1).argmax()]
            # The smaller of two entries counts, so that one broken channel cannot decide the sign.
            agreement = np.nansum(np.sign(shapes * first) * np.minimum(np.abs(shapes), np.abs(first)), axis=1)
            shapes[agreement < 0] *= -1
        return cls(table[..., 0], table[..., 1], table[..., 2:])

    @classmethod
    def of_spectrum(cls, spectrum: Floats, rate: float, channels: int) -> Self:
        """For format 1, which kept no modes. They are the peaks of its mean PSD, and have no damping or shapes."""
        from scipy.signal import find_peaks  # It is slow to import.

        level = np.log(spectrum + 1e-300)
        lines = find_peaks(level, prominence=np.log(_PROMINENCE), distance=3)[0]
        lines = lines[lines > DRIFT_LINES]
        rise, fall = level[lines] - level[lines - 1], level[lines] - level[lines + 1]
        tops = lines + (rise - fall) / (2 * (rise + fall) + 1e-300)  # of a parabola through three lines
        frequencies = tops[None] * rate / (2 * len(spectrum) - 2)
        return cls(frequencies, frequencies * np.nan, np.full((*frequencies.shape, channels), np.nan))

    @cached_property
    def usual_frequencies(self) -> Floats:
        return np.nanmedian(self.frequencies, axis=0) if self.frequencies.size else np.empty(0)

    @cached_property
    def usual_shapes(self) -> Floats:
        unknown = np.isnan(self.shapes).all(axis=0)
        return np.where(unknown, np.nan, np.nanmedian(np.where(unknown, 0, self.shapes), axis=0))

    def found_in(self, record: Record) -> IdentifiedModes | None:
        """Those of the baseline's modes that the record shows. Its channels are the baseline's."""
        usual = self.usual_frequencies
        if not len(usual) or not (modes := modes_of(record, _LOWEST * usual[0], _HIGHEST * usual[-1])):
            return None
        tracks = matches(usual, self.usual_shapes, modes)[0]
        return replace(modes, tracks=tracks + 1).only(np.flatnonzero(tracks >= 0))

    def by_track(self, modes: IdentifiedModes | None) -> tuple[float | None, ...]:
        """The frequency of each of the baseline's modes, or None where it was not found."""
        found = dict(zip(modes.tracks.tolist(), modes.frequencies.tolist(), strict=True)) if modes else {}
        return tuple(found.get(track + 1) for track in range(len(self.usual_frequencies)))


def modes_of(record: Record, low: float = 0.0, high: float = math.inf) -> IdentifiedModes | None:
    """None if the record is too short or broken to show any."""
    try:
        return identified(record, low, high)
    except RecordError:
        return None
