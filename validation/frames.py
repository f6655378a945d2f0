"""Seeded structures for studies of load tests."""

import numpy as np

import spanwatch


def storey_frame(seed, storeys=4, bays=1, cases=5, noise=0.02, gauges_per_floor=3, separate=True):
    """A plane frame with random sizes, sections and loads. The gauges are on the floors' joints.

    Unless the loads are `separate`, every case pushes the frame sideways, and sway drowns the rest.
    """
    rng = np.random.default_rng(seed)
    x, y = (np.append(0, rng.uniform(*span, count).cumsum()) for span, count in (((4, 8), bays), ((2.8, 4), storeys)))
    floors, lines = range(1, storeys + 1), range(bays + 1)
    ends = {f"c{floor}_{line}": ((floor - 1, line), (floor, line)) for floor in floors for line in lines}
    ends |= {f"b{floor}_{line}": ((floor, line), (floor, line + 1)) for floor in floors for line in lines[:-1]}
    beams = [name for name in ends if name[0] == "b"]

    def loads(case):
        if separate:  # Wind on every floor, and then each storey's beams alone.
            wind = [{"node": f"n{floor}_0", "fx": rng.uniform(30e3, 70e3)} for floor in floors]
            loaded = beams[case - 1 :: max(1, cases - 1)]
            return [{"member": beam, "wy": -rng.uniform(20e3, 60e3)} for beam in loaded] if case else wind
        pushed = [1 + (case - 1) * storeys // (cases - 1)] if case else floors
        pushes = [{"node": f"n{floor}_0", "fx": rng.uniform(30e3, 70e3)} for floor in pushed]
        loaded = [beam for beam in beams if case == 0 or rng.random() < 0.3]
        return pushes + [{"member": beam, "wy": -rng.uniform(20e3, 60e3)} for beam in loaded]

    places = [
        (f"n{floor}_{i // 3 * 3 % (bays + 1)}", ("ux", "uy", "rz")[i % 3])
        for floor in floors
        for i in range(gauges_per_floor)
    ]
    return spanwatch.Structure.from_dict(
        {
            "materials": {"steel": {"E": 200e9}},
            "sections": {name: {"A": rng.uniform(0.01, 0.02), "I": rng.uniform(2e-4, 5e-4)} for name in ends},
            "nodes": {f"n{floor}_{line}": [x[line], y[floor]] for floor in range(storeys + 1) for line in lines},
            "members": {
                name: {"nodes": [f"n{floor}_{line}" for floor, line in pair], "material": "steel", "section": name}
                for name, pair in ends.items()
            },
            "supports": {f"n0_{line}": ["ux", "uy", "rz"] for line in lines},
            "cases": {f"case{case}": loads(case) for case in range(cases)},
            "gauges": {f"{node}_{direction}": {"node": node, "measures": direction} for node, direction in places},
            "uncertainty": {"relative": noise, "stiffness": 0.01},
        }
    )
