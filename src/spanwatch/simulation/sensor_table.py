"""The places and directions of a model's accelerometers, as the rows of a sensors table."""

import math

from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Gauge


def sensor_rows(structure: Structure) -> list[list[str | float]]:
    """The header `name,x,y,z,direction`, and a row for each gauge at a node. A plane model lies at z = 0."""
    rows: list[list[str | float]] = [["name", "x", "y", "z", "direction"]]
    for name, gauge in structure.gauges.items():
        if gauge.node is not None:
            rows.append([name, *(*structure.nodes[gauge.node], 0.0)[:3], _direction(gauge)])
    return rows


def _direction(gauge: Gauge) -> str:
    """The axis along which it measures, or about which if it measures a rotation."""
    axis = gauge.measures[1]
    if axis == "z" or not gauge.angle:
        return axis
    angle = math.radians(gauge.angle + 90 * (axis == "y"))
    return " ".join(f"{round(part, 6) + 0:g}" for part in (math.cos(angle), math.sin(angle), 0))
