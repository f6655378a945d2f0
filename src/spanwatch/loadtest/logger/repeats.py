"""Loads that were applied more than once: their names, and the mean of their readings."""

from collections.abc import Sequence

import numpy as np

from spanwatch.errors import SettingError
from spanwatch.loadtest.readings import NOISE
from spanwatch.record import Floats, name_key

SKIP = "-"
NOTABLE = 0.1  # of a gauge's largest reading


def one_spelling(cases: Sequence[str], kind: str) -> list[str | None]:
    """Each name as it was first written, and None for one that is left out."""
    if set(cases) == {SKIP}:
        raise SettingError(f"every {kind} is left out. Name at least one in `cases=`.")
    spellings = {name_key(case): case for case in reversed(cases)}
    return [None if case == SKIP else spellings[name_key(case)] for case in cases]


def mean_of(values: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """Over the first axis, with its noise. Repeats that scatter more than their own noise are believed."""
    taken = np.isfinite(values)
    counts = np.where(taken.any(axis=0), taken.sum(axis=0), np.nan)
    means = np.sum(values, axis=0, where=taken) / counts
    scatter = np.sum((values - means) ** 2, axis=0, where=taken) / np.maximum(1, counts - 1)
    return means, np.sqrt(np.maximum(np.sum(noise**2, axis=0, where=taken) / counts, scatter) / counts)


def row_of(gauges: Sequence[str], values: Floats, noise: Floats) -> dict[str, float]:
    """One case of a readings table."""
    cells = zip(gauges, values.tolist(), noise.tolist(), strict=True)
    return {name: cell for gauge, value, sd in cells for name, cell in ((gauge, value), (NOISE + gauge, sd))}
