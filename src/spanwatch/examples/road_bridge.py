"""A simulated composite road bridge: a grillage of two continuous girders and their cross-beams. Units: N, m and kg."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from spanwatch.errors import SettingError, check_range
from spanwatch.structure.model import Structure

_PART = 6.0  # m of one girder, in two members
_GIRDERS = {"north": 0.5, "south": -0.5}  # y, as a share of the width
_LORRY = {"axles": [70e3, 110e3], "spacing": [4.5]}  # A crossing needs axles. Traffic uses only its path.


def road_bridge(
    spans: Sequence[float] = (30, 42, 30),
    *,
    width: float = 7.0,
    stiffness: float = 3.2e10,
    mass: float = 5000.0,
    sensors: int | Sequence[int] | None = None,
) -> Structure:
    """Make a model of a twin-girder road bridge, with vertical accelerometers and a lane over each girder.

    Parameters
    ----------
    spans : sequence of float, optional
        The lengths of the spans in m. The girders run along x and are continuous over the piers, and z is up.
    width : float, optional
        The distance between the girders in m.
    stiffness : float, optional
        The bending stiffness EI of each girder with its half of the slab, in N m².
    mass : float, optional
        The mass of each girder with its half of the slab, in kg/m.
    sensors : int or sequence of int, optional
        The sensors on each girder in each span, as one number or as one for each span. They stand at the nodes
        nearest to even spacing. By default the end spans have two, and the others three.

    Returns
    -------
    Structure
        The sensors are `N1`, `N2`, ... on the north girder and `S1`, `S2`, ... on the south one, in order of x.
        The suspects `north1`, `south1`, ... are parts of about 6 m, and the groups `north` and `south` are the
        whole girders. The lanes are the crossings `north_lane` and `south_lane`.

    Examples
    --------
    >>> bridge = road_bridge()
    >>> len(bridge.gauges), len(bridge.suspect_names)
    (14, 34)
    """
    check_range("number of spans", len(spans), 1, 10)
    for span in spans:
        check_range("span in m", span, _PART, 200)
    check_range("width in m", width, 1, 30)
    check_range("stiffness in N m²", stiffness, 1e7, 1e14)
    check_range("mass in kg/m", mass, 100, 1e5)
    counts = [2 * round(span / _PART) for span in spans]  # of members
    piers = np.cumsum([0, *counts]).tolist()
    places = np.interp(range(piers[-1] + 1), piers, np.cumsum([0, *spans])).tolist()
    instrumented = _sensor_nodes(piers, sensors)

    nodes: dict[str, list[float]] = {}
    members: dict[str, dict[str, Any]] = {}
    parts: dict[str, list[str]] = {}
    gauges, girders = {}, {}
    for girder, side in _GIRDERS.items():
        line = [f"{girder[0]}{index}" for index in range(len(places))]
        nodes |= {node: [x, side * width, 0] for node, x in zip(line, places, strict=True)}
        girders[girder] = names = [f"{start}-{end}" for start, end in pairwise(line)]
        members |= {name: _member(ends, "girder") for name, ends in zip(names, pairwise(line), strict=True)}
        parts |= {f"{girder}{part + 1}": names[2 * part : 2 * part + 2] for part in range(len(names) // 2)}
        for number, index in enumerate(instrumented, 1):
            gauges[f"{girder[0].upper()}{number}"] = {"node": line[index], "measures": "uz"}
    members |= {
        f"cross{index // 2}": _member((f"n{index}", f"s{index}"), "cross") for index in range(0, len(places), 2)
    }
    return Structure.from_dict(
        {
            "up": "z",
            "materials": {"girder": {"E": 210e9, "density": mass / 0.3}, "cross": {"E": 210e9, "density": 7850}},
            "sections": {
                "girder": {"A": 0.3, "I": stiffness / 210e9, "J": 0.1 * stiffness / 210e9},
                "cross": {"A": 0.04, "I": 0.01, "J": 0.004},
            },
            "nodes": nodes,
            "members": members,
            # The slab holds a grillage in its own plane.
            "supports": {node: ["ux", "uy", "rz"] + ["uz", "rx"] * (int(node[1:]) in piers) for node in nodes},
            "groups": parts | girders,
            "suspects": list(parts),
            "crossings": {
                f"{girder}_lane": _LORRY | {"path": names, "positions": [spans[0] / 2]}
                for girder, names in girders.items()
            },
            "gauges": gauges,
        }
    )


def _sensor_nodes(piers: list[int], sensors: int | Sequence[int] | None) -> list[int]:
    spans = len(piers) - 1
    if sensors is None:
        sensors = [2 if span in (0, spans - 1) else 3 for span in range(spans)]
    counts = np.full(spans, sensors) if np.ndim(sensors) == 0 else np.asarray(sensors)
    if counts.shape != (spans,) or counts.dtype.kind not in "iu":
        raise SettingError(f"`sensors=` is {sensors}. Give one whole number, or one for each of the {spans} span(s).")
    nodes = []
    for (start, end), count in zip(pairwise(piers), counts.tolist(), strict=True):
        check_range("number of `sensors=` in a span", count, 0, end - start - 1)
        nodes += [start + round((end - start) * place / (count + 1)) for place in range(1, count + 1)]
    return nodes


def _member(ends: tuple[str, str], kind: str) -> dict[str, Any]:
    return {"nodes": ends, "material": kind, "section": kind}
