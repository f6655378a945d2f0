"""Plain statistics of each channel in consecutive steps of a record, from one pass."""

from dataclasses import dataclass

import numpy as np

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats

_SPIKE = 5.7  # times the step's mean absolute curvature: 4.5 standard deviations of normal noise
_ALONE, _AROUND = 2.5, 16  # A spike stands so much above so many samples on each side. After a blow, it rings on.
_NARROW = 1.6
_HEAVIEST = 2.5


@dataclass(frozen=True, eq=False)
class SignalStatistics:
    """Each is channels × steps."""

    energy: Floats  # Σ of squared differences, so that offset and drift do not count. NaN if there is a gap.
    spikes: Floats  # lone samples far off the line between their neighbours. Those farther off count more.
    highest: Floats
    lowest: Floats
    means: Floats

    @property
    def ranges(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.highest - self.lowest


def signal_statistics(samples: Floats, step: int) -> SignalStatistics:
    steps = Windows(step, overlap=0)
    found = np.empty((5, samples.shape[1], steps.count(len(samples))))

    def fill(series: Floats, which: slice) -> None:
        _block_statistics(series, step, which.start, found)
        with np.errstate(invalid="ignore"):
            found[2:, :, which] += (samples[which.start * step] - series[:, 0])[:, None]  # The block was centred.

    steps.over_blocks(samples, fill)
    return SignalStatistics(*found)


@kernel
def _block_statistics(series: Floats, step: int, first: int, found: Floats) -> None:
    bends = np.zeros(step)
    for channel in range(len(series)):
        for index in range(series.shape[1] // step):
            piece = series[channel, index * step :][:step]
            before, now, after, inner = piece[:-2], piece[1:-1], piece[2:], bends[1:-1]
            energy, curvature = (piece[-1] - piece[-2]) ** 2, 0.0
            for t in range(len(now)):
                energy += (now[t] - before[t]) ** 2
                inner[t] = abs(now[t] - (before[t] + after[t]) / 2)
                curvature += inner[t]
            limit, over = _SPIKE * curvature / step, 0
            for t in range(step):
                over += bends[t] > limit
            found[0, channel, first + index] = energy if energy < np.inf else np.nan
            found[1, channel, first + index] = _count_spikes(piece, bends, limit) if over else 0
            found[2, channel, first + index], found[3, channel, first + index] = _extremes(piece)
            found[4, channel, first + index] = piece.mean()


@kernel
def _count_spikes(piece: Floats, bends: Floats, limit: float) -> float:
    finest, count = np.inf, 0.0  # A quiet, quantised channel flickers by its finest step.
    for t in range(1, len(piece)):
        if piece[t] != piece[t - 1]:
            finest = min(finest, abs(piece[t] - piece[t - 1]))
    for t in range(5, len(piece) - 5):
        if bends[t] > max(limit, 3 * finest, bends[t - 1]) and bends[t] >= bends[t + 1]:
            before, after = bends[max(1, t - _AROUND) : t - 1].mean(), bends[t + 2 : t + 1 + _AROUND].mean()
            ringing = (bends[t - 2] + bends[t + 2]) / 2  # A knock that has passed the logger's filter is wider.
            if after < _ALONE * before and bends[t] > _ALONE * max(before, after, _NARROW * ringing):
                count += min((bends[t] / limit) ** 2, _HEAVIEST)
    return count


@kernel
def _extremes(piece: Floats) -> tuple[float, float]:
    highest = lowest = piece[0]
    for t in range(len(piece)):
        highest = piece[t] if piece[t] > highest else highest
        lowest = piece[t] if piece[t] < lowest else lowest
    return highest, lowest
