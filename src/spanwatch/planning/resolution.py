"""No gauge resolves everything. Told otherwise, a plan would count on readings too small to take."""

from collections.abc import Mapping

import numpy as np

from spanwatch.structure.model import Structure
from spanwatch.structure.statics import predict_readings

_RESOLUTION = 0.002  # of the largest reading of its kind


def assumed_resolutions(structure: Structure) -> dict[str, float]:
    """By kind, for the kinds of which some gauge states no `absolute` noise."""
    readings = np.abs([list(case.values()) for case in predict_readings(structure).values()]).max(axis=0)
    readings *= np.abs(list(structure.gauge_scales.values()))
    kinds = np.array([gauge.kind for gauge in structure.gauges.values()])
    largest = {str(kind): readings[kinds == kind].max() for kind in sorted(set(kinds))}
    exact = {gauge.kind for gauge in structure.gauges.values() if _is_exact(structure, gauge.absolute)}
    # Rotation and strain have no unit, so the finest that any gauge resolves is known.
    least = {"displacement": 0.0, "rotation": 1e-7, "strain": 1e-7}
    return {
        kind: float(f"{max(_RESOLUTION * size, least[kind]):.1g}") for kind, size in largest.items() if kind in exact
    }


def with_resolutions(structure: Structure, assumed: Mapping[str, float]) -> Structure:
    scales = structure.gauge_scales
    gauges = {
        name: gauge.model_copy(update={"absolute": assumed[gauge.kind] / abs(scales[name])})
        if _is_exact(structure, gauge.absolute) and gauge.kind in assumed
        else gauge
        for name, gauge in structure.gauges.items()
    }
    return structure.model_copy(update={"gauges": gauges})


def _is_exact(structure: Structure, absolute: float | None) -> bool:
    return not (structure.uncertainty.absolute if absolute is None else absolute)
