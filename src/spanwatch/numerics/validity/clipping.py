"""Samples thin out towards a channel's extremes, unless they are clipped."""

import numpy as np

from spanwatch.record import Floats, Mask

_STEP = 256  # samples
_EXTREME = 0.02  # of a step's usual range
_FEWEST_STEPS = 3
_MUCH = 0.05  # of the samples


def clipped_channels(samples: Floats) -> Mask:
    """Of samples × channels."""
    step = min(_STEP, len(samples) // 8)
    steps = samples[: len(samples) // step * step].reshape(-1, step, samples.shape[1]).transpose(2, 0, 1)
    with np.errstate(over="ignore", invalid="ignore"):
        highest, lowest = steps.max(axis=2), steps.min(axis=2)
        return np.asarray((clipped_shares(steps, highest, lowest) > 0) & (highest > lowest).any(axis=1))


def clipped_shares(steps: Floats, highest: Floats, lowest: Floats) -> Floats:
    """By channel. `steps` is channels × steps × samples, and each step's extremes say where to look."""
    known, piled = np.isfinite(highest) & np.isfinite(lowest), np.zeros(len(steps))
    ranges = np.subtract(highest, lowest, out=np.full(known.shape, np.inf), where=known)
    ranges, counts = np.sort(ranges), known.sum(axis=1, keepdims=True)
    middle = np.take_along_axis(ranges, np.hstack([np.maximum(counts - 1, 0), counts]) // 2, axis=1).mean(axis=1)
    reach = _EXTREME * middle
    for sign, values in ((1, highest), (-1, -lowest)):
        extremes = np.where(known, values, -np.inf)
        edge = extremes.max(axis=1) - reach
        for channel in np.flatnonzero(np.sum(extremes > edge[:, None], axis=1) >= _FEWEST_STEPS):
            piled[channel] += _piled(steps[channel], sign, extremes[channel], reach[channel])
    shares: Floats = piled / steps[0].size
    return shares


def _piled(steps: Floats, sign: int, extremes: Floats, reach: float) -> int:
    """How many samples lie within reach of the extreme, if that is far more than lie just inside them."""
    edge = extremes.max() - reach
    near = sign * steps[extremes > extremes.max(initial=-np.inf, where=extremes <= edge) - reach]
    outermost = near > edge
    inside = near[~outermost & np.isfinite(near)]
    count = int(outermost.sum())
    beside = np.sum(inside > inside.max(initial=-np.inf) - reach)
    # A sine wave spends 9% of its time within reach of each peak, which is 2.4 times as long as just inside that.
    return count if count > (3 if count > _MUCH * steps.size else 2) * beside + 8 else 0
