"""What a channel reads on each hold, less the zero, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from scipy.linalg import toeplitz

from spanwatch.errors import SettingError
from spanwatch.loadtest.logger.results import Span, spans_text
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
        time = self.times[hold]
        if not len(used := self.around(time, zero, unloaded)):
            return (np.nan,) * 5
        level, variance = self.zero(time, used)
        variance += self.variances[hold]
        noise = np.sqrt(variance + self.doubt(time, used))
        return self.means[hold] - level, noise, self.shift(used), self.moves[hold], np.sqrt(variance)

    def around(self, time: float, zero: Zero, unloaded: Mask | bool = True) -> Integers:
        """The one or two holds that give the zero at a time, or none if the channel has no reading on them."""
        before, after = (np.flatnonzero(unloaded & side) for side in (self.times < time, self.times > time))
        return {"line": np.concatenate([before[-1:], after[:1]]), "before": before[-1:], "after": after[:1]}[zero]

    def zero(self, times: Floats, zeros: Integers) -> Floats:
        """The zero at those times, and its variance."""
        weights = np.array([np.interp(times, self.times[zeros], own) for own in np.eye(len(zeros))])
        return np.array([self.means[zeros] @ weights, self.variances[zeros] @ weights**2])

    def shift(self, zeros: Integers) -> float:
        return float(np.diff(self.means[zeros]).sum())

    def doubt(self, times: Floats, zeros: Integers) -> Floats | float:
        """The variance that comes of not knowing what the zero did under load."""
        rate, shift = np.average(self.slopes[zeros], weights=self.spreads[zeros]), self.shift(zeros)
        rate_variance = self.variances[zeros].mean() / self.spreads[zeros].sum()
        if len(zeros) == 1:
            return np.asarray(max(0, rate**2 - 4 * rate_variance) * (times - self.times[zeros[0]]) ** 2)
        # A line fits the drift that shows while unloaded, but for its bend. The rest is a set, of unknown time.
        drift = np.clip((rate * np.sign(shift) - np.sqrt(rate_variance)) * np.ptp(self.times[zeros]), 0, abs(shift))
        return float(max(0, (abs(shift) - drift) ** 2 + (drift / 5) ** 2 - self.variances[zeros].sum()) / 4)


def rows_within(holds: Sequence[Span], times: Floats) -> list[Integers]:
    rows = [np.arange(np.searchsorted(times, start), np.searchsorted(times, end, "right")) for start, end in holds]
    if any(len(hold) < 3 for hold in rows) or any(first[-1] > second[0] for first, second in pairwise(rows)):
        raise SettingError(
            f"the holds {spans_text(holds)} cannot be used. Give them in order, without overlap, "
            f"and each with three samples or more between 0 and {times[-1]:g} s."
        )
    return rows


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
