"""What the gauges show without any fitting."""

import numpy as np

from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import Table
from spanwatch.record import Floats
from spanwatch.structure.model import Structure


def by_gauge(response: Response, measured: Floats) -> Table:
    """At the case of each gauge's largest prediction; and the least-squares `ratio` over all its cases."""
    table = {}
    columns = measured.reshape(response.shape).T, response.drawn.reshape(response.shape).T, response.largest_of_kind
    for (name, scale), readings, drawn, largest in zip(response.scales.items(), *columns, strict=False):
        if len(taken := np.flatnonzero(np.isfinite(readings))):
            peak = taken[np.abs(drawn[taken]).argmax()]
            moves = abs(drawn[peak]) > 1e-6 * largest
            table[name] = {
                "case": response.cases[peak],
                "measured": float(readings[peak] / scale),
                "predicted": float(drawn[peak] / scale),
                "ratio": float(readings[taken] @ drawn[taken] / (drawn[taken] @ drawn[taken])) if moves else None,
            }
    return table


def zero_strain_heights(structure: Structure, measured: Floats) -> Table:
    """At each section with gauges at two heights or more, the `y` where their strains pass through zero."""
    sections: dict[tuple[str, float], list[tuple[int, float]]] = {}
    for column, gauge in enumerate(structure.gauges.values()):
        if gauge.member is not None and np.isfinite(measured[:, column]).any():
            sections.setdefault((gauge.member, gauge.fraction), []).append((column, gauge.y))
    table = {}
    for (member, fraction), gauges in sections.items():
        strains, heights = measured[:, [column for column, _ in gauges]], [y for _, y in gauges]
        if np.ptp(heights) and len(strains := strains[np.isfinite(strains).all(axis=1)]):
            curvatures, at_centroid = np.polyfit(heights, strains.T, 1)
            if curvatures.any():
                offset = float(-at_centroid @ curvatures / (curvatures @ curvatures))
                table[f"{member} at {fraction:g}"] = {"offset": offset, "interval": None}
    return table
