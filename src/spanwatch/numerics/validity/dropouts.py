"""Loggers fill lost samples with zeros, the last value or a straight line. Find those, and mark them as gaps."""

import numpy as np

from spanwatch.numerics.runs import true_runs
from spanwatch.record import Floats

_SHORTEST, _STRIDE = 8, 2  # samples
_SAMPLED = 2048  # rows, from which each channel's resolution is taken
_ROUNDING = 3e-3  # of the usual second difference. A text file keeps only a few digits.
_ABRUPT = 3  # A quiet, coarsely quantised channel also holds still, but it creeps there one step at a time.
_SURPRISE = 20  # the log of the odds against a run arising by chance
_LONGEST_CLIPPED = 128  # samples


def mark_dropouts(samples: Floats) -> Floats:
    """NaN wherever a moving channel suddenly follows a straight line. The samples are copied only if one does."""
    if len(samples) < 2 * _SHORTEST:
        return samples
    marked = samples
    with np.errstate(invalid="ignore", over="ignore"):
        tolerances = _tolerances(samples)
        first, second, third = (samples[start :: _STRIDE * 3][: len(samples) // (3 * _STRIDE)] for start in range(3))
        level = np.abs((first - second) + (third - second)) <= tolerances
        # Few channels hold a run, and those show it at two places in a row or by standing quite still.
        suspect = (level[1:] & level[:-1]).any(axis=0) | ((first == second) & (second == third)).any(axis=0)
        for channel in np.flatnonzero(suspect):
            for start, stop in _straight_runs(samples[:, channel], tolerances[channel]):
                marked = samples.copy() if marked is samples else marked
                marked[start:stop, channel] = np.nan
    return marked


def _tolerances(samples: Floats) -> Floats:
    """By channel: the second difference that rounding can give to a straight line."""
    rows = np.arange(1, len(samples) - 1, 1 + len(samples) // _SAMPLED)
    rises, falls = (np.nan_to_num(samples[rows + side] - samples[rows], posinf=0, neginf=0) for side in (1, -1))
    finest = np.abs(rises).min(axis=0, initial=np.inf, where=rises != 0)
    bends = np.abs(rises + falls)
    usual = np.exp(np.log(bends, where=bends > 0, out=np.zeros_like(bends)).sum(axis=0) / (bends > 0).sum(axis=0))
    tolerances: Floats = np.maximum(1.5 * finest, _ROUNDING * usual)
    return tolerances


def _straight_runs(values: Floats, tolerance: float) -> list[list[int]]:
    bends = np.nan_to_num(np.abs(np.diff(values, 2)), nan=np.inf, posinf=np.inf)
    starts, stops = true_runs(bends <= tolerance, _SHORTEST - 2).T
    # The samples just before a run, or just after one that opens the record. The nearest two hold its own corner.
    steps = 2 + np.arange(_SHORTEST)
    beside = np.where(starts[:, None] > _SHORTEST, starts[:, None] - 1 - steps, stops[:, None] + steps)
    abruptness = bends.take(beside, mode="clip").mean(axis=1) / tolerance + 1e-30
    finite = values[np.isfinite(values)]
    clipped = np.isin(values[starts + 1], [finite.min(initial=np.inf), finite.max(initial=-np.inf)])
    filled = (abruptness >= _ABRUPT) & ((stops - starts) * np.log(abruptness) > _SURPRISE)
    filled &= ~clipped | (stops - starts > _LONGEST_CLIPPED)
    runs: list[list[int]] = np.column_stack([starts, stops + 2])[filled].tolist()
    return runs
