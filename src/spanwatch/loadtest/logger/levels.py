"""What a channel reads on each hold, less the zero, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.linalg import toeplitz

from spanwatch.record import Floats, Integers, Mask

Zero = Literal["line", "before", "after"]

_BATCHES = 8
_SPIKE = 5 * 1.483  # five standard deviations, in median deviations


@dataclass(frozen=True, eq=False)
class Levels:
    """One channel, by hold. NaN where it has too few samples, or is stuck."""

    times: Floats
    means: Floats
    variances: Floats  # of the means
    slopes: Floats  # per second
    spreads: Floats  # the variance of the times, which says how well the slope is known
    moves: Floats  # from the first half of the hold to the mean

    @classmethod
    def of(cls, channel: Floats, times: Floats, holds: Sequence[Integers], unloaded: Mask | bool = False) -> Self:
        values = np.unique(channel[np.isfinite(channel)])
        late = [rows[len(rows) // 2 :] for rows in holds]
        least, steps = np.transpose([_resolution(values, _typical(channel[rows])) for rows in late])
        kept = [_without_spikes(channel, rows, step) for rows, step in zip(late, steps, strict=True)]
        scatter = np.array([channel[rows].std(dtype=float) if len(rows) else np.nan for rows in kept])
        jitter = np.array([_typical(np.abs(np.diff(channel[rows]))) for rows in kept])
        counts = np.array([len(rows) for rows in kept])
        # A gauge that is noisy elsewhere and constant here has reached the end of its range, or lost its signal.
        usual_jitter = _typical(jitter[jitter > 3 * steps])
        stuck = (scatter < least / 100) & (counts >= _BATCHES) & (usual_jitter > 3 * least)
        usable = (counts > 0) & ~stuck & (steps > 0)
        found = np.full((6, len(holds)), np.nan)
        if not usable.any():
            return cls(*found)
        kept = [rows for rows, use in zip(kept, usable, strict=True) if use]
        when, means, variances, slopes, spreads, moves = found
        when[usable], spreads[usable] = np.transpose([(times[rows].mean(), times[rows].var()) for rows in kept])
        means[usable] = [channel[rows].mean(dtype=float) for rows in kept]
        slopes[usable] = [np.cov(times[rows], channel[rows], bias=True)[0, 1] for rows in kept] / spreads[usable]
        moves[:] = means - [_typical(channel[rows[: len(rows) // 2]]) for rows in holds]
        zeros = unloaded & usable
        drift = (np.interp(times[rows], when[zeros], means[zeros]) if zeros.any() else 0 for rows in kept)
        variances[usable] = _variances_of_means([channel[rows] - line for rows, line in zip(kept, drift, strict=True)])
        # Averaging gets below the resolution only if noise moves the reading between steps.
        variances += steps**2 / 12 * (scatter < steps / 2)
        return cls(*found)

    def zeroed(self, hold: int, unloaded: Mask, zero: Zero) -> tuple[float, ...]:
        """The reading and its standard deviation, the zero's shift, the move during the hold, and the mean's noise."""
        zeros = np.flatnonzero(unloaded & np.isfinite(self.means))
        before, after = zeros[zeros < hold][-1:], zeros[zeros > hold][:1]
        used = {"line": np.r_[before, after], "before": before, "after": after}[zero]
        shift = float(np.diff(self.means[used]).sum())
        if not len(used) or np.isnan(self.means[hold]):
            return (np.nan,) * 5
        weights = np.abs(self.times[used] - self.times[hold])[::-1]
        weights /= weights.sum()
        variance = self.variances[hold] + weights**2 @ self.variances[used]
        reading = self.means[hold] - weights @ self.means[used]
        return reading, np.sqrt(variance + self._doubt(hold, used, shift)), shift, self.moves[hold], np.sqrt(variance)

    def _doubt(self, hold: int, zeros: Integers, shift: float) -> float:
        """The variance that comes of not knowing what the zero did under load."""
        rate = np.average(self.slopes[zeros], weights=self.spreads[zeros])
        rate_variance = self.variances[zeros].mean() / self.spreads[zeros].sum()
        if len(zeros) == 1:
            return float(max(0, rate**2 - 4 * rate_variance) * (self.times[hold] - self.times[zeros[0]]) ** 2)
        # A line fits the drift that shows while unloaded, but for its bend. The rest is a set, of unknown time.
        drift = np.clip((rate * np.sign(shift) - np.sqrt(rate_variance)) * np.ptp(self.times[zeros]), 0, abs(shift))
        return float(max(0, (abs(shift) - drift) ** 2 + (drift / 5) ** 2 - self.variances[zeros].sum()) / 4)


def _resolution(values: Floats, near: float) -> Floats:
    """The least and the usual step between sorted values near one: a logger may write a fixed number of digits."""
    at = int(np.searchsorted(values, near))
    steps = np.diff(values[max(0, at - 10) : at + 10])
    return np.quantile(steps, [0, 0.4], method="lower") if len(steps) else np.zeros(2)


def _typical(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else np.nan


def _without_spikes(channel: Floats, rows: Integers, step: float) -> Integers:
    deviations = np.abs(channel[rows] - _typical(channel[rows]))
    kept: Integers = rows[deviations <= _SPIKE * max(_typical(deviations), step / 2)]
    return kept if len(kept) >= max(2, len(rows) / 10) else kept[:0]


def _variances_of_means(series: Sequence[Floats]) -> Floats:
    """From the means of batches, which are taken to follow an AR(1) process with one correlation on all holds."""
    batches = [np.array([part.mean() for part in np.array_split(one, min(_BATCHES, len(one)))]) for one in series]
    centred = [means - means.mean() for means in batches]
    measured = _typical(np.array([c[1:] @ c[:-1] / (c @ c) for c in centred if len(c) > 3 and c.any()] + [0.0]))
    correlation = np.clip(measured + (1 + 4 * measured) / _BATCHES, 0, 0.8)  # Short series understate it.
    shares = np.array([toeplitz(correlation ** np.arange(len(c))).mean() for c in centred])
    own = np.array([np.mean(c**2) for c in centred]) * shares / (1 - shares)
    # One hold's few batches can agree by chance, so none counts as quieter than the typical one.
    lengths = np.array([len(one) for one in series])
    return np.asarray(np.maximum(own, np.median(own * lengths) / lengths))
