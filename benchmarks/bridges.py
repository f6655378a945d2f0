"""Large seeded models to time things on, and the same in PyNite."""

from itertools import pairwise

import numpy as np
from Pynite import FEModel3D

import spanwatch


def cable_stayed(panels=150, seed=0):
    """Two girders with cross-beams, hung from two towers: 756 members and 3,600 dofs at 150 panels."""
    rng, step = np.random.default_rng(seed), 6.4
    nodes = {f"{line}{i}": [step * i, 0, z] for i in range(panels + 1) for line, z in (("n", -8), ("s", 8))}
    kinds = {(f"{line}{i}", f"{line}{i + 1}"): "girder" for i in range(panels) for line in "ns"}
    kinds |= {(f"n{i}", f"s{i}"): "cross" for i in range(0, panels + 1, 2)}
    supports = {f"{line}{i}": ["uy", "uz"] for i in (0, panels) for line in "ns"}
    levels = panels // 2
    for foot in (panels // 4, 3 * panels // 4):
        for line in "ns":
            tower = [f"{line}{foot}", *(f"t{line}{foot}_{level}" for level in range(1, levels + 1))]
            nodes |= {name: [step * foot, 110 * level / levels, nodes[tower[0]][2]] for level, name in enumerate(tower)}
            kinds |= dict.fromkeys(pairwise(tower), "tower")
            supports[tower[0]] = ["ux", "uy", "uz", "rx", "ry", "rz"]
            for stay in range(1, panels // 15 + 1):
                kinds |= {(tower[-stay], f"{line}{foot + side * (panels // 4 - 3 * stay)}"): "stay" for side in (-1, 1)}
    sizes = {"girder": (0.8, 1.3), "cross": (0.2, 0.1), "tower": (4, 26), "stay": (0.014, 1e-5)}
    deck = [f"{line}{i}" for i in range(3, panels, panels // 15) for line in "ns" if f"{line}{i}" not in supports]
    return spanwatch.Structure.from_dict(
        {
            "materials": {"steel": {"E": 210e9, "G": 81e9, "density": 7850}},
            "sections": {kind: {"A": area, "I": inertia, "J": inertia} for kind, (area, inertia) in sizes.items()},
            "nodes": nodes,
            "members": {
                "-".join(ends): {"nodes": ends, "material": "steel", "section": kind} for ends, kind in kinds.items()
            },
            "supports": supports,
            "cases": {f"at_{node}": [{"node": str(node), "fy": -4e5}] for node in rng.choice(deck, 5, replace=False)},
            "gauges": {f"{node}_{way}": {"node": node, "measures": way} for node in deck for way in ("uy", "rz")},
        }
    )


def pynite_readings(structure, losses):
    """Build and solve one scenario, as a PyNite user would."""
    model = FEModel3D()
    for name, point in structure.nodes.items():
        model.add_node(name, *point)
    for name, held in structure.supports.items():
        model.def_support(name, *(direction in held for direction in structure.directions))
    for name, section in structure.sections.items():
        model.add_section(name, section.A, section.I, section.I, section.J)
    for (name, member), loss in zip(structure.members.items(), losses, strict=True):
        model.add_material(name, 210e9 * (1 - loss), 81e9 * (1 - loss), 0.3, 0)
        model.add_member(name, *member.nodes, name, member.section)
    for case, (load,) in structure.cases.items():
        model.add_load_combo(case, {case: 1})
        model.add_node_load(load.node, "FY", load.fy, case)
    model.analyze_linear(check_stability=False)
    gauges = [(model.nodes[g.node], g.measures.upper().replace("U", "D")) for g in structure.gauges.values()]
    return np.array([getattr(node, direction)[case] for case in structure.cases for node, direction in gauges])


def write_s2k(structure, path):
    """Its nodes, members, supports and loads, as SAP2000's tables."""
    names = dict(zip(structure.directions, ("U1", "U2", "U3", "R1", "R2", "R3"), strict=True))
    tables = {
        "JOINT COORDINATES": [f"Joint={n} XorR={x} Y={y} Z={z}" for n, (x, y, z) in structure.nodes.items()],
        "CONNECTIVITY - FRAME": [
            f"Frame={n} JointI={m.nodes[0]} JointJ={m.nodes[1]}" for n, m in structure.members.items()
        ],
        "FRAME SECTION ASSIGNMENTS": [f"Frame={n} AnalSect={m.section}" for n, m in structure.members.items()],
        "FRAME SECTION PROPERTIES 01 - GENERAL": [
            f"SectionName={n} Material=steel Area={s.A} TorsConst={s.J} I33={s.I} I22={s.I}"
            for n, s in structure.sections.items()
        ],
        "MATERIAL PROPERTIES 02 - BASIC MECHANICAL PROPERTIES": ["Material=steel E1=210e9 G12=81e9"],
        "JOINT RESTRAINT ASSIGNMENTS": [
            f"Joint={n} " + " ".join(f"{names[way]}=Yes" for way in held) for n, held in structure.supports.items()
        ],
        "LOAD PATTERN DEFINITIONS": [f"LoadPat={case} SelfWtMult=0" for case in structure.cases],
        "JOINT LOADS - FORCE": [f"Joint={f.node} LoadPat={case} F2={f.fy}" for case, (f,) in structure.cases.items()],
    }
    lines = [line for name, rows in tables.items() for line in (f'TABLE:  "{name}"', *rows, "")]
    path.write_text("\n".join([*lines, "END TABLE DATA"]))
