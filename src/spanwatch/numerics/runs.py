"""Runs of consecutive true values."""

import numpy as np

from spanwatch.record import Integers, Mask


def true_runs(mask: Mask, shortest: float = 1) -> Integers:
    """runs × 2: the start and stop of each that is at least so long.

    >>> true_runs(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    long: Integers = runs[runs[:, 1] - runs[:, 0] >= shortest]
    return long
