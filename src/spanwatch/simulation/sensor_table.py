"""The places and directions of a model's accelerometers, as the rows of a sensors table."""

import math
from collections import UserString
from typing import Any

from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Gauge


def sensor_rows(structure: Structure) -> list[list[Any]]:
    """The header `name,x,y,z,direction`, and a row for each gauge at a node. A plane model lies at z = 0."""
    rows: list[list[Any]] = [["name", "x", "y", "z", "direction"]]
    for name, gauge in structure.gauges.items():
        if gauge.node is not None:
            # The table's writer would put an apostrophe before a plain string that begins with a minus sign.
            rows.append([name, *(*structure.nodes[gauge.node], 0.0)[:3], UserString(_direction(gauge))])
    return rows


def _direction(gauge: Gauge) -> str:
    """The axis along which it measures, or about which if it measures a rotation."""
    axis = gauge.measures[1]
    if axis == "z" or not gauge.angle:
        return axis
    angle = math.radians(gauge.angle + 90 * (axis == "y"))
    return " ".join(f"{round(part, 6) + 0:g}" for part in (math.cos(angle), math.sin(angle), 0))
