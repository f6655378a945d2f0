"""Trucks on a deck, against the lever rule by hand and closed forms."""

from collections import defaultdict

import numpy as np
import pytest

from spanwatch import Estimator, SpanwatchError, Structure, predict_readings, read_model, write_model
from spanwatch.structure.trucks.deck import _shares

E, INERTIA, TORSION, SPAN, SPACING = 30e9, 0.2, 0.05, 20.0, 2.5
TRUCKS = {"lorry": {"axles": [60e3, 100e3], "spacing": [4], "track": 2}, "wheel": {"axles": [1000]}}
# Where a point so far along and across the deck lies in plan.
HEADINGS = {
    "along x": lambda along, across: (along, across),
    "along the other axis": lambda along, across: (across, along),
    "backwards": lambda along, across: (-along, across),
    "listed from the other side": lambda along, across: (along, -across),
    "oblique": lambda along, across: (0.8 * along - 0.6 * across, 0.6 * along + 0.8 * across),
}


def tables(girders=3, up="z", heading="along x", skew=0.0):
    """Separate simple spans. The second member of each points backwards."""
    nodes, members, supports = {}, {}, {}
    for girder in range(girders):
        for joint in range(3):
            point = list(HEADINGS[heading](joint * SPAN / 2 + skew * girder, girder * SPACING))
            point.insert("xyz".index(up), 0.0)
            nodes[f"N{girder}{joint}"] = point
        for name, joint in (("a", 0), ("b", 2)):
            ends = [f"N{girder}{joint}", f"N{girder}1"]
            members[f"{name}{girder}"] = {"nodes": ends, "material": "m", "section": "s"}
            supports[ends[0]] = ["ux", "uy", "uz", "rx"]
    return {
        "up": up,
        "materials": {"m": {"E": E, "G": E / 2}},
        "sections": {"s": {"A": 1, "Iz": INERTIA, "Iy": INERTIA / 10, "J": TORSION}},
        "nodes": nodes,
        "members": members,
        "supports": supports,
        "deck": {"lines": [[f"a{girder}", f"b{girder}"] for girder in range(girders)]},
        "trucks": TRUCKS,
        "gauges": {f"sag{girder}": {"node": f"N{girder}1", "measures": f"u{up}"} for girder in range(girders)},
    }


def parked(*trucks, **shape):
    return Structure.from_dict(tables(**shape) | {"cases": {"test": list(trucks)}})


def weights(structure, case="test"):
    """By girder and distance along it."""
    found = defaultdict(float)
    for load in structure.load_cases[case]:
        along = load.fraction * SPAN / 2 if load.member[0] == "a" else SPAN - load.fraction * SPAN / 2
        found[int(load.member[1]), round(along, 6)] -= getattr(load, f"f{structure.up}")
    return dict(found)


def sag(weight, at):
    near = min(at, SPAN - at)
    return -weight * near * (3 * SPAN**2 - 4 * near**2) / (48 * E * INERTIA)


# A wheel at 1 across gives the first two girders 0.6 and 0.4, and one at 3 gives the last two 0.8 and 0.2.
SHARES = (0.3, 0.6, 0.1)


def by_hand(front, rear):
    axles = {front: 60e3, rear: 100e3}
    return {(girder, at): share * axle for girder, share in enumerate(SHARES) for at, axle in axles.items()}


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("heading", HEADINGS)
@pytest.mark.parametrize(("backwards", "rear"), [(False, 8), (True, 16)])
def test_wheels_reach_the_girders_by_the_lever_rule(up, heading, backwards, rear):
    structure = parked(
        {"truck": "lorry", "at": HEADINGS[heading](12, 2), "reversed": backwards}, up=up, heading=heading
    )
    assert weights(structure) == pytest.approx(by_hand(12, rear))


@pytest.mark.parametrize("up", ["y", "z"])
def test_trucks_side_by_side_add_up_to_the_closed_form(up):
    structure = parked({"truck": "lorry", "at": [12, 2]}, {"truck": "wheel", "at": [5, 5]}, up=up)
    expected = np.multiply(SHARES, sag(60e3, 12) + sag(100e3, 8)) + np.array([0, 0, sag(1000, 5)])
    assert list(predict_readings(structure)["test"].values()) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("across", "expected"), [(-0.5, {0: 1200, 1: -200}), (6, {1: -400, 2: 1400})])
def test_a_wheel_on_the_overhang_lifts_the_second_girder(across, expected):
    structure = parked({"truck": "wheel", "at": [7, across]})
    assert weights(structure) == pytest.approx({(girder, 7): weight for girder, weight in expected.items()})


def test_an_axle_off_the_end_is_left_out():
    assert weights(parked({"truck": "lorry", "at": [3, 2]})) == pytest.approx({(0, 3): 18e3, (1, 3): 36e3, (2, 3): 6e3})


def test_axles_stay_square_on_a_skew_deck():
    expected = {(girder, at - 1.5 * girder): weight for (girder, at), weight in by_hand(12, 8).items()}
    assert weights(parked({"truck": "lorry", "at": [12, 2]}, skew=1.5)) == pytest.approx(expected)


@pytest.mark.parametrize(("up", "sign"), [("y", 1), ("z", -1)])
def test_a_truck_beside_a_lone_line_twists_it(up, sign):
    gauges = tables(1, up)["gauges"] | {"twist": {"node": "N01", "measures": "rx"}}
    cases = {"test": [{"truck": "lorry", "at": [10, 1.5]}]}
    readings = predict_readings(Structure.from_dict(tables(1, up) | {"cases": cases, "gauges": gauges}))["test"]
    twist = sign * 1.5 * (60e3 * 10 + 100e3 * 6) / 2 / (E / 2 * TORSION)
    assert readings == pytest.approx({"sag0": sag(60e3, 10) + sag(100e3, 6), "twist": twist}, rel=1e-9)


@pytest.mark.parametrize("at", [[12], [12, 3]])
def test_a_plane_model_takes_whole_axles(at):
    plane = tables(1, "y")
    plane["nodes"] = {name: point[:2] for name, point in plane["nodes"].items()}
    plane |= {"supports": {"N00": ["ux", "uy"], "N02": ["uy"]}, "cases": {"test": [{"truck": "lorry", "at": at}]}}
    readings = predict_readings(Structure.from_dict(plane | {"crossings": {"run": {"truck": "lorry", "step": 12}}}))
    expected = pytest.approx({"sag0": sag(60e3, 12) + sag(100e3, 8)}, rel=1e-9)
    assert readings == {"test": expected, "run@12": expected}


@pytest.mark.parametrize("up", ["y", "z"])
@pytest.mark.parametrize("heading", list(HEADINGS)[:4])
@pytest.mark.parametrize(("backwards", "axles"), [(False, (12, 8)), (True, (8, 12))])
def test_a_crossing_keeps_to_its_lane(up, heading, backwards, axles):
    crossing = {"truck": "lorry", "lane": sum(HEADINGS[heading](0, 2)), "step": 6, "reversed": backwards}
    structure = Structure.from_dict(tables(up=up, heading=heading) | {"crossings": {"run": crossing}})
    assert list(structure.load_cases) == ["run@6", "run@12", "run@18"]
    assert weights(structure, "run@12") == pytest.approx(by_hand(*axles))


@pytest.mark.parametrize(("skew", "backwards"), [(3, False), (-3, True)])
def test_a_crossing_goes_on_until_it_has_left_a_skew_deck(skew, backwards):
    crossing = {"truck": "wheel", "lane": 5, "step": 5, "reversed": backwards}
    structure = Structure.from_dict(tables(skew=skew) | {"crossings": {"run": crossing}})
    assert list(structure.positions("run")) == [10, 15, 20, 25]
    assert weights(structure, "run@25") == pytest.approx({(2, 1 if backwards else 19): 1000})


def test_a_path_may_be_driven_from_its_far_end():
    crossing = {"truck": "lorry", "path": ["a0"], "positions": [7], "reversed": True}
    structure = Structure.from_dict(tables() | {"crossings": {"run": crossing}})
    assert weights(structure, "run@7") == pytest.approx({(0, 3): 60e3, (0, 7): 100e3})


@pytest.mark.parametrize("up", ["y", "z"])
def test_trucks_lanes_and_ratings_are_written_and_read_back(tmp_path, up):
    more = {
        "cases": {"pair": [{"truck": "lorry", "at": [12, 1]}, {"truck": "lorry", "at": [8, 4], "reversed": True}]},
        "crossings": {"run": {"truck": "lorry", "lane": 0, "step": 5, "reversed": True}},
        "rating": {"truck": "lorry", "lanes": [1, 4], "checks": {"m": {"member": "a0", "capacity": 2e6, "dead": 0}}},
    }
    structure = Structure.from_dict(tables(up=up) | more)
    write_model(structure, tmp_path / "deck.toml")
    again = read_model(tmp_path / "deck.toml")
    assert (again, again.load_cases) == (structure, structure.load_cases)


def case(**load):
    return {"cases": {"test": [{"truck": "lorry", "at": [12, 2]} | load]}}


def crossing(**keys):
    return {"crossings": {"run": {"truck": "lorry", "step": 5} | keys}}


def rating(check=None, **keys):
    checks = {"m": {"member": "a0", "capacity": 2e6, "dead": 5e5} | (check or {})}
    return {"rating": {"truck": "lorry", "lanes": [2], "checks": checks} | keys}


LINES = tables()["deck"]["lines"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (case(truck="lory"), "cases.test: .*Did you mean 'lorry'"),
        (case(at=[12]), "cases.test: `at` needs both"),
        (case(at=[12, 2000]), "cases.test: a wheel is beside the deck"),
        (case(at=[12, 2000]) | {"deck": {"lines": LINES[0]}}, "cases.test: a wheel is beside the deck"),
        (case(at=[12000, 2]), "cases.test: no wheel of 'lorry' is on the deck"),
        (case(fz=-1), "a truck's forces are its axles"),
        (case() | {"deck": None}, "a truck needs a deck"),
        ({"trucks": {"lorry": {"axles": [1, 2]}}}, "trucks.lorry: 2 axles need 1 gap"),
        ({"deck": {"lines": [LINES[0], LINES[2], LINES[1]]}}, "deck: .*in order across the deck"),
        ({"deck": {"lines": [LINES[0], LINES[0]]}}, "deck: .*do not lie side by side"),
        ({"deck": {"lines": [LINES[0], LINES[1][::-1]]}}, "deck: .*run opposite ways"),
        ({"deck": {"lines": [["a0", "b1"]]}}, "deck: the path breaks at 'b1'"),
        (crossing(), "crossings.run: .*its lane"),
        (crossing(lane=40), "crossings.run: a wheel is beside the deck"),
        (crossing(lane=2, path=LINES[0]), "crossings.run: give either a `path`"),
        (crossing(lane=2, axles=[1]), "crossings.run: give either the name"),
        (rating(lanes=[]), "rating: .*its lane"),
        (rating(lanes=[40]), "rating: a wheel is beside the deck"),
        (rating(path=LINES[0]), "rating: give either a `path`"),
        (rating(truck="bus"), "rating: there is no truck 'bus'"),
        (rating(impact=33), "rating.impact"),
        (rating({"member": "c0"}), "rating.checks: there is no member 'c0'"),
        (rating({"capacity": 0}), "rating.checks.m: its capacity is zero"),
        (rating({"dead": -5e5}), "rating.checks.m: .*opposite signs"),
    ],
)
def test_a_faulty_truck_deck_or_rating_is_refused_by_name(change, message):
    with pytest.raises(SpanwatchError, match=message):
        Structure.from_dict(tables() | change)


def without(table, *keys):
    return {key: value for key, value in table.items() if key not in keys}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (without(tables(), "up"), "which way is down"),
        (tables(up="z") | {"up": "y"}, 'one above the other. Check up = "y"'),
        (tables(up="y") | {"up": "z"}, 'one above the other. Check up = "z"'),
        (tables(heading="along the other axis") | {"up": "y"}, 'too steep for a truck. Check up = "y"'),
        (without(tables(), "deck") | crossing(path=LINES[:2]) | {"up": "y"}, "one above the other"),
    ],
)
def test_trucks_catch_a_missing_or_wrong_up(model, message):
    with pytest.raises(SpanwatchError, match=message):
        Structure.from_dict(model)


def jacked(up, girders=3):
    return without(tables(girders, up), "deck", "up") | {"cases": {"jack": [{"node": "N01", f"f{up}": -1e5}]}}


@pytest.mark.parametrize("use", [predict_readings, Estimator.train])
@pytest.mark.parametrize(("true", "stated"), [("z", {}), ("z", {"up": "y"}), ("y", {"up": "z"})])
def test_loads_catch_a_missing_or_wrong_up(use, true, stated):
    with pytest.raises(SpanwatchError, match=f'loads act down {true}.*Put up = "{true}"'):
        use(Structure.from_dict(jacked(true) | stated))


@pytest.mark.parametrize(
    ("model", "softer"),
    [
        (jacked("y"), 1),
        (jacked("z") | {"up": "z"}, 1),
        (jacked("z") | {"sections": {"s": {"A": 1, "I": INERTIA, "J": 1}}}, 1),  # It is the same on its side.
        (jacked("z", girders=1) | {"up": "y"}, 10),  # a lateral load
    ],
)
def test_an_up_that_may_be_right_is_trusted(model, softer):
    assert predict_readings(Structure.from_dict(model))["jack"]["sag0"] == pytest.approx(softer * sag(1e5, 10))


@pytest.mark.parametrize("across", [-0.4, 0.0, 0.3, 1.0, 1.2])
def test_a_slab_passes_on_the_force_and_the_moment_of_the_lever_rule(across):
    (near, near_arm), (far, far_arm) = _shares(across, slab=0.7)
    assert (near + far, far + near_arm + far_arm) == pytest.approx((1, across))
