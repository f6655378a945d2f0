"""What the gauges read at each position of one pass, less their zeros, and how sure that is."""

from dataclasses import dataclass

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.loadtest.logger.crawl.smoothing import Curves, spikes
from spanwatch.loadtest.logger.crawl.tracking import Track
from spanwatch.loadtest.logger.levels import Levels, Zero
from spanwatch.loadtest.logger.results import Span, spans_text
from spanwatch.record import Floats, Integers

_FEWEST_SAMPLES = 50  # in a pass; the same share of its length is the longest gap that is bridged
_MOST_BINS = 1024
_VIBRATION = 0.3  # seconds: smoothing over this width removes what is faster than about 2 Hz
_WIDEST = 1 / 30  # of the pass


@dataclass(frozen=True, eq=False)
class InfluenceLines:
    """Arrays are positions × gauges, and NaN where no sample is near."""

    values: Floats
    noise: Floats
    shifts: Floats  # by gauge: of the zero, from before the pass to after it


@dataclass(frozen=True, eq=False)
class Drive:
    """One pass of the truck, with the record that it is in."""

    source: str
    gauges: list[str]
    factors: Floats
    samples: Floats  # of the whole record, by gauge
    times: Floats
    track: Track
    rows: Integers
    zeros: list[Integers]
    levels: list[Levels]  # by gauge, in the unloaded periods
    loaded_to: float  # the distance up to which the truck clearly loads the gauges

    @property
    def span(self) -> Span:
        return float(self.times[self.rows[0]]), float(self.times[self.rows[-1]])

    @property
    def distance(self) -> Floats:
        return self.track.distance[self.rows]

    @property
    def middle(self) -> int:
        """A row at which the truck is on the deck."""
        return int(self.rows[np.abs(self.distance - self.loaded_to / 2).argmin()])

    @property
    def speed(self) -> float:
        """That at which half of the distance is driven, so that a stop does not count. Backwards is negative."""
        rows = self.rows[:: max(1, len(self.rows) // 100)]
        moves = np.diff(self.track.distance[rows])
        speeds = moves / np.diff(self.times[rows])
        order = np.argsort(speeds)
        driven = np.cumsum(np.abs(moves[order]))
        return float(speeds[order][np.searchsorted(driven, driven[-1] / 2)])

    def read(self, places: Floats, zero: Zero) -> InfluenceLines:
        distance, times, speed = self.distance, self.times[self.rows], abs(self.speed)
        length, interval = float(np.ptp(distance)), float(np.median(np.diff(times)))
        if (count := length / (speed * interval)) < _FEWEST_SAMPLES:
            raise RecordError(
                f"the truck is too fast for the sampling rate: the pass at {spans_text([self.span])} has about "
                f"{count:.0f} samples, and needs {_FEWEST_SAMPLES}. Drive more slowly, or sample faster."
            )
        order = np.argsort(distance)
        when, error = (np.interp(places, distance[order], one[order]) for one in (times, self.track.error[self.rows]))
        zeroed, shifts = np.full((len(times), len(self.gauges)), np.nan), np.zeros(len(self.gauges))
        variances, gaps = np.full((2, len(places), len(self.gauges)), np.inf)
        for column, (channel, levels) in enumerate(zip(self.samples.T, self.levels, strict=True)):
            if len(used := levels.around(self.times[self.middle], zero)):
                cleaned = _without_faults(channel[self.rows], channel[self.zeros[0]])
                zeroed[:, column] = cleaned - levels.zero(times, used)[0]
                variances[:, column] = levels.zero(when, used)[1] + levels.doubt(when, used)
                shifts[column] = levels.shift(used)
                gaps[:, column] = _gaps(places, distance[order][np.isfinite(cleaned[order])])
        curves = Curves.through(distance, zeroed, int(min(count, _MOST_BINS)), _VIBRATION * speed, _WIDEST * length)
        values, noise, slopes = curves.at(places)
        noise = np.sqrt(noise**2 + variances + (slopes * error[:, None]) ** 2)
        factors = np.where(gaps <= max(length / _FEWEST_SAMPLES, 2 * speed * interval), self.factors, np.nan)
        return InfluenceLines(values * factors, noise * np.abs(factors), shifts * self.factors)


def _without_faults(channel: Floats, unloaded: Floats) -> Floats:
    """NaN for spikes, and for a value that repeats more often than the noise at rest allows: clipped, or stuck."""
    known = np.flatnonzero(np.isfinite(channel))
    cleaned = np.full(len(channel), np.nan)
    if len(known) > 1:
        runs = np.cumsum(np.diff(channel[known], prepend=np.nan) != 0)
        repeats = np.mean(np.diff(unloaded) == 0)
        stuck = (repeats < 0.25) & (np.bincount(runs)[runs] > 12)
        good = known[~stuck & ~spikes(channel[known])]
        cleaned[good] = channel[good]
    return cleaned


def _gaps(places: Floats, sampled: Floats) -> Floats:
    """The distance between the samples on either side of each place."""
    sampled = np.r_[-np.inf, sampled, np.inf]
    after = np.searchsorted(sampled, places)
    return np.asarray(np.where(sampled[after] == places, 0, sampled[after] - sampled[after - 1]))
