"""Each gauge's readings against the drawings' prediction."""

import numpy as np

from spanwatch.loadtest.forward.response import Response
from spanwatch.loadtest.results import Table
from spanwatch.record import Floats

_STILL = 1e-6  # of the largest reading of its kind


def by_gauge(response: Response, measured: Floats) -> Table:
    """At the case of each gauge's largest prediction; and the least-squares `ratio` over all its cases."""
    measured, drawn = measured.reshape(response.shape), response.drawn.reshape(response.shape)
    table = {}
    for column, (name, scale) in enumerate(response.scales.items()):
        taken = np.flatnonzero(np.isfinite(measured[:, column] + drawn[:, column]))
        if not len(taken):
            continue
        readings, predictions = measured[taken, column], drawn[taken, column]
        peak = np.abs(predictions).argmax()
        moves = abs(predictions[peak]) > _STILL * response.largest_of_kind[column]
        table[name] = {
            "case": response.cases[taken[peak]],
            "unit": response.structure.gauges[name].unit if response.structure else None,
            "measured": float(readings[peak] / scale),
            "predicted": float(predictions[peak] / scale),
            "ratio": float(readings @ predictions / (predictions @ predictions)) if moves else None,
        }
    return table
