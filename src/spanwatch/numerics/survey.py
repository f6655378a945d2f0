"""Plain statistics of each channel in consecutive steps of a record, from one pass."""

from dataclasses import dataclass

import numpy as np

from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats

_SPIKE = 5.7  # times the step's mean absolute curvature: 4.5 standard deviations of normal noise
_ALONE = 2.0  # A spike stands this much higher than what follows and precedes it. A blow rings on.


@dataclass(frozen=True, eq=False)
class Survey:
    """Each is channels × steps."""

    energy: Floats  # Σ of squared differences, so that offset and drift do not count. NaN if there is a gap.
    spikes: Floats  # lone samples far off the line between their neighbours
    ties: Floats  # how many more samples than one lie at the step's highest value, and at its lowest


def survey(samples: Floats, step: int) -> Survey:
    steps = Windows(step, overlap=0)
    found = np.empty((3, samples.shape[1], steps.count(len(samples))))
    steps.over_blocks(samples, lambda series, which: _survey_block(series, step, which.start, found))
    return Survey(*found)


@kernel
def _survey_block(series: Floats, step: int, first: int, found: Floats) -> None:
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
            found[2, channel, first + index] = _count_ties(piece)


@kernel
def _count_spikes(piece: Floats, bends: Floats, limit: float) -> int:
    finest, count = np.inf, 0  # A quiet, quantised channel flickers by its finest step.
    for t in range(1, len(piece)):
        if piece[t] != piece[t - 1]:
            finest = min(finest, abs(piece[t] - piece[t - 1]))
    for t in range(5, len(piece) - 5):
        around = max(bends[t - 5] + bends[t - 4] + bends[t - 3], bends[t + 3] + bends[t + 4] + bends[t + 5]) / 3
        peak = bends[t] > bends[t - 1] and bends[t] >= bends[t + 1]
        count += peak and bends[t] > max(limit, 3 * finest, _ALONE * around)
    return count


@kernel
def _count_ties(piece: Floats) -> int:
    highest = lowest = piece[0]
    for t in range(len(piece)):
        highest = piece[t] if piece[t] > highest else highest
        lowest = piece[t] if piece[t] < lowest else lowest
    count = -2
    for t in range(len(piece)):
        count += (piece[t] == highest) + (piece[t] == lowest)
    return count
