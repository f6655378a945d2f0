"""A plane reconstruction of the vibration paper's tunnel lining. Units: N, m and kg.

The diameters, the six segments and the four sensors beside the joint of B2 and B3 are published. The
segments' angles, the joints' stiffness and the soft supports are ours.
"""

import math

from spanwatch.structure.model import Structure

JOINT = "B2-B3"
LOOSENING = (0.2, 0.4, 0.8)  # our losses for half a turn, three quarters of a turn, and the bolt removed

_RADIUS, _THICKNESS, _WIDTH = 1.875, 0.25, 1.2
_SEGMENTS = {"B3": (67.5, 6), "L2": (68, 6), "F": (21.5, 2), "L1": (68, 6), "B1": (67.5, 6), "B2": (67.5, 6)}
_SENSORS = {"MP3": -3, "MP1": -1, "MP2": 1, "MP4": 3}  # nodes from the joint


def tunnel_ring() -> Structure:
    """The sensors are radial, and the case `hammer` strikes at MP1."""
    elements = [(name, angle / count) for name, (angle, count) in _SEGMENTS.items() for _ in range(count)]
    angles = [sum(angle for _, angle in elements[:index]) for index in range(len(elements))]
    radial = [(math.cos(math.radians(angle)), math.sin(math.radians(angle))) for angle in angles]
    nodes = [f"n{index}" for index in range(len(angles))]
    springs: dict[str, dict[str, object]] = {
        f"{elements[index - 1][0]}-{name}": {"member": f"m{index}", "end": "start", "stiffness": 3e7}
        for index, (name, _) in enumerate(elements)
        if name != elements[index - 1][0]
    }
    springs |= {
        f"floor-{node}-{direction}": {"node": node, "direction": direction, "stiffness": 5e6}
        for node in nodes[2::8]
        for direction in ("ux", "uy")
    }
    x, y = radial[_SENSORS["MP1"]]
    return Structure.from_dict(
        {
            "materials": {"concrete": {"E": 34.5e9, "density": 2500}},
            "sections": {"lining": {"A": _WIDTH * _THICKNESS, "I": _WIDTH * _THICKNESS**3 / 12}},
            "nodes": {node: [_RADIUS * x, _RADIUS * y] for node, (x, y) in zip(nodes, radial, strict=True)},
            "members": {
                f"m{index}": {
                    "nodes": [node, nodes[(index + 1) % len(nodes)]],
                    "material": "concrete",
                    "section": "lining",
                }
                for index, node in enumerate(nodes)
            },
            "springs": springs,
            "cases": {"hammer": [{"node": nodes[_SENSORS["MP1"]], "fx": -500 * x, "fy": -500 * y}]},
            "gauges": {
                name: {"node": nodes[at], "measures": "ux", "angle": angles[at]} for name, at in _SENSORS.items()
            },
        }
    )
