"""Find the load plateaus: the intervals of a record in which the load is held, or is off."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import median_filter
from scipy.special import ndtri

from spanwatch.record import Floats, Integers, Mask

FEWEST_BLOCKS = 4
_BRIEF = 15  # blocks
_NEIGHBOURS = 20
_WINDOW = 2  # blocks on each side of an instant, between which a move is first sought

# As shares of the record's largest move:
_MOVE = 0.01  # less than this from one window to the next is standing still
_SAME = 0.03  # neighbouring holds that are closer are one
_CREEP = 0.04  # an interval that changes by more is searched for a slow move


@dataclass(frozen=True, eq=False)
class Course:
    """How the load moved: blocks × channels that respond to it, scaled so that the largest move has length 1."""

    path: Floats
    block: int  # samples in a block
    noise: float  # a change between windows that noise seldom exceeds
    known: Mask  # the rows that have a sample

    @classmethod
    def of(cls, samples: Floats, block: int) -> Self:
        blocks = [_block_medians(channel, block) for channel in samples.T]
        known = np.asarray(np.isfinite(samples).any(axis=1))
        responding = np.array([_responds(channel) for channel in blocks])
        if not responding.any():  # The load may be moving for most of the time.
            responding = np.array([_stands_out(channel) for channel in blocks])
        # Three blocks in a row outvote a spike, and leave a step sharp.
        path = median_filter(np.transpose(blocks)[:, responding], (3, 1), mode="mirror")
        if not responding.any():
            return cls(path, block, 0.0, known)
        noise = _noise(path)
        scale = np.maximum(np.ptp(path, axis=0), 50 * noise)  # Units drop out, and weak channels count for less.
        scale *= _length((path - path[_length((path - path[0]) / scale).argmax()]) / scale).max() or 1
        return cls(path / scale, block, float((2 + 1 / path.shape[1]) * _length(noise / scale)), known)

    def level(self, rows: Integers) -> Floats:
        return np.asarray(np.median(self.path[np.minimum(rows // self.block, len(self.path) - 1)], axis=0))

    def still(self) -> list[slice]:
        """The runs of blocks in which the load does not move."""
        runs = self._still(slice(0, len(self.path)), _WINDOW, max(_MOVE, self.noise))
        return [run for run in runs if not self._is_ramp(run)]

    def holds(self) -> list[Integers]:
        """The rows of each hold. One that was disturbed, as by a passing car, lacks those rows."""
        if not self.path.size:
            return []
        groups = self._joined(self.still())
        groups = self._joined([run for group in self._without_pauses(groups) for run in group])
        blocks = (np.concatenate([np.arange(run.start, self._end(run)) for run in group]) for group in groups)
        rows = ((hold[:, None] * self.block + np.arange(self.block)).ravel() for hold in blocks)
        return [known for hold in rows if len(known := hold[self.known[hold]]) >= FEWEST_BLOCKS - 1]

    def _joined(self, runs: list[slice]) -> list[list[slice]]:
        groups: list[list[slice]] = []
        longest, level = 0, np.full(self.path.shape[1], np.inf)
        for run in runs:
            own = np.median(self.path[run], axis=0)
            if _length(own - level) > max(_SAME, self.noise):
                groups.append([])
                longest = 0
            if run.stop - run.start > longest:
                longest, level = run.stop - run.start, own
            groups[-1].append(run)
        return groups

    def _without_pauses(self, groups: list[list[slice]]) -> Iterator[list[slice]]:
        """Leave out an interval on the way between two far longer holds, if it is brief or still moving."""
        lengths = np.array([sum(run.stop - run.start for run in group) for group in groups])
        levels = np.array([np.median(self.path[group[0].start : group[-1].stop], axis=0) for group in groups])
        for at, group in enumerate(groups):
            near = np.arange(max(0, at - _NEIGHBOURS), min(len(groups), at + _NEIGHBOURS))
            longer = near[lengths[near] > 2 * lengths[at]]
            sides = np.r_[longer[longer < at][-1:], longer[longer > at][:1]]
            if len(sides) == 2 and _is_direct(levels[sides[0] : sides[1] + 1]):
                stop = self._end(group[-1])
                late = slice(min((group[0].start + stop) // 2, stop - FEWEST_BLOCKS), stop)
                allowed = _length(levels[sides] - levels[at]).min() / 12 + self.noise / np.sqrt(lengths[at])
                if lengths[at] < _BRIEF or self._change(late) > allowed:
                    continue
            yield group

    def _still(self, within: slice, window: int, move: float) -> Iterator[slice]:
        """A move too slow or too small for one window shows in one that is twice as long."""
        moving = _length(_changes(self.path[within], window)) > move
        borders = np.r_[within.start, within.start + 1 + np.flatnonzero(moving), within.stop]
        for at in np.flatnonzero(np.diff(borders) >= FEWEST_BLOCKS):
            run, count = slice(borders[at], borders[at + 1]), borders[at + 1] - borders[at]
            parts = int(np.clip(count // (8 * window), 4, 64))
            flat = self._change(run, parts) < max(_CREEP, self.noise * np.sqrt(parts * _WINDOW / count))
            finer = max(move / np.sqrt(2), min(move, _SAME))
            yield from ([] if flat or count < 6 * window else list(self._still(run, 2 * window, finer))) or [run]

    def _change(self, run: slice, parts: int = 4) -> float:
        borders = np.linspace(0, run.stop - run.start, parts + 1).astype(int)
        means = np.add.reduceat(self.path[run], borders[:-1]) / np.diff(borders)[:, None]
        return float(_length(means - means[:, None]).max())

    def _is_ramp(self, run: slice) -> bool:
        """On a ramp, as much changes inside an interval as in an equal time before it and after it."""
        count, level = run.stop - run.start, self.path[run].mean(axis=0)
        sides = self.path[max(0, run.start - count) : run.start + 1], self.path[run.stop - 1 : run.stop + count]
        around = sum(_length(side - level).max() for side in sides)
        return bool(self._change(run) > min(around / 6, 4 * _CREEP) + self.noise / np.sqrt(count))

    def _end(self, run: slice) -> int:
        """Cut off the start of the next move, if it makes the hold scatter more than its length is worth."""
        first = (3 * run.start + run.stop) // 4
        late = self.path[first : run.stop] - self.path[first]
        counts = np.arange(1, len(late) + 1)
        variances = (late**2).sum(axis=1).cumsum() / counts - (_length(late.cumsum(axis=0)) / counts) ** 2
        return int(run.stop - (variances / counts**2.5)[max(2, len(late) // 3) :][::-1].argmin())


def _is_direct(levels: Floats) -> bool:
    """Whether they lead from the first to the last, with no more than an overshoot."""
    return bool(_length(np.diff(levels, axis=0)).sum() < 1.2 * _length(levels[-1] - levels[0]) + 2 * _CREEP)


def _noise(path: Floats) -> Floats:
    """By channel, the standard deviation of a change between windows, or what a flickering last digit makes."""
    changes = _changes(path, _WINDOW)
    bends = (changes[2 * _WINDOW :] - changes[: -2 * _WINDOW]) / np.sqrt(2)  # A ramp has none.
    steps = np.array([np.diff(np.unique(channel)).min(initial=np.inf) for channel in path.T])
    flicker = np.where(steps < np.ptp(path, axis=0) / 15, steps / 2.5, 0)
    return np.asarray(np.maximum(np.minimum(_quiet(changes), _quiet(bends)), flicker))


def _block_medians(channel: Floats, block: int) -> Floats:
    """Blocks without a sample are bridged."""
    blocks = np.sort(channel[: len(channel) // block * block].reshape(-1, block), axis=1)  # NaN sorts last.
    counts = (~np.isnan(blocks)).sum(axis=1)
    known = np.flatnonzero(counts)
    medians = blocks[known, counts[known] // 2]
    usable = np.isfinite(medians)
    if not usable.any():
        return np.zeros(len(blocks))
    return np.asarray(np.interp(np.arange(len(blocks)), known[usable], medians[usable]))


def _responds(channel: Floats) -> bool:
    """Whether it moves at some times far more than at others, unlike noise, drift and temperature."""
    if len(channel) < 2 * FEWEST_BLOCKS:
        return False
    channel = median_filter(channel, 3, mode="mirror")
    windows = [window for window in (_WINDOW, 4, 8, 16, 32, 128) if window <= max(_WINDOW, len(channel) / 40)]
    changes = (_changes(channel[:, None], window) for window in windows)
    return any(np.abs(change).max() > 7 * _quiet(change, 0.25)[0] for change in changes)


def _stands_out(channel: Floats) -> bool:
    if len(channel) < 2 * FEWEST_BLOCKS:
        return False
    return bool(np.ptp(np.quantile(channel, [0.05, 0.95])) > 8 * _noise(channel[:, None])[0])


def _changes(path: Floats, window: int) -> Floats:
    """At each border between blocks, the mean of a window after it less that of one before it."""
    sums = np.vstack([0 * path[:1], np.cumsum(path - path[0], axis=0)])
    borders = np.arange(1, len(path))
    first, last = np.maximum(borders - window, 0), np.minimum(borders + window, len(path))
    after, before = sums[last] - sums[borders], sums[borders] - sums[first]
    return np.asarray(after / (last - borders)[:, None] - before / (borders - first)[:, None])


def _quiet(changes: Floats, share: float = 0.4) -> Floats:
    """By channel, the standard deviation of changes while nothing moves, from the quietest `share` of them."""
    return np.asarray(np.quantile(np.abs(changes), share, axis=0) / ndtri((1 + share) / 2))


def _length(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
