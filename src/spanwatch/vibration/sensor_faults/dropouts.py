"""Loggers fill lost samples with zeros or with the last value. Find those, and mark them as gaps."""

import numpy as np

from spanwatch.numerics.runs import true_runs
from spanwatch.record import Floats

_SHORTEST = 8  # samples
_ABRUPT = 4  # A quiet, coarsely quantised channel also holds still, but it creeps there one step at a time.


def mark_dropouts(samples: Floats) -> Floats:
    """NaN wherever a moving channel suddenly holds one value. The samples are copied only if one does."""
    marked, stride = samples, _SHORTEST // 2
    for channel in np.flatnonzero((samples[:-stride:stride] == samples[stride::stride]).any(axis=0)):
        with np.errstate(invalid="ignore"):
            steps = np.nan_to_num(np.abs(np.diff(samples[:, channel])), nan=np.inf, posinf=np.inf)
        runs = true_runs(steps == 0, _SHORTEST - 1)
        finite = samples[:, channel][np.isfinite(samples[:, channel])]
        runs = runs[
            ~np.isin(samples[runs[:, 0], channel], [finite.min(initial=np.inf), finite.max(initial=-np.inf)])
        ]  # Those are clipping.
        # The steps just before a run, or just after one that opens the record.
        beside = np.where(runs[:, :1] > 0, runs[:, :1] - 1 - np.arange(_SHORTEST), runs[:, 1:] + np.arange(_SHORTEST))
        finest = steps.min(initial=np.inf, where=steps > 0)
        for start, stop in runs[steps.take(beside, mode="clip").mean(axis=1) >= _ABRUPT * finest]:
            marked = samples.copy() if marked is samples else marked
            marked[start : stop + 1, channel] = np.nan
    return marked
