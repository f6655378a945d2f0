"""A plane reconstruction of the vibration paper's cable-stayed bridge. Units: N, m and kg.

The spans and the 19 sensors are published. The towers, the cables and every section are ours.
"""

from itertools import pairwise
from typing import Any

import numpy as np

from spanwatch.structure.model import Structure

_SPANS = ((48, 4), (204, 18), (460, 40), (204, 18), (48, 4))  # length, and number of elements
_TOWERS = (22, 62)  # the deck's nodes there
_TOWER_LEVELS = (-45, 0, 35, 70, 80, 90, 100, 110)
_STAYS = 18  # on each side of each tower

D1, D2 = "deck38", "deck50"  # The paper's two places: between points 8 and 9, and between 14 and 15.


def deck_member(point: int, half: int) -> str:
    """The first (0) or second (1) of the two 11.5 m elements between this measurement point and the next."""
    return f"deck{_TOWERS[0] + 2 * point + half}"


def cable_stayed_bridge() -> Structure:
    """The case `midspan` is the paper's single force, and `deck` has one at every node of the deck."""
    places = np.cumsum([0, *(length / count for length, count in _SPANS for _ in range(count))]).tolist()
    nodes = {f"d{index}": [x, 0] for index, x in enumerate(places)}
    members = {f"deck{index}": _member(ends, "deck") for index, ends in enumerate(pairwise(nodes))}
    supports = {f"d{index}": ["uy"] for index in (0, 4, *_TOWERS, 80, 84)} | {"d22": ["ux", "uy"]}
    for tower, foot in zip("WE", _TOWERS, strict=True):
        levels = {f"{tower}{level}": [places[foot], y] for level, y in enumerate(_TOWER_LEVELS)}
        nodes |= levels
        members |= {f"tower{ends[0]}": _member(ends, "tower") for ends in pairwise(levels)}
        supports[f"{tower}0"] = ["ux", "uy", "rz"]
        for stay in range(_STAYS):
            for anchor in (foot - stay - 2, foot + stay + 2):
                members[f"stay{anchor}"] = _member((f"{tower}{3 + stay * 5 // _STAYS}", f"d{anchor}"), "stay") | {
                    "type": "bar"
                }
    return Structure.from_dict(
        {
            "materials": {
                "deck": {"E": 210e9, "density": 13_500},  # with its surfacing
                "tower": {"E": 34.5e9, "density": 2600},
                "stay": {"E": 195e9, "density": 8400},
            },
            "sections": {"deck": {"A": 1.6, "I": 2.6}, "tower": {"A": 40, "I": 260}, "stay": {"A": 0.014}},
            "nodes": nodes,
            "members": members,
            "supports": supports,
            "cases": {
                "midspan": [{"node": "d42", "fy": -1e4}],
                "deck": [{"node": f"d{index}", "fy": -1e4} for index in range(len(places))],
            },
            "gauges": {f"P{point}": {"node": f"d{_TOWERS[0] + 2 * point}", "measures": "uy"} for point in range(1, 20)},
        }
    )


def _member(ends: tuple[str, str], kind: str) -> dict[str, Any]:
    return {"nodes": ends, "material": kind, "section": kind}
