from itertools import pairwise

import pytest

from spanwatch import Structure


@pytest.fixture(scope="session")
def beam():
    """Simply supported over 30 m, with EI = 2e10 N m² and 5000 kg/m. Every other member points backwards."""
    nodes = {f"n{index}": [1.5 * index, 0] for index in range(21)}
    members = {
        f"m{index}": {"nodes": ends[:: (-1) ** index], "material": "steel", "section": "girder"}
        for index, ends in enumerate(pairwise(nodes))
    }
    return Structure.from_dict(
        {
            "materials": {"steel": {"E": 2e11, "density": 5000}},
            "sections": {"girder": {"A": 1, "I": 0.1}},
            "nodes": nodes,
            "members": members,
            "supports": {node: ["ux"] for node in nodes} | {"n0": ["ux", "uy"], "n20": ["ux", "uy"]},
            "cases": {
                "deck": [{"node": node, "fy": -1} for node in nodes],
                "gapped": [{"node": node, "fy": -1} for node in ("n1", "n3")],
                "there and back": [{"node": node, "fy": -1} for node in ("n1", "n2", "n1")],
            },
            "crossings": {"lane": {"axles": [1], "path": list(members), "step": 10}},
            "gauges": {"quarter": {"node": "n5", "measures": "uy"}, "middle": {"node": "n10", "measures": "uy"}},
        }
    )
