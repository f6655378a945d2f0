"""Learning from a table of scenarios alone. The table comes from our solver here, so the truth is at hand."""

import numpy as np
import polars as pl
import pytest

from spanwatch import Estimator, SpanwatchError, load_estimator, propose_scenarios, read_scenarios, save_estimator
from spanwatch.examples.static import FRAME, simulate_test
from spanwatch.loadtest.forward.model_response import ModelResponse
from spanwatch.loadtest.forward.table_response import TableResponse


def solved(structure, losses):
    model = ModelResponse(structure)
    names = [f"loss:{name}" for name in model.suspects] + [f"{c}:{g}" for c in model.cases for g in model.gauges]
    return pl.DataFrame(np.hstack([losses, model.scenarios(losses)]), schema=names)


@pytest.fixture(scope="module")
def table(structure):
    return solved(structure, propose_scenarios(structure.suspect_names))


@pytest.fixture(scope="module")
def learned(table):
    return Estimator.from_scenarios(read_scenarios(table))


def test_readings_and_their_derivatives_match_the_solver_between_the_rows():
    model = ModelResponse(FRAME.structure)
    table = read_scenarios(solved(FRAME.structure, propose_scenarios(model.suspects)))
    response, losses = TableResponse(table, model.uncertainty, {}), np.array([0.23, 0, 0, 0.31, *[0] * 8])
    stiffness = np.log(1.4) + np.log1p(-losses)
    exact = model.solve(np.pad(stiffness, (0, model.structural - 12)))
    found, by_member = response.solve(np.append(stiffness, np.log(1.4))), exact.sensitivity[:, :12]
    np.testing.assert_allclose(found.readings, exact.readings, rtol=2e-3)
    errors = np.abs(found.sensitivity - np.column_stack([by_member, np.zeros(12)]))
    assert (errors < 0.02 * np.abs(by_member).sum(axis=1, keepdims=True)).all()


@pytest.mark.parametrize("damage", [{}, {"deck1": 0.25}, {"brace1": 0.15, "deck2": 0.4}])
def test_the_estimate_is_that_of_the_model(structure, estimator, learned, damage):
    readings = simulate_test(structure, damage, seed=len(damage))
    ours, theirs = estimator.estimate(readings), learned.estimate(readings)
    for key in ("verdict", "unobservable", "indistinguishable"):
        assert getattr(theirs, key) == getattr(ours, key)
    for name in damage:
        assert theirs.members[name].interval == pytest.approx(ours.members[name].interval, abs=0.005)


def test_slips_and_references_work_alike(structure, learned):
    def test(damage, seed):
        return simulate_test(structure, damage, model_error=dict.fromkeys(structure.members, 0.3), seed=seed)

    in_mm = {case: {name: 1000 * value for name, value in row.items()} for case, row in test({}, 0).items()}
    assert learned.estimate(in_mm).verdict == "inconclusive"
    found = learned.calibrated([test({}, 1)]).estimate(test({"brace1": 0.3}, 2))
    assert found.members["brace1"].loss == pytest.approx(0.3, abs=0.03)


def test_a_saved_estimator_answers_alike(structure, learned, tmp_path):
    save_estimator(learned, tmp_path / "estimator")
    readings = simulate_test(structure, {"top2": 0.2})
    assert load_estimator(tmp_path / "estimator").estimate(readings).reason == learned.estimate(readings).reason


def test_a_loss_past_the_table_is_said_to_be_so(structure):
    losses = propose_scenarios(structure.suspect_names, 120) / 4
    narrow = Estimator.from_scenarios(read_scenarios(solved(structure, losses)))
    assert "too narrow" in narrow.summary()["warnings"][0]
    within, past = (narrow.estimate(simulate_test(structure, {"deck1": loss})) for loss in (0.15, 0.7))
    assert "too narrow" not in within.reason
    assert past.verdict != "healthy"
    assert "too narrow (deck1 stops at 20%" in past.reason


def test_a_table_too_coarse_for_the_gauges_is_said_to_be_so():
    table = read_scenarios(solved(FRAME.structure, propose_scenarios(FRAME.structure.suspect_names, 30)))
    fine = Estimator.from_scenarios(table, {"relative": 1e-4, "stiffness": 0, "load": 0})
    assert "too small" in fine.summary()["warnings"][-1]


def test_a_table_of_single_losses_is_honest_about_several():
    structure, damage = FRAME.structure, {"m1": 0.5, "m9": 0.5}
    singles = Estimator.from_scenarios(read_scenarios(solved(structure, propose_scenarios(range(12))[:49])))
    assert "how losses combine" in singles.summary()["warnings"][0]
    found = [singles.estimate(simulate_test(structure, damage, seed=seed)) for seed in range(5)]
    assert sum(low <= 0.5 <= high for each in found for low, high in (each.members[n].interval for n in damage)) >= 8


def test_a_row_that_does_not_belong_is_named(table):
    losses = np.where(np.arange(len(table)) == 1, 0.3, table["loss:deck1"])
    with pytest.raises(SpanwatchError, match=r"with deck1 = 0\.3 does not fit"):
        Estimator.from_scenarios(read_scenarios(table.with_columns(pl.Series("loss:deck1", losses))))


def test_a_case_need_not_have_every_gauge(structure, table):
    fewer = Estimator.from_scenarios(read_scenarios(table.drop("left:sag_D").head(100)))
    found = fewer.estimate(simulate_test(structure, {"deck1": 0.3}))
    assert (found.readings_used, found.members["deck1"].probability) == (20, 1)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.tail(20), "too small|too narrow"),
        (lambda t: t.head(20), "too small: it has 20"),
        (lambda t: t.filter(pl.col("loss:top1") == 0), "no scenario damages top1"),
        (lambda t: t.with_columns(pl.col("loss:top1").alias("loss:top2")), "each of top1, top2"),
        (lambda t: t.with_columns(pl.col("^loss.*$") * 100), "line 3: loss:deck1 is 40"),
        (lambda t: t.with_columns(pl.col("left:sag_B").shift(1)), "line 2 has no left:sag_B"),
        (lambda t: t.with_columns(pl.col("^[lmr][ei].*$").shift(1, fill_value=0)), "line 2 reads zero"),
        (lambda t: t.with_columns(pl.col("left:sag_B").alias("left: sag_B")), "two columns"),
        (lambda t: t.select(pl.col("^loss.*$")), "no readings"),
        (lambda t: t.with_columns(pl.lit("failed").alias("left:sag_B")), "holds no numbers"),
    ],
)
def test_an_unfit_table_is_refused(table, spoil, message):
    with pytest.raises(SpanwatchError, match=message):
        read_scenarios(spoil(table))
