"""How far each neutral axis lies from the centroid of the drawings, along the member's y axis."""

from collections.abc import Sequence

import numpy as np

from spanwatch.loadtest.results import Parameter, Table
from spanwatch.record import Floats
from spanwatch.structure.model import Structure

_BENT = 0.2  # Strains that differ by less than this share of their size are those of a tie or a strut.


def neutral_axes(structure: Structure, measured: Floats, parameters: Sequence[Parameter]) -> Table:
    """Those that were fitted, and those that gauges at several heights show. `measured` is cases × gauges."""
    table: Table = {
        each.subject: {"method": "fitted", "offset": each.value, "interval": each.interval}
        for each in parameters
        if each.kind == "neutral axis"
    }
    sections: dict[str, dict[int, float]] = {}  # the height of each gauge that was read, by its column
    for column, gauge in enumerate(structure.gauges.values()):
        if gauge.member is not None and np.isfinite(measured[:, column]).any():
            sections.setdefault(f"{gauge.member} at {gauge.fraction:g}", {})[column] = gauge.y
    for name, heights in sections.items():
        if (offset := _zero_strain(list(heights.values()), measured[:, list(heights)])) is not None:
            table[name] = {"method": "measured", "offset": offset, "interval": None}
    return table


def _zero_strain(heights: Sequence[float], strains: Floats) -> float | None:
    """The height where a line through the strains is zero, by least squares over the cases."""
    strains = strains[np.isfinite(strains).all(axis=1)]
    if not (np.ptp(heights) and len(strains)):
        return None
    slopes, at_centroid = np.polyfit(heights, strains.T, 1)
    if np.ptp(heights) * np.abs(slopes).max() <= _BENT * np.abs(strains).max():
        return None
    return float(-at_centroid @ slopes / (slopes @ slopes))
