"""Cross-spectra between chosen pairs of channels, and the lagged covariances that they imply."""

from functools import partial
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Integers

Spectra = NDArray[np.complexfloating[Any, Any]]

_SEGMENTS_AT_ONCE = 512  # Bounds the memory that the blocks' sums take before they are added.


def cross_spectra(samples: Floats, pairs: Integers, segment: int, weights: Floats) -> Spectra:
    """Σ weight Xa* Xb over half-overlapping segments, as pairs × frequencies. Sums of stretches add up.

    X is the Fourier transform of a detrended segment under a Hann taper, from 0 to half the rate.
    A segment of weight zero may hold a gap.
    """
    segments, shape = Windows(segment), (len(pairs), segment // 2 + 1)
    taper = np.sin(np.pi * np.arange(segment) / segment) ** 2

    def block_sum(shares: Floats, series: Floats, which: slice) -> Spectra:
        sums, used = np.zeros(shape, np.complex128), np.flatnonzero(shares[which])
        if len(used):
            pieces = _tapered(series, used * segments.step, np.sqrt(shares[which][used]), taper)
            _add_products(scipy.fft.rfft(pieces), pairs, sums)
        return sums

    total = np.zeros(shape, np.complex128)
    for first in range(0, len(weights), _SEGMENTS_AT_ONCE):
        part = samples[first * segments.step :][: segments.span(_SEGMENTS_AT_ONCE)]
        for sums in segments.over_blocks(part, partial(block_sum, weights[first:])):
            total += sums
    return total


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
def _tapered(series: Floats, starts: Integers, scales: Floats, taper: Floats) -> Floats:
    length = len(taper)
    pieces, times = np.empty((len(starts), len(series), length)), np.arange(length) - (length - 1) / 2
    for channel in range(len(series)):
        for index in range(len(starts)):
            piece, out, scale = series[channel, starts[index] :], pieces[index, channel], scales[index]
            total = moment = 0.0
            for t in range(length):
                total += piece[t]
                moment += piece[t] * times[t]
            mean, slope = total / length, 12 * moment / (length**3 - length)
            for t in range(length):
                out[t] = (piece[t] - mean - slope * times[t]) * taper[t] * scale
    return pieces


@kernel
def _add_products(transforms: Spectra, pairs: Integers, sums: Spectra) -> None:
    for index in range(len(transforms)):
        for pair in range(len(pairs)):
            first, second = transforms[index, pairs[pair, 0]], transforms[index, pairs[pair, 1]]
            for frequency in range(sums.shape[1]):
                sums[pair, frequency] += first[frequency].conjugate() * second[frequency]
