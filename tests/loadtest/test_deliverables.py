"""What a client is given, against hand calculation. All readings are simulated."""

import numpy as np
import pytest

from spanwatch import Estimator, Structure, predict_readings, read_model, save_estimator, write_model, write_readings
from spanwatch.loadtest.deliverables import rating

SPAN, FRONT, REAR, GAP = 20.0, 60e3, 100e3, 4.3
LORRY = {"lorry": {"axles": [FRONT, REAR], "spacing": [GAP], "track": 2}}
FACTORED = 1.75 * 1.33
MIDSPAN = REAR * SPAN / 4 + FRONT * (SPAN / 2 - GAP) / 2  # the lorry's largest moment there
END_SHEAR = REAR + FRONT * (1 - GAP / SPAN)
COMMON = {"materials": {"m": {"E": 30e9}}, "trucks": LORRY}


@pytest.fixture(autouse=True, scope="module")
def few_draws():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rating, "_DRAWS", 20)
        yield


def member(start, end, section="s", **more):
    return {"nodes": [start, end], "material": "m", "section": section, **more}


def check(member, capacity, dead, effect="moment", fraction=0.5):
    return {"member": member, "fraction": fraction, "effect": effect, "capacity": capacity, "dead": dead}


def beam(checks, spans=1):
    """Plane, with two members to a span. Every second one points backwards, so its y is down."""
    count = 2 * spans
    members = {f"m{i}": member(*[f"n{i}", f"n{i + 1}"][:: (-1) ** i]) for i in range(count)}
    return COMMON | {
        "sections": {"s": {"A": 1, "I": 0.2}},
        "nodes": {f"n{i}": [i * SPAN / 2, 0] for i in range(count + 1)},
        "members": members,
        "supports": {f"n{i}": ["uy"] + ["ux"] * (i == 0) for i in range(0, count + 1, 2)},
        "deck": {"lines": list(members)},
        "crossings": {"run": {"truck": "lorry", "positions": [6, 10 + GAP, 18]}},
        "gauges": {f"e{i}": {"member": f"m{i}", "measures": "strain", "y": -0.5 * (-1) ** i} for i in range(count)}
        | {"sag": {"node": "n1", "measures": "uy"}},
        "rating": {"truck": "lorry", "checks": checks},
    }


def estimated(tables, truth=None, damage=None):
    readings = predict_readings(Structure.from_dict(tables | (truth or {})), damage)
    return Estimator.train(Structure.from_dict(tables)).estimate(readings)


@pytest.fixture(scope="module")
def simple_span():
    checks = {
        "sagging": check("m0", 3e6, 1e6, fraction=1),
        "backwards": check("m1", 3e6, 1e6, fraction=1),
        "west": check("m0", 8e5, 2e5, "shear", 0),
        "east": check("m1", -8e5, 2e5, "shear", 0),
        "inner": check("m0", 8e5, -1e5, "shear", 0.37),
        "relieved": check("m0", 3e6, -5e5, fraction=1),
        "overloaded": check("m0", 1e6, 1e6, fraction=1),
        "wrong sign": check("m0", -3e6, -1e6),
        "unloaded": check("m0", 3e6, 0, "axial"),
    }
    return estimated(beam(checks), {"materials": {"m": {"E": 33e9}}})


@pytest.mark.parametrize(
    ("name", "spare", "live"),
    [
        ("sagging", 3e6 - 1.25e6, MIDSPAN),
        ("backwards", 3e6 - 1.25e6, MIDSPAN),
        ("west", 8e5 - 2.5e5, END_SHEAR),
        ("east", 8e5 - 2.5e5, END_SHEAR),
        ("inner", 8e5 - 1.25e5, END_SHEAR - (FRONT + REAR) * 3.7 / SPAN),
        ("relieved", 3e6 + 0.9 * 5e5, MIDSPAN),
        ("overloaded", -0.25e6, MIDSPAN),
    ],
)
def test_the_rating_of_a_simple_span_is_that_of_statics(simple_span, name, spare, live):
    found = simple_span.deliverables.rating["checks"][name]
    assert found["live"]["drawn"] == pytest.approx(live, rel=1e-5)
    assert found["free_bearings"] == pytest.approx(found["drawn"], rel=1e-9)
    assert found["drawn"] == pytest.approx(spare / FACTORED / live, rel=1e-5)
    assert found["calibrated"] == pytest.approx(found["drawn"], rel=0.02)  # A higher modulus gains nothing.
    assert found["interval"][0] <= found["calibrated"] <= found["interval"][1]


@pytest.mark.parametrize(("name", "note"), [("wrong sign", "mostly of the other sign"), ("unloaded", "does not load")])
def test_a_check_that_the_truck_misses_gets_a_note_and_no_factor(simple_span, name, note):
    found = simple_span.deliverables.rating["checks"][name]
    assert found["drawn"] is None
    assert note in found["notes"][0]


def test_gauges_and_forces_of_a_simple_span(simple_span):
    by_gauge, forces = simple_span.deliverables.by_gauge, simple_span.deliverables.member_forces
    assert [gauge["ratio"] for gauge in by_gauge.values()] == pytest.approx([1 / 1.1] * 3)
    assert by_gauge["sag"]["case"] == "run@14.3"
    assert by_gauge["sag"]["measured"] == pytest.approx(by_gauge["sag"]["predicted"] / 1.1)
    assert [forces[name]["moment"]["drawn"] for name in ("m0", "m1")] == pytest.approx([MIDSPAN] * 2)
    assert forces["m0"]["shear"]["drawn"] == pytest.approx((FRONT * 14 + REAR * 18.3) / SPAN)
    assert simple_span.deliverables.distribution_factors == {}


def test_hogging_over_a_pier_follows_its_influence_line():
    found = estimated(beam({"pier": check("m1", -3e6, -1e6, fraction=0)}, spans=2)).deliverables.rating["checks"][
        "pier"
    ]
    rear = np.linspace(0, SPAN, 20001)

    def influence(x):
        return -x * (SPAN**2 - x**2) / (4 * SPAN**2)

    live = min((REAR * influence(rear) + FRONT * influence(rear + gap)).min() for gap in (GAP, -GAP))
    assert found["live"]["drawn"] == pytest.approx(live, rel=2e-3)
    assert found["drawn"] == pytest.approx(1.75e6 / FACTORED / -live, rel=2e-3)


def test_a_path_of_one_member_is_driven_both_ways():
    checks = {"west": check("m", 8e5, 0, "shear", 0), "east": check("m", 8e5, 0, "shear", 1)}
    tables = beam(checks) | {
        "nodes": {"n0": [0, 0], "n2": [SPAN, 0]},
        "members": {"m": member("n0", "n2")},
        "deck": {"lines": ["m"]},
        "gauges": {"e": {"member": "m", "measures": "strain", "y": -0.5}},
        "rating": {"truck": "lorry", "path": ["m"], "checks": checks},
    }
    found = estimated(tables).deliverables.rating["checks"].values()
    assert [each["live"]["drawn"] for each in found] == pytest.approx([END_SHEAR] * 2, rel=1e-5)


def test_the_bars_of_a_truss_are_rated_in_tension_and_compression():
    bars = {ends: member(*ends, type="bar") for ends in ("ab", "bc", "ad", "dc", "bd")}
    checks = {"tie": check("ab", 2e6, 5e5, "axial"), "strut": check("ad", -2e6, -5e5, "axial")}
    tables = COMMON | {
        "sections": {"s": {"A": 0.05}},
        "nodes": {"a": [0, 0], "b": [10, 0], "c": [20, 0], "d": [10, 7.5]},
        "members": bars,
        "supports": {"a": ["ux", "uy"], "c": ["uy"]},
        "cases": {"jack": [{"node": "b", "fy": -1e5}]},
        "gauges": {name: {"member": name, "measures": "strain"} for name in bars},
        "rating": {"truck": "lorry", "path": ["ab", "bc"], "checks": checks | {"slip": check("ad", 2e6, 5e5, "axial")}},
    }
    found = estimated(tables).deliverables
    rated, tie = found.rating["checks"], MIDSPAN / 7.5
    assert [rated[name]["live"]["drawn"] for name in checks] == pytest.approx([tie, -tie / 0.8])
    assert rated["strut"]["drawn"] == pytest.approx((2e6 - 1.25 * 5e5) / FACTORED / (tie / 0.8))
    assert "compression is negative" in rated["slip"]["notes"][0]
    assert found.member_forces["bd"] == {"axial": pytest.approx({"drawn": 1e5, "calibrated": 1e5}, rel=1e-3)}


def grillage(up="z", joined=True):
    """Three girders of four members, 2.5 apart. Unless they are `joined`, the lever rule alone shares the load."""
    nodes = {f"n{g}{i}": [5.0 * i, *[2.5 * g, 0][:: 1 if up == "z" else -1]] for g in range(3) for i in range(5)}
    lines = [[f"g{g}{i}" for i in range(4)] for g in range(3)]
    members = {f"g{g}{i}": member(f"n{g}{i}", f"n{g}{i + 1}") for g in range(3) for i in range(4)}
    members |= {f"x{g}{i}": member(f"n{g}{i}", f"n{g + 1}{i}", "slab") for g in range(2 * joined) for i in range(5)}
    strain = {"measures": "strain", "y": -0.6, "unit": "microstrain", "absolute": 0.3}
    sag = {"measures": f"u{up}", "unit": "mm", "positive": "down", "absolute": 0.01}
    checks = {f"girder {g}": check(f"g{g}1", 3e6, 1e6, fraction=1) for g in range(3)}
    return COMMON | {
        "up": up,
        "length_unit": "m",
        "suspects": [name for line in lines for name in line],
        "sections": {"s": {"A": 1, "I": 0.2, "J": 0.02}, "slab": {"A": 1, "I": 0.004, "J": 0.005}},
        "nodes": nodes,
        "members": members,
        "supports": {f"n{g}{i}": ["uy", "uz", "rx"] + ["ux"] * (i == 0) for g in range(3) for i in (0, 4)},
        "deck": {"lines": lines},
        "cases": {f"at {x}, {y}": [{"truck": "lorry", "at": [x, y]}] for x in (8, 13, 18) for y in (1, 2, 4)}
        | {"pair": [{"truck": "lorry", "at": [13, y]} for y in (1, 4)]},
        "gauges": {f"e{g}{i}": strain | {"member": f"g{g}{i}"} for g in range(3) for i in range(4)}
        | {f"d{g}": sag | {"node": f"n{g}2"} for g in range(3)},
        "rating": {"truck": "lorry", "lanes": [0.5, 4], "checks": checks},
    }


@pytest.mark.parametrize("up", ["y", "z"])
def test_separate_girders_share_by_the_lever_rule_however_they_are_drawn(up):
    tables = grillage(up, joined=False)
    for i in range(4):
        tables["members"][f"g0{i}"]["roll"] = 180
        tables["gauges"][f"e0{i}"]["y"] = 0.6
        tables["members"][f"g1{i}"]["nodes"].reverse()
    tables["rating"]["checks"]["girder 1"]["fraction"] = 0  # Midspan is now its start.
    tables["members"]["g23"]["roll"] = 90
    tables["rating"]["checks"]["on its side"] = check("g23", 3e6, 1e6, fraction=0)
    found = estimated(tables).deliverables
    for case, shares in {"at 13, 2": [0.3, 0.6, 0.1], "pair": [0.6, 0.8, 0.6]}.items():
        for source in ("drawn", "measured"):
            assert [girder[source] for girder in found.distribution_factors[case].values()] == pytest.approx(shares)
    # The first lane's wheels give the girders 0.8, 0.2 and 0 of its truck, and the second's 0, 0.4 and 0.6.
    quarter = REAR * 3.75 + FRONT * (15 - GAP) / 4
    live = [each["live"]["drawn"] for each in found.rating["checks"].values()]
    assert live == pytest.approx([0.8 * MIDSPAN, 0.6 * MIDSPAN, 0.6 * MIDSPAN, 0.6 * quarter], rel=1e-5)


def test_lanes_that_overlap_are_alternatives():
    tables = grillage(joined=False)
    tables["rating"] |= {"lanes": [4.5, 0.5, 1.5, 3.5], "lane_width": 3}
    live = [each["live"]["drawn"] for each in estimated(tables).deliverables.rating["checks"].values()]
    # The edge girders take most of the truck beside them, and the middle one 0.6 + 0.2 of two that fit side by side.
    assert live == pytest.approx([0.8 * MIDSPAN] * 3, rel=1e-5)


def as_built():
    """Stiffer, most of all at one edge, whose neutral axis is 0.05 higher. The bearings at one end resist turning."""
    tables = grillage()
    tables["materials"] = {"m": {"E": 33e9}, "edge": {"E": 41e9}}
    for i in range(4):
        tables["members"][f"g0{i}"]["material"] = "edge"
        tables["gauges"][f"e0{i}"]["y"] = -0.65
    tables["springs"] = {f"s{g}": {"node": f"n{g}0", "direction": "ry", "stiffness": 1e8} for g in range(3)}
    return tables


@pytest.fixture(scope="module")
def deck():
    return Estimator.train(Structure.from_dict(grillage()))


@pytest.fixture(scope="module")
def sound(deck):
    return deck.estimate(predict_readings(Structure.from_dict(as_built())))


@pytest.fixture(scope="module")
def damaged(deck):
    return deck.estimate(predict_readings(Structure.from_dict(as_built()), {"g21": 0.35}))


def test_calibration_moves_the_rating_and_the_shares_towards_the_truth(sound):
    found, truth = sound.deliverables, estimated(as_built()).deliverables
    assert sound.verdict == "healthy"
    for name, rated in found.rating["checks"].items():
        assert rated["interval"][0] < truth.rating["checks"][name]["drawn"] < rated["interval"][1]
        assert rated["free_bearings"] < rated["calibrated"]
    errors = {
        source: [
            shares[source] - truth.distribution_factors[case][girder]["drawn"]
            for case, girders in found.distribution_factors.items()
            for girder, shares in girders.items()
        ]
        for source in ("drawn", "calibrated")
    }
    assert np.std(errors["calibrated"]) < np.std(errors["drawn"]) / 3
    low, high = found.neutral_axes["g00 to g03"]["interval"]
    assert 0 < low < 0.05 < high


def test_a_gain_beyond_what_was_tested_gets_a_note(sound):
    rated = sound.deliverables.rating["checks"]
    assert [check["notes"] for check in rated.values()] == [[]] * 3
    tables = grillage()
    tables["trucks"] = LORRY | {"heavy": LORRY["lorry"] | {"axles": [4 * FRONT, 4 * REAR]}}
    tables["rating"]["truck"] = "heavy"
    heavy = Estimator.train(Structure.from_dict(tables)).estimate(sound.measured).deliverables.rating["checks"]
    assert heavy["girder 1"]["calibrated"] == pytest.approx(rated["girder 1"]["calibrated"] / 4)
    assert "do not rely on the gain" in heavy["girder 1"]["notes"][0]


def test_a_damaged_member_gets_no_calibrated_factor(damaged):
    checks = damaged.deliverables.rating["checks"]
    assert damaged.verdict == "damaged"
    assert [name for name, rated in checks.items() if rated["calibrated"] is None] == ["girder 2"]
    assert "g21 may be damaged" in checks["girder 2"]["notes"][0]


def test_no_member_gains_by_shedding_load(sound, damaged):
    before, after = (found.deliverables.rating["checks"] for found in (sound, damaged))
    assert after["girder 2"]["live"]["calibrated"] == pytest.approx(before["girder 2"]["live"]["calibrated"], rel=0.02)
    assert after["girder 1"]["calibrated"] < before["girder 1"]["calibrated"]


def test_an_inconclusive_test_gets_no_calibrated_factor():
    found = estimated(beam({"sagging": check("m0", 3e6, 1e6)}), {"materials": {"m": {"E": 24e9}}})
    rated = found.deliverables.rating["checks"]["sagging"]
    assert (found.verdict, rated["calibrated"], rated["interval"]) == ("inconclusive", None, None)
    assert rated["drawn"] > 0


def test_the_calibrated_model_reads_back_predicts_and_trains_again(damaged, tmp_path):
    write_model(damaged.calibrated_model, tmp_path / "calibrated.toml")
    model = read_model(tmp_path / "calibrated.toml")
    assert model == damaged.calibrated_model

    def misfit(predicted):
        return np.std([predicted[case][gauge] - row[gauge] for case, row in damaged.measured.items() for gauge in row])

    assert misfit(predict_readings(model)) < misfit(damaged.predicted) / 10
    again = Estimator.train(model.model_copy(update={"rating": None})).estimate(damaged.measured)
    assert (again.verdict, list(again.members)) == ("healthy", list(damaged.members))


def test_gauges_at_two_heights_show_the_neutral_axis():
    tables = beam({}) | {"rating": None}

    def gauges(raised):
        on_web = {"member": "m0", "measures": "strain"}
        return {"gauges": tables["gauges"] | {"e0": on_web | {"y": -0.5 - raised}, "top": on_web | {"y": 0.2 - raised}}}

    found = estimated(tables | gauges(0), gauges(0.04)).deliverables.neutral_axes
    assert found["m0 at 0.5"] == {"method": "measured", "offset": pytest.approx(0.04), "interval": None}


def test_the_command_gives_finite_json_with_missing_readings_and_writes_the_model(run, deck, sound, tmp_path):
    readings = {case: dict(row) for case, row in sound.measured.items() if case != "at 8, 1"}
    for row in readings.values():
        del row["d1"]
    readings["pair"] = {"d0": readings["pair"]["d0"]}
    save_estimator(deck, estimator := tmp_path / "deck.estimator")
    write_readings({"gaps": readings}, table := tmp_path / "readings.csv")
    (line,) = run("loadtest", "estimate", estimator, table, "--json", "--calibrated", tmp_path / "new.toml").lines
    assert "d1" not in line["by_gauge"]
    assert (line["by_gauge"]["d0"]["unit"], line["by_gauge"]["d0"]["measured"] > 0) == ("mm", True)
    assert "at 8, 1" not in line["distribution_factors"]
    assert [girder["measured"] for girder in line["distribution_factors"]["pair"].values()] == [None] * 3
    assert line["rating"]["formula"].isascii()
    assert read_model(tmp_path / "new.toml").suspect_names == deck.structure.suspect_names


def test_readings_that_nothing_fits_give_only_the_comparison(run, deck, sound, tmp_path):
    rng = np.random.default_rng(0)
    readings = {case: {g: v * rng.normal(1, 0.5) for g, v in row.items()} for case, row in sound.measured.items()}
    save_estimator(deck, estimator := tmp_path / "deck.estimator")
    write_readings({"wild": readings}, table := tmp_path / "readings.csv")
    result = run("loadtest", "estimate", estimator, table, "--json", "--calibrated", tmp_path / "new.toml")
    line = result.lines[0]
    assert (line["members"], line["member_forces"], line["rating"], len(line["by_gauge"])) == ({}, {}, None, 15)
    assert (result.exit_code, "was not written" in result.stderr, (tmp_path / "new.toml").exists()) == (2, True, False)
