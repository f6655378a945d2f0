"""Loggers fill lost samples with zeros, the last value or a straight line. Find those, and mark them as gaps."""

import numpy as np

from spanwatch.numerics.runs import true_runs
from spanwatch.record import Floats

_SHORTEST, _STRIDE = 8, 2  # samples
_SAMPLED = 2048  # rows, from which each channel's resolution is taken
_WITNESSES = 6  # channels
_ROUNDING = 3e-3  # of the usual second difference. A text file keeps only a few digits.
_ABRUPT = 3  # A quiet, coarsely quantised channel also holds still, but it creeps there one step at a time.
_SURPRISE = 20  # the log of the odds against a run arising by chance
_LONGEST_CLIPPED = 128  # samples


def mark_dropouts(samples: Floats) -> Floats:
    """NaN wherever a moving channel suddenly follows a straight line. The samples are copied only if one does."""
    if len(samples) < 2 * _SHORTEST:
        return samples
    with np.errstate(invalid="ignore", over="ignore"):
        tolerances = _tolerances(samples)
        first, second, third = (samples[start :: _STRIDE * 3][: len(samples) // (3 * _STRIDE)] for start in range(3))
        level = np.abs((first - second) + (third - second)) <= tolerances
        # Few channels hold a run, and those show it at two places in a row or by standing quite still.
        suspect = (level[1:] & level[:-1]).any(axis=0) | ((first == second) & (second == third)).any(axis=0)
        runs = [
            (run, [c])
            for c in np.flatnonzero(suspect).tolist()
            for run in _straight_runs(samples[:, [c]], tolerances[[c]])
        ]
        # A lost packet is too short to tell in one channel, but it is filled in all of them.
        some = np.flatnonzero(np.isfinite(tolerances))[:_WITNESSES]
        if len(some) > 1 and len(true_runs(np.abs(np.diff(samples[:, some[0]], 2)) <= tolerances[some[0]], 2)):
            runs += [(run, list(range(samples.shape[1]))) for run in _straight_runs(samples[:, some], tolerances[some])]
    marked = samples.copy() if runs else samples
    for (start, stop), channels in runs:
        marked[start:stop, channels] = np.nan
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


def _straight_runs(samples: Floats, tolerances: Floats) -> list[list[int]]:
    """Where all these channels are straight at once, and chance cannot explain it."""
    bends = np.abs(np.diff(samples, 2, axis=0))
    starts, stops = true_runs(
        np.asarray((bends <= tolerances).all(axis=1)), 2 if len(tolerances) > 1 else _SHORTEST - 2
    ).T
    if not len(starts):
        return []
    # The samples just before a run, or just after one that opens the record. The nearest two hold its own corner.
    steps = 2 + np.arange(_SHORTEST)
    beside = np.where(starts[:, None] > _SHORTEST, starts[:, None] - 1 - steps, stops[:, None] + steps)
    abruptness = np.nan_to_num(bends.take(beside, axis=0, mode="clip"), nan=np.inf).mean(axis=1) / tolerances + 1e-30
    filled = (abruptness >= _ABRUPT).all(axis=1) & ((stops - starts) * np.log(abruptness).sum(axis=1) > _SURPRISE)
    finite = np.where(np.isfinite(samples), samples, np.nan)
    clipped = (samples[starts + 1] == np.fmin.reduce(finite)) | (samples[starts + 1] == np.fmax.reduce(finite))
    filled &= ~clipped.all(axis=1) | (stops - starts > _LONGEST_CLIPPED)
    runs: list[list[int]] = np.column_stack([starts, stops + 2])[filled].tolist()
    return runs
