"""How far a test's readings usually stray from those of the structure, beyond the gauges' stated noise."""

from typing import TYPE_CHECKING

import numpy as np

from spanwatch.loadtest.forward import variations as usual
from spanwatch.record import Floats
from spanwatch.updating.forward_model import STATED, Errors, Family, Observed, Tangent

if TYPE_CHECKING:
    from spanwatch.loadtest.forward.response import Response

# Standard deviations, as shares of a reading:
_LOAD, LOADS_ERROR, _DISCREPANCY, _NOISE = 0.01, 0.015, 0.007, 0.003
_DRIFT = 0.004  # of the largest reading of its kind
_MOST_SHAPES, _CASES_TO_A_SHAPE, _MOST_MISSHAPINGS = 12, 5, 360


def within_cases(response: Response, tangent: Tangent, observed: Observed) -> list[Errors]:
    """The errors of the loads, and of each reading on its own."""
    readings, stated = tangent.readings, response.uncertainty.load
    # What a model leaves out shows in a small reading too, beside the gauge's others.
    largest = largest_of_gauge(readings, response.shape)
    load = max(stated, _LOAD)
    return [
        Errors(STATED, response.noise(tangent, observed)),
        Errors(Family("each case's load", 3, stated / load), load * readings[:, None], by_block=True),
        Errors(usual.ALL_LOADS, LOADS_ERROR * readings[:, None]),
        Errors(usual.DISCREPANCY, _DISCREPANCY * np.hypot(readings, 0.3 * largest)),
        Errors(usual.NOISE, _NOISE * np.hypot(readings, 0.5 * response.largest_of_kind)),
    ]


def usual_drift(response: Response) -> Floats:
    """For each reading, how far its gauge's zero moves during a test."""
    return np.asarray(np.hypot(_DRIFT * response.largest_of_kind, response.absolute))


def drifting(response: Response) -> Errors:
    """Each gauge's drift from the first case to the last, and then each one's offset."""
    zeros, (cases, gauges) = by_gauge(usual_drift(response), response.shape), response.shape
    return Errors(usual.DRIFT, np.hstack([np.linspace(0, 1, cases).repeat(gauges)[:, None] * zeros, zeros / 2]))


def misshapen(response: Response) -> Errors:
    """Errors in the shapes of the influence lines, which more positions of a truck do not average out.

    Each gauge may have a little of each of the main shapes that the gauges' lines have.
    """
    lines, (cases, gauges) = np.nan_to_num(response.drawn).reshape(response.shape), response.shape
    peaks = np.abs(lines).max(axis=0)
    shapes, sizes, _ = np.linalg.svd(lines / (peaks + response.rounding[:gauges]), full_matrices=False)
    count = min(_MOST_SHAPES, cases // _CASES_TO_A_SHAPE, _MOST_MISSHAPINGS // gauges)
    weighted = (shapes * np.sqrt(cases * sizes / sizes.sum()))[:, :count]
    return Errors(usual.SHAPES, np.kron(weighted, np.diag(_DISCREPANCY * peaks)))


def largest_of_gauge(readings: Floats, shape: tuple[int, int]) -> Floats:
    """For each reading, the size of its gauge's largest."""
    return np.tile(np.abs(readings).reshape(shape).max(axis=0), shape[0])


def by_gauge(readings: Floats, shape: tuple[int, int]) -> Floats:
    """readings × gauges, with each reading in its own gauge's column."""
    return np.tile(np.eye(shape[1]), (shape[0], 1)) * readings[:, None]
