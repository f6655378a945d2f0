"""The common shift of all frequencies that weather, added weight or an even loss of stiffness brings."""

from collections.abc import Sequence

import numpy as np

from spanwatch.numerics.spectra import at_lines
from spanwatch.record import Floats
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_STEP, _MOST_STEPS = 0.002, 180  # in log frequency
_TREND = 0.3  # in log frequency. What is broader belongs to the excitation.


def common_shift(before: Features, after: Features, sensors: Sequence[int], lines: int) -> float:
    """In log frequency: where the peaks of the two records' spectra correlate best."""
    grid = np.exp(np.arange(np.log(2 * DRIFT_LINES), np.log(lines - 1), _STEP))
    size = len(grid) + _MOST_STEPS + 1
    first, second = (np.fft.rfft(_peaks(each.densities[list(sensors)], grid), size) for each in (before, after))
    steps = np.arange(-_MOST_STEPS, _MOST_STEPS + 1)
    correlation = np.fft.irfft(np.sum(first.conj() * second, axis=0), size)[steps]
    best = 1 + int(correlation[1:-1].argmax())
    below, top, above = correlation[best - 1 : best + 2]
    return float(_STEP * (steps[best] + np.clip((above - below) / (2 * (2 * top - below - above) + 1e-300), -1, 1)))


def _peaks(densities: Floats, grid: Floats) -> Floats:
    """The log spectra less their running mean. Each line counts alike, although low ones fill more of the grid."""
    level, reach = at_lines(np.log(densities + np.finfo(float).tiny), grid), round(_TREND / _STEP / 2)
    sums = np.pad(level, [(0, 0), (reach + 1, reach)], "edge").cumsum(axis=1)
    peaks: Floats = (level - (sums[:, 2 * reach + 1 :] - sums[:, : -2 * reach - 1]) / (2 * reach + 1)) * np.sqrt(grid)
    return peaks
