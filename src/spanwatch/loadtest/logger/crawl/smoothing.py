"""Remove noise and vibration from curves, and keep their corners.

A curve is split into its details at widths that double. Noise and vibration fill a width everywhere, and the
corner under an axle stands out at one place. So a detail is kept only where it stands out from its surroundings.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter

from spanwatch.record import Floats, Integers, Mask

_SURROUNDINGS = 25  # widths
_STANDS_OUT = 3.0  # standard deviations
_LEFT = 2.0  # White noise leaves this many times its next detail in a smoothed curve.


@dataclass(frozen=True, eq=False)
class Curves:
    """Smoothed curves and their standard deviations, each grid × channels."""

    grid: Floats
    values: Floats
    noise: Floats

    @classmethod
    def through(cls, at: Floats, samples: Floats, bins: int, narrowest: float, widest: float) -> Self:
        """Each channel is smoothed over the width between those two, in the unit of `at`, that suits its noise."""
        grid, spacing = np.linspace(at.min(), at.max(), bins, retstep=True)
        cells = np.rint((at - grid[0]) / spacing).astype(int)
        raw = np.column_stack([_binned(at, channel, cells, grid) for channel in samples.T])
        widths = 2.0 ** np.arange(max(2, int(np.log2(max(1, widest / spacing))) + 2))
        smoothed = np.array([raw, *(_low_pass(raw, width) for width in widths)])
        details = -np.diff(smoothed, axis=0)
        scatter = np.array([_local_deviation(detail, width) for detail, width in zip(details, widths, strict=True)])
        # Details shrink with their width while they are noise, and grow once they are the curve itself.
        falling = np.diff(np.quantile(np.abs(details), 0.9, axis=1), axis=0) < 0
        falling[widths[:-1] * spacing <= narrowest] = True
        levels = np.arange(len(widths))
        chosen = (falling * levels[1:, None]).max(axis=0)
        removed, finer = (levels[:, None] < chosen)[:, None], np.zeros_like(raw)
        values, variances = raw.copy(), (_LEFT * scatter[chosen, :, np.arange(len(chosen))].T) ** 2
        for level in levels[::-1]:
            corner = maximum_filter1d(np.abs(details[level]) > _STANDS_OUT * scatter[level], int(widths[level]), axis=0)
            values -= details[level] * (removed[level] & ~corner)
            finer += (scatter[level] * (removed[level] & corner)) ** 2
        return cls(grid, values, np.sqrt(variances + _LEFT**2 * finer))

    def at(self, places: Floats) -> Floats:
        """The values, their standard deviations and their slopes, each places × channels."""
        tables = self.values, self.noise, np.gradient(self.values, self.grid, axis=0)
        return np.array([np.transpose([np.interp(places, self.grid, curve) for curve in table.T]) for table in tables])


def spikes(values: Floats) -> Mask:
    """Samples that leave their neighbours by far more than the usual step. A lasting jump is not one."""
    steps = np.abs(np.diff(values))
    usual = np.quantile(steps[steps > 0], 0.75) if steps.any() else 0
    return np.asarray(np.abs(values - median_filter(values, 7, mode="nearest")) > 4 * usual)


def _binned(at: Floats, channel: Floats, cells: Integers, grid: Floats) -> Floats:
    """A place counts once, however long the truck stood there. Empty bins are bridged."""
    known = np.isfinite(channel)
    counts, places, sums = (np.bincount(cells[known], weights) for weights in (None, at[known], channel[known]))
    used = counts > 0
    return np.interp(grid, places[used] / counts[used], sums[used] / counts[used]) if used.any() else 0 * grid


def _low_pass(curves: Floats, width: float) -> Floats:
    """A Gaussian filter, applied again to what it leaves, so that it does not flatten a rounded peak."""
    pad = int(6 * width)
    padded = np.pad(curves, ((pad, pad), (0, 0)), mode="reflect", reflect_type="odd")
    once = gaussian_filter1d(padded, width, axis=0)
    return np.asarray(2 * once - gaussian_filter1d(once, width, axis=0))[pad:-pad]


def _local_deviation(detail: Floats, width: float) -> Floats:
    """Robust to a corner, and local since the deck vibrates most under the truck."""
    stride = max(1, int(width) // 2)
    sizes = median_filter(np.abs(detail[::stride]), (_SURROUNDINGS * int(width) // stride | 1, 1), mode="mirror")
    return np.asarray(1.483 * np.repeat(sizes, stride, axis=0)[: len(detail)])
