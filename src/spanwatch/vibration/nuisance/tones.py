"""Tones of machinery: narrow lines that the baseline does not have. They are bridged before a record is scored."""

from collections.abc import Collection, Sequence

import numpy as np
import scipy  # Its modules load on first use.
from numpy.lib.stride_tricks import sliding_window_view

from spanwatch.numerics.runs import true_runs
from spanwatch.numerics.spectra import prominences
from spanwatch.record import Floats, Mask, Record
from spanwatch.vibration.baseline.modes import modes_of
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_TONE = np.log(2.0)  # above the lines beside it, beyond what chance allows
_REACH, _SKIRT = 6, 16  # lines: of a tone's peak, and of what it leaks if it is strong or starts midway
_NEAR = 2  # lines
_LEAST_DAMPING = 0.004  # of a mode that has moved. A tone whose speed wanders seems to have a little.
_MOST_TONES = 8  # More new peaks are rather the harmonics of a cable.


class Tones:
    """`resonances` are the lines of the baseline's modes.

    A tone stands out of a sensor's PSD. On a resonance it may only stand out of the part that no neighbour shares.
    """

    def __init__(self, healthy: Sequence[Features], layout: Layout, resonances: Floats) -> None:
        self._layout, self._segments = layout, min(record.segments for record in healthy)
        ordered = np.sort([self._levels(record) for record in healthy], axis=0)
        self._lowest, self._highest, self._next_highest = ordered[[0, -1, -min(2, len(ordered))]]
        self._resonances = resonances.round().astype(int).clip(max=ordered.shape[-1] - 1)

    def bridged(self, record: Features, absent: Collection[int], samples: Record | None) -> tuple[Features, Floats]:
        """The record with its tones interpolated over, and their lines. With no `samples`, it is the baseline's own."""
        levels, limit = self._levels(record), _TONE + 5 / np.sqrt(min(record.segments, self._segments))
        channels, neighbours = len(self._layout.names), self._layout.neighbours
        present = np.array([sensor not in absent for sensor in range(channels)])
        used = np.r_[present, present & [bool(others) and present[list(others)].all() for others in neighbours]]
        beyond = levels - np.where((levels >= self._highest) & (samples is None), self._next_highest, self._highest)
        if (rise := prominences(beyond, _REACH) * used[:, None]).max() <= limit:
            return record, np.empty(0)
        peaks = np.minimum(rise, prominences(levels, _REACH)) > limit
        # Machinery adds a peak, and damage moves one. So a sensor that has lost a mode's peak keeps its new ones.
        fallen = (levels - self._lowest)[:channels]
        moved = (prominences(fallen, _REACH)[:, self._resonances] < -limit) & (fallen[:, self._resonances] < 0)
        peaks[np.tile(moved.any(axis=1), 2)] = peaks[:, :_REACH] = False
        undamped, damped = _poles(samples, peaks.any(axis=0), record.segment)
        peaks &= undamped | (~damped & (np.arange(len(peaks)) < channels)[:, None])
        if not 0 < len(runs := true_runs(peaks.any(axis=0))) <= _MOST_TONES:
            return record, np.empty(0)
        skirts = (prominences(beyond, 2 * _SKIRT) > _TONE / 2) & _widened(peaks, _SKIRT)
        grown = scipy.ndimage.binary_propagation(peaks, [[0] * 3, [1] * 3, [0] * 3], skirts)  # along the lines
        tonal = _widened(grown, 1).any(axis=0)
        tops = [start + (rise * peaks)[:, start:stop].max(axis=0).argmax() for start, stop in runs]
        return record.bridging(np.flatnonzero(tonal).tolist()), np.array(tops, dtype=float)

    def _levels(self, record: Features) -> Floats:
        """The log PSDs, and below them those of the unshared parts."""
        powers = np.vstack([record.densities, record.unshared(self._layout, self._layout.rows)])
        levels = np.log(powers + np.finfo(float).tiny)
        centred: Floats = levels - np.median(levels[:, DRIFT_LINES:], axis=1, keepdims=True)
        return centred


def _poles(samples: Record | None, suspect: Mask, segment: int) -> tuple[Mask, Mask]:
    """By line: whether the record has a pole near it that hardly decays, as machinery's; and one that does."""
    near, lines = np.zeros((2, len(suspect)), dtype=bool), np.flatnonzero(suspect)
    if samples and len(lines):
        spacing = samples.rate / segment
        if modes := modes_of(samples, (lines[0] - _NEAR) * spacing, (lines[-1] + _NEAR) * spacing):
            decays = modes.damping > _LEAST_DAMPING
            near[0, np.round(np.r_[modes.tones, modes.frequencies[~decays]] / spacing).astype(int)] = True
            near[1, np.round(modes.frequencies[decays] / spacing).astype(int)] = True
    undamped, damped = _widened(near, _NEAR)
    return undamped, damped


def _widened(lines: Mask, reach: int) -> Mask:
    return np.asarray(
        sliding_window_view(np.pad(lines, [(0, 0)] * (lines.ndim - 1) + [(reach, reach)]), 2 * reach + 1, axis=-1).any(
            axis=-1
        )
    )
