"""The default estimator on simulated tests of a truss footbridge."""

import json

import numpy as np
import pytest

from spanwatch import Estimator, SpanwatchError, Structure, load_estimator, predict_readings, save_estimator
from spanwatch.examples.static import FRAME, simulate_test


def changed(structure, **tables):
    return Structure.from_dict(structure.model_dump(exclude_none=True) | tables)


def as_array(structure, readings):
    return np.array([[readings[case][gauge] for gauge in structure.gauges] for case in structure.cases])


def found_damaged(estimate):
    return {name for name, member in estimate.members.items() if member.probability > 0.5}


@pytest.mark.parametrize("damage", [{}, {"deck1": 0.25}, {"brace1": 0.15, "post3": 0.4}, {"deck2": 0.9}])
def test_the_damaged_members_and_their_losses_are_found(structure, estimator, damage):
    found = estimator.estimate(simulate_test(structure, damage, seed=len(damage)))
    assert (found.verdict, found_damaged(found)) == ("damaged" if damage else "healthy", set(damage))
    for name, loss in damage.items():
        low, high = found.members[name].interval
        assert abs(found.members[name].loss - loss) < high - low < 0.15
    assert all(0 <= m.interval[0] <= m.loss <= m.interval[1] <= 1 for m in found.members.values())
    json.dumps(found.to_dict(), allow_nan=False)


def test_intervals_cover_about_nine_in_ten(structure, estimator):
    rng, covered = np.random.default_rng(0), []
    for seed in range(40):
        damage = {name: rng.uniform(0.1, 0.4) for name in ("deck1", "post1", "brace1")}
        members = estimator.estimate(simulate_test(structure, damage, seed=seed)).members
        covered += [members[name].interval[0] <= loss <= members[name].interval[1] for name, loss in damage.items()]
    assert 0.82 < np.mean(covered) < 0.97


def test_what_the_gauges_cannot_see_or_tell_apart_is_listed(structure, estimator):
    found = estimator.estimate(simulate_test(structure, {"deck3": 0.3}))
    assert found.unobservable == ("post2",)  # It carries no force.
    assert found.members["post2"].interval[1] > 0.5
    assert ("deck3", "deck4") in found.indistinguishable  # They carry the same force.
    assert 0.25 < found.members["deck3"].probability < 0.75
    assert 0.25 < found.members["deck4"].probability < 0.75
    assert "deck3 or deck4" in found.reason or "deck4 or deck3" in found.reason


def test_missing_readings_need_no_retraining(structure, estimator):
    readings = as_array(structure, simulate_test(structure, {"deck1": 0.3}))
    readings[1], readings[:, 0] = np.nan, np.nan
    found = estimator.estimate(readings)
    assert (found_damaged(found), found.readings_used) == ({"deck1"}, 12)


def test_readings_that_show_nothing_are_never_healthy(structure):
    noisy = changed(structure, uncertainty={"absolute": 1.0})
    found = Estimator.train(noisy).estimate(predict_readings(noisy))
    assert (found.verdict, len(found.unobservable)) == ("inconclusive", 13)


def test_a_test_that_would_miss_much_does_not_vouch_for_the_structure(structure, estimator):
    readings = as_array(structure, simulate_test(structure, {"deck4": 0.15}))
    readings[:, [0, 1, 2, 4, 5]] = np.nan  # What is left sees little but deck1 and brace1.
    found = estimator.estimate(readings)
    assert found.verdict == "inconclusive"
    assert "would miss a 25% loss" in found.reason


def test_noise_measured_with_the_readings_counts_where_it_is_more_than_stated(structure, estimator):
    readings = simulate_test(structure, {"deck1": 0.3})
    readings["middle"]["sag_C"] *= 1.5

    def with_noise(noise):
        return readings | {"middle": readings["middle"] | {"noise:sag_C": noise}}

    assert estimator.estimate(with_noise(0.0)) == estimator.estimate(readings)
    assert estimator.estimate(readings).verdict == "inconclusive"
    assert found_damaged(estimator.estimate(with_noise(2e-3))) == {"deck1"}
    with pytest.raises(SpanwatchError, match="noise is negative"):
        estimator.estimate(with_noise(-1.0))


@pytest.mark.parametrize(
    ("where", "factor", "words"),
    [
        (np.s_[:], -1, "all readings (with the sign flipped"),
        (np.s_[:], 1000, "all readings (1000 times too large"),
        (np.s_[:, :6], 1000, "the displacement readings (1000 times too large, as with millimetres"),
        (np.s_[:, 6], 1e6, "strain readings (a million times too large"),
        (np.s_[:, 1], -1, "gauge sag_C (with the sign flipped"),
        (np.s_[2], -1, "case right (with the sign flipped"),
        (np.s_[0, 2], -1, "gauge sag_D in case left (with the sign flipped"),
        (np.s_[1, 1], 1.5, "Check gauge sag_C in case middle"),
        (np.s_[:], 0.3, "times those expected"),
        (np.s_[:], 9.81, "times those expected"),
    ],
)
def test_readings_that_no_damage_explains_are_inconclusive_and_say_why(structure, estimator, where, factor, words):
    readings = as_array(structure, simulate_test(structure, {"brace1": 0.1}))
    readings[where] *= factor
    found = estimator.estimate(readings)
    assert found.verdict == "inconclusive"
    assert words in found.reason


def test_a_reference_calibrates_a_model_that_is_well_off(structure, estimator):
    rng = np.random.default_rng(1)
    error, gains = dict(zip(structure.elements, rng.normal(0.2, 0.1, 13), strict=True)), rng.normal(1, 0.03, 7)

    def test(damage, seed):
        return as_array(structure, simulate_test(structure, damage, model_error=error, seed=seed)) * gains

    alone = estimator.estimate(test({}, 1))
    assert (alone.verdict, found_damaged(alone)) == ("healthy", set())
    calibrated = estimator.calibrated([test({}, 2)])
    assert calibrated.estimate(test({}, 1)).verdict == "healthy"
    found = calibrated.estimate(test({"brace1": 0.3}, 3))
    assert found_damaged(found) == {"brace1"}
    assert found.members["brace1"].loss == pytest.approx(0.3, abs=0.03)


def test_a_reference_in_the_wrong_unit_is_refused(structure, estimator):
    with pytest.raises(SpanwatchError, match="1000 times too large"):
        estimator.calibrated([1000 * as_array(structure, simulate_test(structure, {}))])


def test_a_reference_whose_tests_disagree_is_refused(structure, estimator):
    with pytest.raises(SpanwatchError, match="tests disagree"):
        estimator.calibrated([simulate_test(structure, {}), simulate_test(structure, {"deck1": 0.3}, seed=1)])


def test_a_ruptured_member_of_a_redundant_truss_is_found(structure):
    crosses = {
        name: structure.members["brace1"].model_copy(update={"nodes": (name[0], "G")}) for name in ("B-G", "D-G")
    }
    braced = changed(structure, members=structure.members | crosses)
    estimator = Estimator.train(braced)
    for name in ("brace1", "D-G", "deck2"):
        found = estimator.estimate(simulate_test(braced, {name: 1 - 1e-6}))
        assert (found.verdict, found_damaged(found)) == ("damaged", {name})
        assert found.members[name].loss > 0.97


def test_exact_readings_give_the_exact_loss_in_a_redundant_frame():
    structure = changed(FRAME.structure, uncertainty={"relative": 0, "stiffness": 0})
    damage = FRAME.patterns[2] | {"m2": 0.03}
    found = Estimator.train(structure).estimate(predict_readings(structure, damage))
    assert {name: member.loss for name, member in found.members.items()} == pytest.approx(
        dict.fromkeys(structure.members, 0) | damage, abs=2e-3
    )


def test_groups_and_springs_are_suspects(structure):
    bearing = {"bearing": {"node": "E", "direction": "uy", "stiffness": 2e7}}
    tables = {"supports": {"A": ["ux", "uy"]}, "springs": bearing, "groups": {"east": ["deck3", "deck4"]}}
    tables["gauges"] = structure.gauges | {"seat": {"node": "E", "measures": "uy"}}
    model, damage = changed(structure, **tables), {"east": 0.3, "bearing": 0.5}
    found = Estimator.train(model).estimate(simulate_test(model, damage))
    assert {name: found.members[name].loss for name in found_damaged(found)} == pytest.approx(damage, abs=0.04)


def test_a_saved_estimator_answers_alike(structure, estimator, tmp_path):
    save_estimator(estimator, path := tmp_path / "estimator")
    readings = simulate_test(structure, {"top2": 0.2})
    assert load_estimator(path).estimate(readings) == estimator.estimate(readings)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(SpanwatchError, match="not a Spanwatch estimator"):
        load_estimator(path)


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        ({"midle": {"sag_B": 0.1}}, "Did you mean 'middle'"),
        ({"left": {"sagB": 0.1}}, "Did you mean 'sag_B'"),
        ({"left": {"sag_B": None}}, "no reading"),
        ({"left": {"sag_B": np.inf}}, "infinite"),
        (np.zeros((7, 3)), "cases × gauges"),
    ],
)
def test_unusable_readings_are_refused(estimator, readings, message):
    with pytest.raises(SpanwatchError, match=message):
        estimator.estimate(readings)
