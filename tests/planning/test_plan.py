"""Plans for a simulated truss footbridge."""

from itertools import combinations

import numpy as np
import pytest

from spanwatch import Estimator, SpanwatchError, Structure, plan_test
from spanwatch.examples.static import footbridge, simulate_test
from spanwatch.planning.objectives import Objective, WorstDetectable
from spanwatch.planning.search import choose

TRUCK = {"axles": [30e3, 50e3], "spacing": [3], "path": ["deck1", "deck2", "deck3", "deck4"], "step": 1}


def changed(**tables):
    return Structure.from_dict(dict(footbridge()) | tables)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_comes_near_an_exhaustive_one(seed):
    rng = np.random.default_rng(seed)
    effects = rng.normal(size=(5, 10, 6)) * rng.lognormal(size=(1, 10, 6))

    def variance(cases, gauges):
        rows = effects[np.ix_(cases, gauges)].reshape(-1, 6)
        return np.linalg.inv(np.eye(6) + rows.T @ rows).diagonal()[:4].sum()

    every = [variance(c, g) for c in combinations(range(5), 3) for g in combinations(range(10), 3)]
    assert variance(*choose(effects, Objective(4), 3, 3, [])) <= np.quantile(every, 0.01)


def test_the_smallest_detectable_loss_is_where_nine_tests_in_ten_find_it():
    structure = changed(uncertainty=dict(footbridge().uncertainty) | {"as_built": False})
    present, estimator = plan_test(structure).present, Estimator.train(structure)
    assert present.detectable["post2"] is None
    assert ("deck3", "deck4") in present.visibility.indistinguishable

    def found(share):
        tests = (
            simulate_test(structure, {name: share * present.detectable[name]}, seed=seed)
            for seed, name in enumerate(["deck1", "top2", "post1", "brace2"] * 10)
        )
        return np.mean([estimator.estimate(test).verdict == "damaged" for test in tests])

    assert found(0.75) < 0.9 <= found(1.25)


def test_a_plan_counts_the_structure_as_built_and_what_a_reference_gains():
    exact = plan_test(changed(uncertainty=dict(footbridge().uncertainty) | {"as_built": False})).present
    as_built = plan_test(footbridge()).present
    for name in ("deck1", "top2", "brace1"):
        assert as_built.detectable[name] > max(1.2 * exact.detectable[name], as_built.with_reference[name])


@pytest.mark.parametrize("seed", range(5))
def test_the_worst_detectable_loss_comes_near_that_of_an_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    effects = 10 * rng.normal(size=(2, 12, 8)) * rng.lognormal(size=(1, 12, 8))

    def weakest(gauges):
        losses, errors = np.hsplit(effects[:, gauges].reshape(-1, 8), [6])
        return np.diag(losses.T @ np.linalg.solve(np.eye(6) + errors @ errors.T, losses)).min()

    scaled = effects * np.r_[[WorstDetectable.spread] * 6, 1, 1]
    every = [weakest(list(gauges)) for gauges in combinations(range(12), 3)]
    assert weakest(choose(scaled, WorstDetectable(6), 2, 3, [])[1]) >= np.quantile(every, 0.95)


def test_a_plan_for_the_worst_member_leaves_it_less_to_hide():
    def worst(aim):
        planned = plan_test(footbridge(), gauges=5, cases=3, minimise=aim).planned
        return max(loss or 1 for loss in planned.detectable.values())

    assert worst("worst") < worst("variance")


@pytest.mark.parametrize("absolute", [None, 1e-6])
def test_a_plan_is_the_same_whatever_units_the_gauges_state(absolute):
    def planned(units):
        gauges = {
            name: dict(gauge) | {"unit": unit, "absolute": absolute and absolute * size}
            for name, gauge in footbridge().gauges.items()
            for unit, size in [units.get(gauge.kind, (None, 1))]
        }
        return plan_test(changed(gauges=gauges, length_unit="m"), gauges=9).planned

    plain, stated = planned({}), planned({"displacement": ("mm", 1e3), "strain": ("microstrain", 1e6)})
    assert stated.summary == plain.summary  # Two members that are alike may swap their gauges.


def test_a_plan_of_the_same_size_sees_more():
    plan = plan_test(footbridge(), gauges=7, cases=3)
    assert plan.planned.visibility.directions > plan.present.visibility.directions


def test_only_reachable_places_are_chosen_and_kept_gauges_stay():
    limits = {"nodes": ["B", "C", "D"], "measures": ["uy", "strain"], "keep": ["sway_G"]}
    planned = plan_test(footbridge(), gauges=6, cases=3, candidates=limits).planned.structure
    assert {gauge.node or gauge.member for gauge in planned.gauges.values()} == {"G", "B", "C", "D", "deck2", "deck3"}
    assert {load.node for loads in planned.cases.values() for load in loads} == {"B", "C", "D"}


def test_a_model_with_no_gauge_gets_some_and_a_crossing_keeps_its_best_positions():
    plan = plan_test(changed(gauges={}, cases={}, crossings={"cart": TRUCK}), gauges=4, cases=3)
    assert plan.present is None
    assert {gauge.measures for gauge in plan.planned.structure.gauges.values()} <= {"ux", "uy"}  # Its joints are pins.
    assert len(plan.planned.structure.crossings["cart"].positions) == 3


def test_new_gauges_are_as_noisy_as_those_of_their_kind():
    gauges = {"sag": {"node": "C", "measures": "uy", "absolute": 1e-5}}
    planned = plan_test(changed(gauges=gauges), gauges=4).planned.structure
    assert {gauge.absolute for gauge in planned.gauges.values()} == {1e-5}


def test_a_plan_does_not_count_on_readings_too_small_to_take():
    plan, rng = plan_test(footbridge(), gauges=7, cases=4), np.random.default_rng(0)
    structure = plan.planned.structure
    assert "assumes and writes" in plan.notes[0]
    assert all(gauge.absolute for gauge in structure.gauges.values())
    estimator = Estimator.train(structure)
    for seed in range(5):
        readings = [list(case.values()) for case in simulate_test(structure, {}, seed=seed).values()]
        flicker = rng.normal(size=(4, 7)) * [2e-6 if gauge.node else 1e-7 for gauge in structure.gauges.values()]
        assert estimator.estimate(readings + flicker).verdict == "healthy"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gauges": 0}, "ask for 1 to 26"),
        ({"gauges": 99}, "ask for 1 to 26"),
        ({"gauges": 3, "minimise": "cost"}, "Choose from: variance, worst"),
        ({"cases": 99}, "99 cases"),
        ({"gauges": 2, "candidates": {"nodes": ["Z"]}}, "no node 'Z'"),
        ({"gauges": 2, "candidates": {"measures": ["uz"]}}, "plane model has no 'uz'"),
        ({"gauges": 2, "candidates": {"measures": ["rz"]}}, "no gauge could be placed"),
        ({"gauges": 1, "candidates": {"keep": ["sag_B", "sag_C"]}}, "ask for 2 to"),
    ],
)
def test_an_impossible_plan_is_refused(arguments, message):
    with pytest.raises(SpanwatchError, match=message):
        plan_test(footbridge(), **arguments)
