"""Go through a record once, piece by piece, and keep all that identification needs of it."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from operator import add
from typing import Self

import numpy as np
import scipy.fft

from spanwatch.errors import RecordError, listing
from spanwatch.modal.bands import BRIDGED, HIGHEST, Band, Transform, ladder
from spanwatch.modal.correlations import Correlations
from spanwatch.modal.fdd import Decomposition
from spanwatch.modal.model_size import ModelSize
from spanwatch.numerics.threads import threaded_map
from spanwatch.numerics.validity.clipping import clipped_channels
from spanwatch.numerics.validity.dropouts import mark_dropouts
from spanwatch.record import Floats, Integers, Record
from spanwatch.recording import Recording

_VALUES_IN_A_PIECE, _SHORTEST_PIECE = 1 << 22, 1 << 15
_MOST_NOTES = 12


@dataclass(frozen=True, eq=False)
class RecordSums:
    """Its size does not grow with the record's length. The bands come highest first."""

    channels: Integers  # those that are used
    scales: Floats  # what each was divided by
    sizes: list[ModelSize]
    bands: list[Correlations]
    fdd: Decomposition | None
    start: datetime | None
    conditions: dict[str, float]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, recording: Recording, low: float, high: float, with_checks: bool, delays: Floats | None) -> Self:
        """The checks are FDD and the test for clipping."""
        count = -(-recording.length // max(_SHORTEST_PIECE, _VALUES_IN_A_PIECE // len(recording.names)))
        length = 2 * scipy.fft.prev_fast_len(max(1, recording.length // count // 2))
        if not (bands := ladder(recording.rate, length, low, high)):
            raise RecordError(
                f"{recording.length} samples at {recording.rate:g} Hz can show no mode between {low:g} and "
                f"{high if high < np.inf else recording.rate / 2:g} Hz. Modes show below {HIGHEST * recording.rate:g} "
                "Hz, and need about 30 cycles. Give another `band=`, or a longer record."
            )
        sizes: list[ModelSize] = []
        sums: list[Correlations] = []
        notes: dict[str, None] = {}
        slow: dict[str, list[float]] = {}
        fdd = start = None
        skipped, saturated = 0.0, set[int]()
        # The middle piece goes first, since it chooses the channels and the sizes of the models.
        for first in np.roll(np.arange(count) * (recording.length // count), -(count // 2)).tolist():
            piece = recording.rows(first, first + length)
            piece = replace(piece, samples=mark_dropouts(piece.samples))  # They would give each mode a second shape.
            notes |= dict.fromkeys(piece.notes[: _MOST_NOTES - len(notes)])
            start = start if first else piece.start
            for name, value in piece.conditions.items():
                slow.setdefault(name, []).append(value)
            if not sizes and not len((live := _live_channels(piece))[0]):
                continue
            transform = Transform.of(piece, *live)
            if delays is not None and delays.any():
                transform = transform.advanced(delays[live[0]])
            skipped += float(np.mean(transform.gaps > BRIDGED)) / count
            saturated.update(np.flatnonzero(clipped_channels(piece.samples)).tolist() if with_checks else ())
            sizes = sizes or [_size(transform, band, count) for band in reversed(bands)]
            own = list(threaded_map(partial(_correlations, transform), sizes))
            sums = list(map(add, sums, own, strict=False)) if sums else own
            if with_checks:
                spectra = Decomposition.of(transform, bands, [size.restoration for size in reversed(sizes)])
                fdd = fdd + spectra if fdd else spectra
        if not sizes:
            raise RecordError("every channel is constant or mostly missing. Check the logger.")
        if left_out := listing(name for channel, name in enumerate(recording.names) if channel not in live[0]):
            notes[f"Left out, being constant or mostly missing: {left_out}."] = None
        if clipped := listing(recording.names[channel] for channel in sorted(saturated)):
            notes[f"Clipping makes false modes, and these channels are clipped: {clipped}."] = None
        if skipped:
            notes[f"Gaps or stuck channels cover {100 * skipped:.2g}% of the record. They were skipped."] = None
        conditions = {name: float(np.mean(values)) for name, values in slow.items()}
        return cls(*live, sizes, sums, fdd, start, conditions, tuple(notes))


def _live_channels(piece: Record) -> tuple[Integers, Floats]:
    """Those that move and are mostly present, and the usual size of each one's steps, which drift leaves alone."""
    rows = np.arange(0, piece.length - 1, 1 + piece.length // 4096)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.abs(piece.samples[rows + 1].astype(float) - piece.samples[rows])
    known = np.isfinite(steps)
    counts, steps = known.sum(axis=0), np.where(known, steps, 0)
    live = np.flatnonzero((2 * counts > counts.max()) & steps.any(axis=0))
    return live, steps.sum(axis=0)[live] / counts[live]


def _size(transform: Transform, band: Band, pieces: int) -> ModelSize:
    return ModelSize.of(band, transform.covariance(band), round(band.rate / transform.spacing), pieces)


def _correlations(transform: Transform, size: ModelSize) -> Correlations:
    return Correlations.of(*transform.series(size.band, size.projection), size.references, size.rows, size.blocks)
