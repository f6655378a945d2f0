"""Where in the spectrum a structure responds. A band is a share of half the rate, counted from 0 Hz."""

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from spanwatch.numerics.windows import standardised_windows
from spanwatch.record import Floats

_AVERAGES = 32  # With fewer, the scatter of noise would pass for response.
_DEEPEST_FLOOR = 1e-8  # of the peak. Below it lies only leakage, as in a simulation with no noise.
_RESONANT = 0.9  # An octave with a resonance strays this far from a smooth slope, in log power.
_FEWEST_LINES = 16


def choose_bands(excerpts: Floats, length: int) -> tuple[float, ...]:
    """The band above the noise floor and, if they fill only a small part of it, that of the resonances.

    `excerpts` holds pieces of `length` samples, end to end.
    """
    pieces = standardised_windows(excerpts, length, overlap=0)
    power = np.nansum(np.abs(scipy.fft.rfft(pieces * np.hanning(length))) ** 2, axis=1)[:, 1:]
    power = power[power.all(axis=1)]
    if not len(power):
        return (1.0,)
    reach = min(_AVERAGES // pieces.shape[1], length // 32)  # Neighbouring lines make up for few pieces.
    power = sliding_window_view(np.pad(power, [(0, 0), (reach, reach)], "edge"), 2 * reach + 1, axis=1).mean(axis=-1)
    wide = _above_floor(power)
    narrow = _resonant(np.log(power), wide)
    return (wide, narrow) if narrow < wide / 3 else (wide,)


def _above_floor(power: Floats) -> float:
    floor = np.maximum(np.quantile(power, 0.05, axis=1), _DEEPEST_FLOOR * power.max(axis=1))
    response = np.clip(1 - 3 * floor[:, None] / power, 0, 1).sum(axis=0).cumsum()
    if not response[-1]:
        return 1.0
    return min(1.0, 1.15 * float(np.searchsorted(response, 0.97 * response[-1]) + 1) / len(response))


def _resonant(log_power: Floats, wide: float) -> float:
    """The top of the highest octave that is no smooth slope. The logger's own roll-off is passed over."""
    top = 0.7 * wide * log_power.shape[1]
    while top >= _FEWEST_LINES:
        lines = np.arange(int(top / 2), int(top))
        slope = np.column_stack([np.ones(len(lines)), np.log(lines)])
        strays = log_power[:, lines].T - slope @ np.linalg.lstsq(slope, log_power[:, lines].T)[0]
        if np.median(np.ptp(np.quantile(strays, [0.1, 0.9], axis=0), axis=0)) > _RESONANT:
            return float(top / log_power.shape[1])
        top /= np.sqrt(2)
    return wide
