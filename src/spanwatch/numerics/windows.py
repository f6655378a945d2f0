"""Cut a record into overlapping windows, and work through them a block at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from spanwatch.errors import RecordError, SettingError
from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.threads import on_all_cores
from spanwatch.record import Floats, as_samples

_BLOCK_VALUES = 1 << 17  # Stays in the processor's cache, yet dwarfs the cost of a call.
_BLOCK_WINDOWS = 10  # At least: blocks overlap, and that work is done twice.


@dataclass(frozen=True)
class Windows:
    """Windows of `length` samples, each sharing the fraction `overlap` with the one before."""

    length: int
    overlap: float = 0.5

    def __post_init__(self) -> None:
        if not isinstance(self.length, int | np.integer) or self.length < 2:
            raise SettingError(f"the window is {self.length}. Give a whole number of samples, at least 2.")
        if not 0 <= self.overlap < 1:
            raise SettingError(f"the overlap is {self.overlap}. Give a fraction from 0 up to, but not, 1.")

    @property
    def step(self) -> int:
        return max(1, round(self.length * (1 - self.overlap)))

    def count(self, samples: int) -> int:
        """How many whole windows fit in so many samples."""
        return max(0, (samples - self.length) // self.step + 1)

    def span(self, count: int) -> int:
        """How many samples so many windows cover."""
        return (count - 1) * self.step + self.length

    def require(self, samples: int) -> int:
        """Like `count`, but at least one window must fit."""
        if samples < self.length:
            raise RecordError(
                f"{samples} samples do not fill one window of {self.length}. Give a longer record or a "
                "shorter window, and check that the array is samples × channels."
            )
        return self.count(samples)

    def cut(self, series: Floats) -> Floats:
        """A channels × windows × length view of a channels × samples array."""
        return sliding_window_view(series, self.length, axis=1)[:, :: self.step]

    def over_blocks(self, samples: Floats, function: Callable[[Floats, slice], None]) -> None:
        """Call `function(series, which_windows)` on each of the `blocks`, on all cores."""
        on_all_cores(lambda which: function(self.series(samples, which), which), self.blocks(samples))

    def blocks(self, samples: Floats) -> list[slice]:
        """Runs of windows that fit the processor's cache."""
        total, size = self.count(len(samples)), max(_BLOCK_WINDOWS, _BLOCK_VALUES // (samples.shape[1] * self.step))
        return [slice(first, min(first + size, total)) for first in range(0, total, size)]

    def series(self, samples: Floats, which: slice) -> Floats:
        """A centred channels × samples copy of those windows, in float64. So `samples` may be of any size."""
        block = samples[which.start * self.step :][: self.span(which.stop - which.start)]
        block.flags.writeable = False  # One compiled version then serves mapped and ordinary arrays.
        series = np.empty(block.shape[::-1])
        _transpose(block, series)
        _centre(series)
        return series


def standardised_windows(samples: ArrayLike, window: int, overlap: float = 0.5) -> Floats:
    """Cut each channel into windows, and standardise each: y = (x − mean) / standard deviation (Eq. 1).

    Parameters
    ----------
    samples : array_like, shape (samples, channels)
        In any unit.
    window : int
        The length of a window in samples.
    overlap : float, optional
        The share by which windows overlap.

    Returns
    -------
    ndarray, shape (channels, windows, window)
        A window that is constant or holds a gap is NaN throughout.

    Examples
    --------
    >>> standardised_windows([1, 3, 7, 7], window=2).tolist()
    [[[-1.0, 1.0], [-1.0, 1.0], [nan, nan]]]
    """
    values, windows = as_samples(samples), Windows(window, overlap)
    windows.require(len(values))
    pieces = windows.cut(values.T.astype(np.float64))
    with np.errstate(invalid="ignore"):
        centred = pieces - pieces[..., :1]  # Exactly zero where the window is constant.
        centred -= centred.mean(axis=-1, keepdims=True)
        standardised: Floats = centred / centred.std(axis=-1, keepdims=True)
    return standardised


@kernel
def _transpose(block: Floats, series: Floats) -> None:
    for start in range(0, len(block), 64):  # In tiles, so that each cache line is fetched once.
        tile = block[start : start + 64]
        for channel in range(block.shape[1]):
            out = series[channel, start:]
            for row in range(len(tile)):
                out[row] = tile[row, channel]


@kernel
def _centre(series: Floats) -> None:
    """Remove each channel's rough level, so that an offset such as gravity costs no precision."""
    for channel in range(len(series)):
        values = series[channel]
        level = 0.0
        for value in values[:: max(1, len(values) // 16)]:
            # The sample nearest zero: unlike a mean, one wild value or gap cannot move it.
            if np.isfinite(value) and (level == 0.0 or abs(value) < abs(level)):
                level = value
        for row in range(len(values)):
            values[row] -= level


def evenly(total: int, most: int) -> list[int]:
    """At most so many of the indices below `total`, evenly spread."""
    count = min(total, most)
    return [(2 * index + 1) * total // (2 * count) for index in range(count)]
