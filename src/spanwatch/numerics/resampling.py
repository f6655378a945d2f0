"""Bring samples to another rate, or from uneven times to even ones."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.numerics.runs import true_runs
from spanwatch.record import Floats, Record, checked_rate, same_rate

_ATTENUATION = 80  # dB
_TRANSITION = 0.06  # of the new Nyquist frequency, and centred on it: a notch there would spoil an AR model
_RATIO_ERROR = 1e-4
_SHORTEST_RUN = 16  # new samples


def at_rate(record: Record, rate: float) -> Record:
    """At a lower rate. The filter is flat to 97% of the new Nyquist frequency, and spans no gap."""
    if same_rate(record.rate, checked_rate(rate)):
        return record
    if record.duration * rate < _SHORTEST_RUN:
        raise RecordError(f"it lasts {record.duration:.3g} s, too short to bring to {rate:g} Hz. Give a longer record.")
    from scipy import signal

    up, down = _simple_ratio(rate / record.rate)
    length, beta = signal.kaiserord(_ATTENUATION, _TRANSITION / down)
    taps = signal.firwin(length | 1, 1 / down, window=("kaiser", beta))
    parts = [
        np.column_stack([_decimated(values, up, down, taps) for values in part.T])
        for part in np.split(record.samples, record.breaks)
    ]
    return replace(
        record,
        samples=np.concatenate(parts),
        rate=rate,
        breaks=tuple(np.cumsum([len(part) for part in parts[:-1]], dtype=int).tolist()),
        notes=(*record.notes, f"It was filtered and decimated from {record.rate:g} Hz to {rate:g} Hz."),
    )


def interpolated(times: Floats, samples: Floats, wanted: Floats) -> Floats:
    """Samples × channels at the `wanted` times, by a cubic spline through each run of known samples; NaN elsewhere."""
    from scipy.interpolate import CubicSpline

    result = np.full((len(wanted), samples.shape[1]), np.nan, order="F")
    for values, column in zip(samples.T, result.T, strict=True):
        for start, stop in true_runs(np.isfinite(values), shortest=2).tolist():
            inside = slice(np.searchsorted(wanted, times[start]), np.searchsorted(wanted, times[stop - 1], "right"))
            column[inside] = CubicSpline(times[start:stop], values[start:stop], bc_type="natural")(wanted[inside])
    return result


def _simple_ratio(ratio: float) -> tuple[int, int]:
    fractions = (Fraction(ratio).limit_denominator(10**digits) for digits in range(1, 16))
    return next(f for f in fractions if abs(f / ratio - 1) < _RATIO_ERROR).as_integer_ratio()


def _decimated(values: Floats, up: int, down: int, taps: Floats) -> Floats:
    from scipy.signal import resample_poly

    result = np.full(-(-len(values) * up // down), np.nan)
    for start, stop in true_runs(np.isfinite(values), _SHORTEST_RUN * down / up).tolist():
        # Padding back to a multiple of `down` keeps every run, of every channel, on one grid of times.
        lead, level = start % down, np.median(values[start:stop])
        run = np.pad(values[start:stop] - np.float64(level), (lead, 0), mode="reflect")
        filtered = resample_poly(run, up, down, window=taps.astype(np.float64), padtype="reflect") + level
        first, origin = -(-start * up // down), (start - lead) * up // down
        result[first : origin + len(filtered)] = filtered[first - origin :]
    return result
