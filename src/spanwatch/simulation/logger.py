"""The data logger: its anti-aliasing filter, and its channels' clocks.

A clock that is ahead by an offset takes the sample labelled t at the true time t − offset, so its channel lags.
"""

import numpy as np
import scipy.fft
import scipy.signal

from spanwatch.record import Floats

MOST_OFFSET = 10.0  # seconds
_CORNER = 0.45  # of the rate
_ORDER = 8


def band_limited(samples: Floats, lags: Floats) -> Floats:
    """Filter a signal that repeats (samples × channels), and delay each channel by its lag in samples."""
    cycles = scipy.fft.rfftfreq(len(samples))
    spectra = scipy.fft.rfft(samples.T) * (1 / np.sqrt(1 + (cycles / _CORNER) ** (2 * _ORDER)))
    if lags.any():
        spectra *= np.exp(-2j * np.pi * lags[:, None] * cycles)
    filtered: Floats = scipy.fft.irfft(spectra, len(samples)).T
    return filtered


def sampled_accelerations(displacements: Floats, step: float, every: int, starts: Floats, samples: int) -> Floats:
    """samples × channels, from displacements (channels × steps). Each channel begins at its start, in seconds.

    The filter runs before one step in `every` is kept, so what it lets through aliases as it does in a logger.
    """
    sections = scipy.signal.butter(_ORDER, _CORNER / every, fs=1, output="sos")
    accelerations = np.empty((samples, len(displacements)))
    for channel, start in enumerate(starts / step):
        filtered, whole, part = scipy.signal.sosfilt(sections, displacements[channel]), int(start), start % 1
        # The second difference, interpolated by a cubic through the four nearest steps.
        cubic = np.linalg.solve(np.vander([-1, 0, 1, 2]).T, part ** np.arange(3, -1, -1))
        weights = np.convolve(cubic, [1, -2, 1]) / step**2
        accelerations[:, channel] = sum(
            weight * filtered[whole + shift :: every][:samples] for shift, weight in enumerate(weights, -2)
        )
    return accelerations
