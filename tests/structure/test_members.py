"""Shear deformation, releases and partial loads, against closed forms and against dividing the member."""

from itertools import pairwise

import numpy as np
import pytest

from spanwatch import Structure, predict_readings
from spanwatch.errors import ModelError
from spanwatch.structure.as_built.solver import AsBuilt
from spanwatch.structure.assembly import Assembly
from spanwatch.structure.parts import DIRECTIONS

E, G, L, P = 200e9, 80e9, 2.0, -7e3
DEEP = {"A": 0.01, "Iz": 3e-4, "Iy": 1e-4, "J": 2e-5, "Ay": 0.004, "Az": 0.003}


def line(stops, loads, gauges, first=(), **tables):
    """Members m0, m1, ... along x between nodes at these fractions of L, clamped at the first."""
    members = {
        f"m{index}": {"nodes": [str(start), str(end)], "material": "steel", "section": "deep"}
        for index, (start, end) in enumerate(pairwise(stops))
    }
    members["m0"] |= dict(first)
    model = {
        "materials": {"steel": {"E": E, "G": G}},
        "sections": {"deep": DEEP},
        "nodes": {str(stop): [stop * L, 0, 0] for stop in stops},
        "members": members,
        "supports": {"0": DIRECTIONS},
        "cases": {"load": loads},
        "gauges": gauges,
    }
    return predict_readings(Structure.from_dict(model | {"up": "y"} | tables))["load"]


TIP = {direction: {"node": "1", "measures": direction} for direction in DIRECTIONS}


# Timoshenko's cantilever.
@pytest.mark.parametrize(("way", "inertia", "area"), [("y", "Iz", "Ay"), ("z", "Iy", "Az")])
def test_shear_adds_to_deflection(way, inertia, area):
    bending, shear = E * DEEP[inertia], G * DEEP[area]
    point = line([0, 1], [{"node": "1", f"f{way}": P}], TIP)[f"u{way}"]
    spread = line([0, 1], [{"member": "m0", f"w{way}": P}], TIP)[f"u{way}"]
    rising = line([0, 1], [{"member": "m0", f"w{way}": P, "ramp": [0, 1]}], TIP)[f"u{way}"]
    assert point == pytest.approx(P * L**3 / 3 / bending + P * L / shear, rel=1e-12)
    assert spread == pytest.approx(P * L**4 / 8 / bending + P * L**2 / 2 / shear, rel=1e-12)
    assert rising == pytest.approx(11 * P * L**4 / 120 / bending + P * L**2 / 3 / shear, rel=1e-12)


@pytest.mark.parametrize("released", [[], ["rz"], ["uz", "ux"], ["rx"]])
@pytest.mark.parametrize(("at", "piece", "within"), [(0.1, "m0", 0.4), (0.5, "m1", 0.5), (0.9, "m2", 0.6)])
def test_loads_on_a_member_equal_those_on_its_pieces(released, at, piece, within):
    point = {"fx": 1e3, "fy": -2e3, "fz": 3e3, "mx": 4e2, "my": -5e2, "mz": 6e2}
    spread = {"wx": 2e3, "wy": 5e3, "wz": -4e3, "ramp": [-0.3, 1]}
    strain = {"measures": "strain", "y": 0.1, "z": -0.07}
    both = {"first": {"releases": {"start": released}}, "supports": {"0": DIRECTIONS, "1": DIRECTIONS[:4]}}
    whole = line(
        [0, 1],
        [{"member": "m0", "fraction": 0.25, **point}, {"member": "m0", "between": [0.25, 0.75], **spread}],
        TIP | {"strain": {"member": "m0", "fraction": at, **strain}},
        **both,
    )
    divided = line(
        [0, 0.25, 0.75, 1],
        [{"node": "0.25", **point}, {"member": "m1", **spread}],
        TIP | {"strain": {"member": piece, "fraction": within, **strain}},
        **both,
    )
    np.testing.assert_allclose(list(whole.values()), list(divided.values()), rtol=1e-10)


@pytest.mark.parametrize(("direction", "load"), [*zip(DIRECTIONS, ["fx", "fy", "fz", "mx", "my", "mz"], strict=True)])
def test_a_spring_across_one_release_adds_its_own_flexibility(direction, load):
    springs = {"joint": {"member": "m0", "end": "start", "direction": direction, "stiffness": 3e6}}
    rigid, sprung = (line([0, 1], [{"node": "1", load: P}], TIP, springs=given)[direction] for given in ({}, springs))
    assert sprung - rigid == pytest.approx(P / 3e6, rel=1e-10)


@pytest.mark.parametrize("towers", [1, 12])
def test_hinged_joints_that_can_spin_together_move_as_those_of_bars(towers):
    feet = {"a": (0, 0, 0), "b": (3, 0, 1), "c": (1, 0, 4)}
    points = feet | {"top": (1.2, 3, 1.5)}
    model = {
        "materials": {"steel": {"E": E}},
        "sections": {"deep": DEEP},
        "nodes": {f"{name}{k}": [x + 9 * k, y, z] for name, (x, y, z) in points.items() for k in range(towers)},
        "supports": {f"{foot}{k}": DIRECTIONS[:3] for foot in feet for k in range(towers)},
        "cases": {"load": [{"node": "top0", "fx": P, "fy": P}, {"member": "a0", "wz": P}]},
        "gauges": {way: {"node": "top0", "measures": way} for way in DIRECTIONS[:3]},
    }

    def readings(kind, **tables):
        legs = {
            foot: {"nodes": [foot, f"top{foot[1:]}"], "material": "steel", "section": "deep", **kind}
            for foot in model["supports"]
        }
        return predict_readings(Structure.from_dict(model | {"members": legs} | tables))["load"]

    hinged = {"hinges": ["start", "end"]}
    assert readings(hinged) == pytest.approx(readings({"type": "bar"}), rel=1e-10)
    with pytest.raises(ModelError, match="turns freely"):
        readings(hinged, cases={"load": [{"node": "top0", "my": P}]})


PLANE = {"nodes": {"0": [0, 0], "1": [L, 0]}, "supports": {"0": ["ux", "uy", "rz"]}}


@pytest.mark.parametrize(
    ("member", "load", "tables", "message"),
    [
        ({"releases": {"start": ["rx"], "end": ["rx"]}}, {}, {}, "members.m0: it spins freely"),
        ({"releases": {"start": ["uy"]}}, {}, {}, "mechanism"),
        ({"releases": {"end": ["ry"]}}, {}, PLANE, "a plane model has no 'ry'"),
        ({"releases": {"end": ["rz"]}, "type": "bar"}, {}, {}, "a bar is already pinned"),
        ({}, {"fraction": 0.5}, {}, "take no `fraction`"),
        ({}, {"between": [0.6, 0.4]}, {}, "smaller fraction first"),
        ({}, {"wy": 0, "ramp": [0, 1]}, {}, "belong to a load with wx"),
    ],
)
def test_unsound_releases_and_loads_are_refused(member, load, tables, message):
    with pytest.raises(ModelError, match=message):
        line([0, 1], [{"member": "m0", "wy": P, **load}], {"tip": TIP["uy"]}, member, **tables)


def test_what_shear_would_add_is_that_of_the_closed_form():
    model = {
        "materials": {"m": {"E": 200e9}},
        "sections": {"s": {"A": 0.02, "I": 4e-4}},
        "nodes": {"a": [0, 0], "b": [1, 0], "c": [3, 0]},
        "members": {ends: {"nodes": list(ends), "material": "m", "section": "s"} for ends in ("ab", "bc")},
        "supports": {"a": ["ux", "uy", "rz"]},
        "cases": {"load": [{"node": "c", "fy": 1e4}]},
        "gauges": {"tip": {"node": "c", "measures": "uy"}},
    }
    as_built = AsBuilt(Assembly(Structure.from_dict(model)))
    assert as_built.solve(np.zeros(as_built.size)).by_shear()[0, 0] == pytest.approx(1e4 * 3 / (0.13 * 200e9 * 0.02))
