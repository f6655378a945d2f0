"""Cut a record into frequency bands of about an octave, each decimated to its own width.

A band holds few modes, so its model is small and well conditioned whatever the record's rate. It is cut out of
the Fourier transform and shifted down to 0 Hz. That moves every pole by the same frequency, and keeps its decay.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy.fft

from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Integers, Mask, Record

_RATIO = 2.2  # between the ends of the range in which a band reports modes
_MARGIN = 0.18  # of each end's frequency. The cut makes poles of its own, which lie out there.
HIGHEST = 0.47  # of the rate
FEWEST_SAMPLES = 48
BRIDGED = 2  # samples: a gap that no band skips
_TILE = 1024  # rows. A transposition in tiles is several times as quick.
_WILDEST = 1e9  # times the usual step between samples. The square of more would overflow single precision.


@dataclass(frozen=True)
class Band:
    """In Hz. It reports the modes from `low` to `high`, and holds all from `bottom` to `top`."""

    low: float
    high: float
    bottom: float
    top: float

    @property
    def rate(self) -> float:
        return 2 * (self.top - self.bottom)

    def holds(self, frequencies: Floats | float, margin: float = 0.0) -> Mask:
        """Whether they lie in its range, or within this share of it."""
        return np.asarray((frequencies >= self.low * (1 - margin)) & (frequencies < self.high * (1 + margin)))

    def unshifted(self, values: Spectra) -> Spectra:
        """In radians a second: the record's poles, from the logarithms of the band's eigenvalues."""
        return values * self.rate + 2j * np.pi * self.bottom


def ladder(rate: float, length: int, low: float = 0.0, high: float = math.inf) -> list[Band]:
    """The bands that reach into this range, lowest first, for transforms of so many samples.

    Their edges fall on lines of the transform. They do not depend on the range, and so neither do the modes.
    """
    bands, upper, line = [], HIGHEST * rate, rate / length
    while upper > low:
        first, last = int(upper / _RATIO * (1 - _MARGIN) / line), min(int(upper * (1 + _MARGIN) / line), length // 2)
        if 2 * (last - first) < FEWEST_SAMPLES:
            break
        first = max(0, last - scipy.fft.next_fast_len(last - first, real=True))
        if upper / _RATIO < high:
            bands.append(Band(upper / _RATIO, upper, first * line, last * line))
        upper /= _RATIO
    return bands[::-1]


@dataclass(frozen=True, eq=False)
class Transform:
    """The Fourier transform of one piece of a record."""

    lines: Spectra  # channels × frequencies
    spacing: float  # in Hz
    gaps: Floats  # by sample: the length of the gap in any channel that it lies in, or else 0

    @classmethod
    def of(cls, piece: Record, channels: Integers, scales: Floats) -> Self:
        """Of these channels, each over its scale. Gaps are bridged by straight lines, whose errors stay near them."""
        samples = piece.samples if len(channels) == len(piece.names) else piece.samples[:, channels]
        series, some = np.empty(samples.shape[::-1], dtype=np.float32), samples[:: 1 + len(samples) // 64]
        centre = np.nan_to_num(np.fmin.reduce(np.abs(some)) * np.sign(np.nansum(some, axis=0)), posinf=0, neginf=0)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(samples), _TILE):
                series[:, start : start + _TILE] = ((samples[start : start + _TILE] - centre) / scales).T
            known = np.abs(series.sum(axis=0)) < _WILDEST
        gaps = np.zeros(len(samples))
        for channel in () if known.all() else series:
            good = np.abs(channel) < _WILDEST
            present, absent = np.flatnonzero(good), np.flatnonzero(~good)
            channel[absent] = np.interp(absent, present, channel[present]) if len(present) else 0
            lengths = np.diff(present, prepend=-1, append=len(channel)) - 1
            gaps[absent] = np.maximum(gaps[absent], np.repeat(lengths, lengths))
        gaps[list(piece.breaks)] = np.inf
        # Drift would leave a step where the transform joins the end to the start.
        series -= (series[:, -1:] - series[:, :1]) * np.linspace(0, 1, len(samples), dtype=np.float32)
        return cls(scipy.fft.rfft(series), piece.rate / len(samples), gaps)

    def advanced(self, seconds: Floats) -> Self:
        """With each channel moved earlier."""
        turns = np.exp(2j * np.pi * self.spacing * seconds[:, None] * np.arange(self.lines.shape[1]))
        return replace(self, lines=self.lines * turns.astype(self.lines.dtype))

    def between(self, low: float, high: float) -> Spectra:
        return self.lines[:, round(low / self.spacing) : round(high / self.spacing) + 1]

    def covariance(self, band: Band) -> Floats:
        parts = self.between(band.bottom, band.top).view(np.float32)
        return np.asarray(parts @ parts.T, dtype=float)

    def series(self, band: Band, projection: Floats) -> tuple[Floats, Mask]:
        """samples × projected channels at the band's rate, and which of the samples are known."""
        series = scipy.fft.irfft(self.between(band.bottom, band.top)).T @ projection.astype(np.float32)
        starts = np.arange(len(series)) * len(self.gaps) // len(series)
        # A gap that is short against the band's own step adds no more than a little noise.
        return series, np.maximum.reduceat(self.gaps, starts) <= max(BRIDGED, len(self.gaps) / len(series) / 4)
