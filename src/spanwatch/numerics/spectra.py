"""Cross-spectra between chosen pairs of channels, and the lagged covariances that they imply."""

from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Integers, Mask

Spectra = NDArray[np.complexfloating[Any, Any]]

_SEGMENTS_AT_ONCE = 512  # Bounds the memory that the blocks' sums take before they are added.


def cross_spectra(samples: Floats, pairs: Integers, segment: int, needed: Mask) -> tuple[Spectra, int]:
    """Σ Xa* Xb over half-overlapping segments, as pairs × frequencies, and the number of segments.

    X is the Fourier transform of a detrended segment under a Hann taper, from 0 to half the rate. A
    segment is skipped if a `needed` channel is constant or has a gap there. Sums of stretches add up.
    """
    segments = Windows(segment)
    taper = np.sin(np.pi * np.arange(segment) / segment) ** 2
    shape = len(pairs), segment // 2 + 1

    def block_sum(series: Floats, which: slice) -> tuple[Spectra, int]:
        pieces, usable = _tapered(series, which.stop - which.start, segments.step, taper)
        keep, sums = np.all(usable[:, needed], axis=1), np.zeros(shape, np.complex128)
        _add_products(scipy.fft.rfft(pieces), np.asarray(keep), pairs, sums)
        return sums, int(keep.sum())

    total, count = np.zeros(shape, np.complex128), 0
    for start in range(0, len(samples), _SEGMENTS_AT_ONCE * segments.step):
        for sums, kept in segments.over_blocks(samples[start:][: segments.span(_SEGMENTS_AT_ONCE)], block_sum):
            total += sums
            count += kept
    return total, count


def covariance_matrix(spectra: Spectra, order: int) -> Floats:
    """Covariances of xa(t − i) and xb(t − j), for lags up to `order`, from ... × a × b × frequencies.

    The result's rows and columns run over channels, and within each over lags. The last frequency
    counts as half the rate, so spectra cut short give the covariances of a decimated record.
    """
    *batch, channels, _, _ = spectra.shape
    lags = np.arange(order + 1)
    member, lag = np.arange(channels).repeat(order + 1), np.tile(lags, channels)
    by_lag = scipy.fft.irfft(spectra)
    flat = (member[:, None] * channels + member) * by_lag.shape[-1] + (lag[:, None] - lag) % by_lag.shape[-1]
    covariances: Floats = by_lag.reshape(*batch, -1).take(flat, axis=-1)
    return covariances


@kernel
def _tapered(series: Floats, count: int, step: int, taper: Floats) -> tuple[Floats, Mask]:
    pieces, usable = np.empty((count, len(series), len(taper))), np.empty((count, len(series)), np.bool_)
    middle = (len(taper) - 1) / 2
    for channel in range(len(series)):
        for index in range(count):
            piece = series[channel, index * step :]
            total = moment = movement = 0.0
            for t in range(len(taper)):
                total += piece[t]
                moment += (piece[t] - piece[0]) * (t - middle)
                movement += abs(piece[t] - piece[0])
            usable[index, channel] = 0 < movement < np.inf
            mean, slope = total / len(taper), 12 * moment / (len(taper) ** 3 - len(taper))
            for t in range(len(taper)):
                pieces[index, channel, t] = (piece[t] - mean - slope * (t - middle)) * taper[t]
    return pieces, usable


@kernel
def _add_products(transforms: Spectra, keep: Mask, pairs: Integers, sums: Spectra) -> None:
    for index in range(len(transforms)):
        for pair in range(len(pairs) if keep[index] else 0):
            first, second = transforms[index, pairs[pair, 0]], transforms[index, pairs[pair, 1]]
            for frequency in range(sums.shape[1]):
                sums[pair, frequency] += first[frequency].conjugate() * second[frequency]
