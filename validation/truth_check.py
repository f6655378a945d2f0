"""The solver of the simulated truth, against PyNite and a closed form. Run: python validation/truth_check.py"""

import numpy as np
from drawn_decks import Deck
from Pynite import FEModel3D
from true_decks import Departures, built
from true_trusses import truss
from truth_solver import UX, UZ, Beam, Frame

MOVES = "DX", "DY", "DZ", "RX", "RY", "RZ"


def against_pynite(frame, loaded, gauged):
    """The larger relative difference, in displacements or in a strain, under a weight within an element."""
    model = FEModel3D()
    model.add_material("unit", 1, 1, 0.3, 0)
    for node, point in enumerate(frame.points):
        model.add_node(f"n{node}", *point)
        model.def_support(f"n{node}", *(frame.supports.get((node, way)) == np.inf for way in range(6)))
    for (node, way), stiffness in frame.supports.items():
        if 0 < stiffness < np.inf:
            model.def_support_spring(f"n{node}", MOVES[way], stiffness)
    for at, ((start, end), beam) in enumerate(zip(frame.ends, frame.beams, strict=True)):
        model.add_section(f"s{at}", beam.axial, beam.vertical, beam.lateral, beam.torsional)
        model.add_member(f"m{at}", f"n{start}", f"n{end}", "unit", f"s{at}")
    model.add_member_pt_load(f"m{loaded}", "FZ", -1e5, 0.3 * model.members[f"m{loaded}"].L())
    model.analyze_linear(check_stability=False)
    theirs = np.array([[getattr(node, way)["Combo 1"] for way in MOVES] for node in model.nodes.values()])

    loads = np.zeros((len(frame.points), 6, 1))
    for node, way, force in frame.point_load(loaded, 0.3, 1e5):
        loads[node, way] += force
    moves, forces = frame.solve(loads)
    their_forces = np.array([member.f() for member in model.members.values()])
    strain, their_strain = (frame.strain(each, gauged - 1, gauged, -0.1) for each in (forces, their_forces))
    return max(np.abs(moves[..., 0] - theirs).max() / np.abs(theirs).max(), abs(strain / their_strain - 1).item())


def against_closed_form(length=4.0, pull=3e4, weight=1e4):
    """PyNite has neither shear deformation nor offsets: the tip of a cantilever with both, pulled above its axis."""
    frame, beam = Frame(), Beam(2e9, 1e7, 5e7, 1e7, shear=1e8, eccentricity=0.3)
    root, tip = frame.node(0, 0, 0), frame.node(length, 0, 0)
    frame.member(root, tip, beam, 4)
    frame.supports = {(root, way): np.inf for way in range(6)}
    loads = np.zeros((len(frame.points), 6, 1))
    loads[tip, [UX, UZ], 0] = pull, -weight
    bending = (weight * length**3 / 3 + pull * beam.eccentricity * length**2 / 2) / beam.vertical
    return abs(frame.solve(loads)[0][tip, UZ, 0] / -(bending + weight * length / beam.shear) - 1)


def differences():
    rng = np.random.default_rng(0)
    departures = Departures(fixity=(0.1, 0.05), edge_stiffness=(1.3, 1.1), scatter=0.03, yielding_share=0.5)
    deck = built(Deck(spans=(12.0,), girders=3, spacing=2.8, skew=0.3), departures, rng).frame
    return {
        "PyNite, on a skew deck": against_pynite(deck, loaded=len(deck.ends) - 10, gauged=10),
        "PyNite, on a truss": against_pynite(truss(3).frame, loaded=20, gauged=10),
        "a cantilever's closed form": against_closed_form(),
    }


if __name__ == "__main__":
    for name, difference in differences().items():
        print(f"Against {name}: {difference:.0e}")
