"""Natural frequencies by peak picking on the mean power spectral density (PSD). They do not enter the verdict."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spanwatch.record import Floats
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_MOST_PEAKS = 6
_REACH = 0.08  # of its frequency: where a peak must be the highest, and is looked for again
_PROMINENCE = 2.0  # times the lowest line on each side


def mean_spectrum(record: Features, sensors: Sequence[int]) -> Floats:
    """Each sensor counts alike, whatever its gain. It sums to 1."""
    power = record.spectra[list(sensors)].real
    spectrum: Floats = np.mean(power / power[:, DRIFT_LINES:].sum(axis=1, keepdims=True), axis=0)
    return spectrum


def peak_lines(spectrum: Floats) -> list[int]:
    """The lowest few lines that stand out."""
    tops = np.flatnonzero(sliding_window_view(spectrum, 5).argmax(axis=1) == 2) + 2
    found = []
    for line in tops[tops > DRIFT_LINES].tolist():
        reach = max(3, round(2 * _REACH * line))
        sides = spectrum[max(0, line - reach) : line], spectrum[line + 1 : line + 1 + reach]
        if spectrum[line] > _PROMINENCE * max(map(min, sides)) and spectrum[line] == spectrum[_around(line)].max():
            found.append(line)
    # Of two peaks that are close, either could be taken for the other in a later record.
    apart = [line for line in found if all(other == line or abs(other / line - 1) > 1.8 * _REACH for other in found)]
    return apart[:_MOST_PEAKS]


def peaks_near(spectrum: Floats, lines: Sequence[int]) -> list[float]:
    """In lines: the top of a parabola through the log of the highest line near each, and its neighbours."""
    peaks = []
    for line in lines:
        top = min(_around(line).start + int(spectrum[_around(line)].argmax()), len(spectrum) - 2)
        left, middle, right = np.log(spectrum[top - 1 : top + 2] + np.finfo(float).tiny)
        peaks.append(top + float(np.clip((left - right) / min(left - 2 * middle + right, -1e-9) / 2, -1, 1)))
    return peaks


def _around(line: int) -> slice:
    reach = max(1, round(_REACH * line))
    return slice(line - reach, line + reach + 1)
