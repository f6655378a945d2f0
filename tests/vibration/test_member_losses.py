"""Each member's loss from simulated records. The truth is a finer model that is 5 to 10% off the one given."""

import json
import runpy
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import spanwatch
from spanwatch import SpanwatchError, Structure
from spanwatch.examples.tunnel import tunnel_ring

SPAN, PARTS, SENSORS = 24, 12, (1, 3, 5, 6, 8, 10, 11)


def girder(**changes):
    """Simply supported, with a load test of the same gauges."""
    nodes = {f"n{at}": [SPAN * at / PARTS, 0] for at in range(PARTS + 1)}
    beam = {"material": "steel", "section": "box"}
    tables = {
        "materials": {"steel": {"E": 210e9, "density": 20_000}},
        "sections": {"box": {"A": 0.2, "I": 0.004}},
        "nodes": nodes,
        "members": {f"m{at}": {"nodes": ends, **beam} for at, ends in enumerate(pairwise(nodes), 1)},
        "supports": {"n0": ["ux", "uy"], f"n{PARTS}": ["uy"]},
        "cases": {f"at{at}": [{"node": f"n{at}", "fy": -5e4}] for at in (3, 6, 9)},
        "gauges": {f"A{at}": {"node": f"n{at}", "measures": "uy"} for at in SENSORS},
    }
    return Structure.from_dict(tables | changes)


def with_gauge(name, **changes):
    gauges = girder().gauges
    return girder(gauges=gauges | {name: dict(gauges[name]) | changes})


@pytest.fixture(scope="module")
def as_built():
    return runpy.run_path(str(Path(__file__).parents[2] / "validation" / "true_spans.py"))["as_built"]


@pytest.fixture(scope="module")
def true(as_built):
    return as_built(girder(), np.random.default_rng(0))


def records(structure, damage=None, number=1, seed=1000, **options):
    state = spanwatch.Simulator(structure, damage)
    return [state.record(120, 100, damping=0.01, seed=seed + n, **options) for n in range(number)]


@pytest.fixture(scope="module")
def plain(true):
    return spanwatch.learn_baseline(records(true, number=30, seed=0))


@pytest.fixture(scope="module")
def baseline(plain):
    return plain.with_model(girder())


def named(found):
    return {name for name, each in found.members.items() if each.probability > 0.5}


def test_calibration_brings_the_model_to_the_measured_modes(baseline):
    pairs = baseline.model.pairs
    assert len(pairs) >= 4
    assert all(abs(pair.calibrated / pair.measured - 1) < 0.01 < abs(pair.drawn / pair.measured - 1) for pair in pairs)
    assert min(pair.calibrated_mac for pair in pairs) > 0.99


def test_sound_records_stay_healthy(baseline, true):
    found = [spanwatch.assess(baseline, record) for record in records(true, number=8)]
    assert [(each.verdict, named(each)) for each in found] == [("healthy", set())] * 8


@pytest.mark.parametrize("damage", [{"m4": 0.15}, {"m8": 0.4}, {"m3": 0.3, "m9": 0.2}, {"m5": 0.8}])
def test_losses_are_named_and_sized(baseline, true, damage):
    found = spanwatch.assess(baseline, *records(true, damage))
    assert (found.verdict, named(found)) == ("damaged", set(damage))
    for name, loss in damage.items():
        assert found.members[name].loss == pytest.approx(loss, abs=0.05)
        assert f"{name} has lost" in found.reason


def test_added_mass_is_named_and_no_member_is(baseline, true):
    found = spanwatch.assess(baseline, *records(true.model_copy(update={"masses": {"n3": 2500}})))
    assert (found.verdict, named(found)) == ("inconclusive", set())
    assert "mass was added near n3" in found.reason


def test_mass_over_a_stretch_is_named_and_no_member_is(baseline, true):
    crowd = dict.fromkeys(("n6", "n7", "n8", "n9", "n10", "n11"), 500)
    found = spanwatch.assess(baseline, *records(true.model_copy(update={"masses": crowd})))
    assert (found.verdict, named(found)) == ("inconclusive", set())
    assert "mass was added from about" in found.reason


def sprung(structure, spring, supports):
    return Structure.from_dict(dict(structure) | {"springs": {"bearing": spring}, "supports": supports})


def test_a_seized_bearing_is_named(baseline, true):
    seized = sprung(true, {"node": "n0", "direction": "rz", "stiffness": 4e7}, true.supports)
    found = spanwatch.assess(baseline, *records(seized))
    assert (found.verdict, named(found)) == ("inconclusive", set())
    assert "the bearing at n0 (rz) has seized" in found.reason


@pytest.mark.parametrize(("stiffness", "words"), [(3e8, "the support at n12 (uy) has softened"), (1e7, "By the model")])
def test_a_support_that_softens_is_damage(baseline, true, stiffness, words):
    scoured = sprung(true, {"node": "n12", "direction": "uy", "stiffness": stiffness}, {"n0": ["ux", "uy"]})
    found = spanwatch.assess(baseline, *records(scoured))
    assert (found.verdict, words in found.reason) == ("damaged", True)


def test_heat_is_named_and_no_member_is(baseline, true):
    found = spanwatch.assess(baseline, *records(true, temperature=55))
    assert (found.verdict, named(found)) == ("inconclusive", set())
    assert "the weather, or an even load or loss" in found.reason


def test_damage_outside_the_suspects_is_still_damage(plain, true):
    found = spanwatch.assess(plain.with_model(girder(suspects=["m10", "m11"])), *records(true, {"m4": 0.6}))
    assert (found.verdict, found.members) == ("damaged", {})
    assert "no loss in the suspects explains" in found.reason


@pytest.mark.parametrize("fault", [0, -1, 1.6], ids=["dead", "reversed", "another gain"])
def test_a_faulty_sensor_neither_hides_a_loss_nor_makes_one(baseline, true, fault):
    for damage in ({}, {"m4": 0.25}):
        (record,) = records(true, damage)
        faulty = replace(record, samples=record.samples * np.where(np.arange(len(SENSORS)) == 4, fault, 1))
        assert named(spanwatch.assess(baseline, faulty)) == set(damage)


def test_records_together_show_a_loss_that_none_shows_alone(baseline, true):
    singly = [spanwatch.assess(baseline, record) for record in records(true, {"m4": 0.02}, 20)]
    together = spanwatch.assess_together(baseline, singly)
    assert sum(each.verdict == "damaged" for each in singly) < 5
    assert (together.verdict, named(together)) == ("damaged", {"m4"})
    assert together.members["m4"].loss == pytest.approx(0.02, abs=0.008)


def test_sound_records_together_are_healthy_and_copies_count_once(baseline, true):
    singly = [spanwatch.assess(baseline, record) for record in records(true, number=12)]
    assert spanwatch.assess_together(baseline, singly).verdict == "healthy"
    copies = spanwatch.assess_together(baseline, singly[:1] * 50)
    assert copies.members == singly[0].members
    assert "49 record(s) repeat others" in copies.notes[0]


def test_sound_records_do_not_outvote_one_that_shows_damage(baseline, true):
    every = [*records(true, number=6), *records(true, {"m4": 0.2}, seed=2000)]
    together = spanwatch.assess_together(baseline, [spanwatch.assess(baseline, record) for record in every])
    assert (together.verdict, named(together)) == ("damaged", {"m4"})
    assert "not of one state" in together.reason


def test_a_long_record_gives_the_loss_since_its_onset(baseline, true):
    parts = [*records(true, number=4), *records(true, {"m8": 0.3}, 3, seed=2000)]
    found = spanwatch.assess(baseline, replace(parts[0], samples=np.vstack([part.samples for part in parts])))
    assert (named(found), found.onset) == ({"m8"}, pytest.approx(480, abs=5))
    assert found.members["m8"].loss == pytest.approx(0.3, abs=0.04)


def test_a_load_test_and_vibration_together_are_surer_than_either(baseline, true):
    damage, rng = {"m5": 0.2}, np.random.default_rng(0)

    def test(damage):
        exact = np.array([list(row.values()) for row in spanwatch.predict_readings(true, damage).values()])
        return exact * rng.normal(1, 0.003, exact.shape)

    static = spanwatch.Estimator.train(girder(uncertainty={"relative": 0.003})).calibrated([test({})])
    vibration, readings = (
        spanwatch.assess_together(baseline, [spanwatch.assess(baseline, *records(true, damage))]),
        test(damage),
    )
    *alone, both = (
        each.members["m5"].interval
        for each in (vibration, static.estimate(readings), static.joined(vibration).estimate(readings))
    )
    assert both[0] < 0.2 < both[1]
    assert np.ptp(both) < min(map(np.ptp, alone))
    of_another_state = static.joined(vibration).estimate(test({}))
    assert (of_another_state.verdict, "they disagree on m5" in of_another_state.reason) == ("inconclusive", True)
    with pytest.raises(SpanwatchError, match="Give both the same"):
        spanwatch.Estimator.train(girder(suspects=["m1", "m2"])).joined(vibration)


def test_a_loosened_joint_of_the_tunnel_ring_is_named(as_built):
    ring = as_built(tunnel_ring(), np.random.default_rng(1))

    def hits(damage, seeds):
        state = spanwatch.Simulator(ring, damage, case="hammer")
        return [state.record(20, 1000, load="hammer", seed=seed) for seed in seeds]

    baseline = spanwatch.learn_baseline(hits({}, range(8)), model=tunnel_ring())
    found = spanwatch.assess(baseline, *hits({"F-L1": 0.3}, [9]))
    assert named(found) == {"F-L1"}
    assert found.members["F-L1"].loss == pytest.approx(0.3, abs=0.05)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (girder(materials={"steel": {"E": 210e6, "density": 20_000}}), "Check its units"),
        (girder(materials={"steel": {"E": 210e9, "density": 20}}), "Check its units"),
        (girder(materials={"steel": {"E": 210e9, "density": 20_000 * 9.81}}), "A weight is not a mass"),
        (girder(materials={"steel": {"E": 210e9, "density": 6000}}), "lacks mass"),
        (girder(materials={"steel": {"E": 210e9}}), "needs its `density`"),
        (with_gauge("A8", positive="down"), "A8 seems to point the other way"),
        (with_gauge("A8", node="n4"), "A8 does not move as the model has it"),
        (with_gauge("A8", node="n7"), "A8 does not move as the model has it"),
        (girder(supports={"n0": ["ux", "uy"], "n4": ["uy"], "n12": ["uy"]}), "(?i)check .*supports"),
        (with_gauge("A8", node="n12"), "A8 cannot move"),
        (with_gauge("A8", measures="ux"), "A8 (cannot|does not) move"),
        (girder(gauges={"sag": {"node": "n3", "measures": "uy"}}), "Give each its channel's name"),
    ],
)
def test_a_model_that_does_not_match_is_refused_with_its_cause(plain, model, words):
    with pytest.raises(SpanwatchError, match=words):
        plain.with_model(model)


def test_channels_and_modes_that_the_model_lacks_are_left_out_and_said_to_be(plain):
    gauges = {name: gauge for name, gauge in girder().gauges.items() if name != "A6"}
    assert "no gauge of displacement in the model: A6" in plain.with_model(girder(gauges=gauges)).notes[-1]
    modes = plain.modes
    foreign = replace(
        modes, frequencies=modes.frequencies * np.where(np.arange(modes.frequencies.shape[1]) == 2, 1.4, 1)
    )
    learned = replace(plain, modes=foreign).with_model(girder())
    assert 3 not in [pair.track for pair in learned.model.pairs]
    assert f"{foreign.usual_frequencies[2]:.4g}" in learned.notes[-1]


def test_a_saved_baseline_gives_the_same_losses(baseline, true, tmp_path):
    spanwatch.save_baseline(baseline, tmp_path / "saved")
    (record,) = records(true, {"m4": 0.2})
    opened = spanwatch.load_baseline(tmp_path / "saved")
    assert json.dumps(spanwatch.assess(opened, record).to_dict()) == json.dumps(
        spanwatch.assess(baseline, record).to_dict()
    )
    assert opened.model.structure.members == girder().members


def test_the_plan_foresees_about_what_is_detected(baseline, true):
    plan = spanwatch.plan_sensors(girder(), 4, modes=len(baseline.model.pairs), candidates={"keep": ["A6"]})
    assert len(plan.planned.structure.gauges) == 4
    assert "A6" in plan.planned.structure.gauges
    assert plan.planned.detectable["m4"] > plan.present.detectable["m4"]
    assert plan.present.detectable["m1"] > plan.present.detectable["m4"]  # Little bends beside a pin.
    assert named(spanwatch.assess(baseline, *records(true, {"m4": plan.present.detectable["m4"]}))) == {"m4"}


def test_planned_sensors_tell_more_apart_than_a_huddle_of_as_many():
    huddle = girder(gauges={f"A{at}": {"node": f"n{at}", "measures": "uy"} for at in (1, 2, 3)})
    plan = spanwatch.plan_sensors(huddle, 3, modes=5)
    assert plan.planned.visibility.directions > plan.present.visibility.directions
