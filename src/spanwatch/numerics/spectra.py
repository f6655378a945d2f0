"""Cross-spectra between chosen pairs of channels, and the lagged covariances that they imply."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.threads import threaded_map
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Integers

Spectra = NDArray[np.complexfloating[Any, Any]]

_VALUES_AT_ONCE = 1 << 15
_BLOCKS_IN_A_RUN = 12  # Each run has its own sums. So the result does not depend on the number of cores.


def cross_spectra(samples: Floats, pairs: Integers, segment: int, weights: Floats) -> Spectra:
    """Σ weight Xa* Xb over half-overlapping segments, as pairs × frequencies. Sums of blocks add up.

    X is the Fourier transform of a detrended segment under a Hann taper, from 0 to half the rate.
    A segment of weight zero may hold a gap.
    """
    segments, lines = Windows(segment), segment // 2 + 1
    taper, blocks = np.sin(np.pi * np.arange(segment) / segment) ** 2, segments.blocks(samples)
    at_once = 1 + _VALUES_AT_ONCE // (samples.shape[1] * segment)

    def run_sum(first: int) -> Floats:
        # Fresh memory for each block would cost more than its transforms do.
        sums, shape = np.zeros((len(pairs), 2, lines)), (at_once, samples.shape[1])
        pieces, transforms = np.empty((*shape, segment)), np.empty((*shape, lines), np.complex128)
        for which in blocks[first : first + _BLOCKS_IN_A_RUN]:
            if len(used := np.flatnonzero(weights[which])):
                series, scales = segments.series(samples, which), np.sqrt(weights[which])
                for some in np.split(used, range(at_once, len(used), at_once)):
                    _taper(series, some * segments.step, scales[some], taper, pieces)
                    _add_products(np.fft.rfft(pieces[: len(some)], out=transforms[: len(some)]), pairs, sums)
        return sums

    real, imaginary = sum(threaded_map(run_sum, range(0, len(blocks), _BLOCKS_IN_A_RUN)), np.zeros((1, 2, 1))).swapaxes(
        0, 1
    )
    total: Spectra = real + 1j * imaginary
    return total


def covariance_matrix(spectra: Spectra, order: int) -> Floats:
    """Covariances of xa(t − i) and xb(t − j), for lags up to `order`, from ... × a × b × frequencies.

    The result's rows and columns run over channels, and within each over lags. The last frequency
    counts as half the rate, so spectra cut short give the covariances of a decimated record.
    """
    *batch, channels, _, _ = spectra.shape
    lags = np.arange(order + 1)
    member, lag = np.arange(channels).repeat(order + 1), np.tile(lags, channels)
    by_lag = np.fft.irfft(spectra)
    flat = (member[:, None] * channels + member) * by_lag.shape[-1] + (lag[:, None] - lag) % by_lag.shape[-1]
    covariances: Floats = by_lag.reshape(*batch, -1).take(flat, axis=-1)
    return covariances


def at_lines(spectra: NDArray[Any], lines: Floats) -> NDArray[Any]:
    """Interpolated along the last axis. Beyond the last line, that one's value holds."""
    last = spectra.shape[-1] - 1
    below = np.minimum(lines.astype(int), last - 1)
    share = np.minimum(lines - below, 1)
    return np.asarray(spectra[..., below] * (1 - share) + spectra[..., below + 1] * share)


def prominences(levels: Floats, reach: int) -> Floats:
    """Channels × lines: how far each line stands above the median of so many on either side."""
    around = sliding_window_view(np.pad(levels, [(0, 0), (reach, reach)], "reflect"), 2 * reach + 1, axis=1)
    heights: Floats = levels - np.sort(around)[..., reach]
    return heights


@kernel
def _taper(series: Floats, starts: Integers, scales: Floats, taper: Floats, pieces: Floats) -> None:
    length = len(taper)
    times = np.arange(length) - (length - 1) / 2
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


@kernel
def _add_products(transforms: Spectra, pairs: Integers, sums: Floats) -> None:
    """Real and imaginary parts are kept apart, so that the loops vectorise."""
    _, channels, lines = transforms.shape
    real, imaginary = np.empty((channels, lines)), np.empty((channels, lines))
    for index in range(len(transforms)):
        for channel in range(channels):
            for line in range(lines):
                value = transforms[index, channel, line]
                real[channel, line], imaginary[channel, line] = value.real, value.imag
        for pair in range(len(pairs)):
            a, b = real[pairs[pair, 0]], imaginary[pairs[pair, 0]]
            c, d = real[pairs[pair, 1]], imaginary[pairs[pair, 1]]
            in_phase, out_of_phase = sums[pair, 0], sums[pair, 1]
            for line in range(lines):
                in_phase[line] += a[line] * c[line] + b[line] * d[line]
            for line in range(lines):
                out_of_phase[line] += a[line] * d[line] - b[line] * c[line]
