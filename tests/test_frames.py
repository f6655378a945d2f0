"""Tables go in by their labels, and results come out as frames."""

import html
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import spanwatch
from spanwatch.examples.building import building, building_record
from spanwatch.examples.static import footbridge, simulate_test
from spanwatch.io.text.writer import write_csv

BRIDGE = footbridge().model_copy(update={"suspects": ("deck1", "deck2", "brace2")})
CRACKED, UNDAMAGED = simulate_test(BRIDGE, {"deck1": 0.3}), simulate_test(BRIDGE, {}, seed=1)
UNITS = {"displacement": "m", "rotation": "rad", "strain": "strain"}
HEADINGS = {name: f"{name} [{UNITS[gauge.kind]}]" for name, gauge in BRIDGE.gauges.items()}
TEMPERATURES = [3.0, 21.0, 9.0, 15.0, 0.0, 27.0, 12.0, 6.0]


@pytest.fixture(scope="module")
def estimator():
    return spanwatch.Estimator.train(BRIDGE)


def shuffled(readings):
    return pd.DataFrame(readings).T.iloc[::-1, ::-1]


def polars(frame):
    return pl.DataFrame(frame.to_dict("list"))


def with_cases(readings):
    return shuffled(readings).reset_index(names="Case")


SHAPES = {
    "cases in the index": shuffled,
    "cases in a column": with_cases,
    "cases under another name": lambda readings: shuffled(readings).rename_axis("load case"),
    "cases after reset_index": lambda readings: shuffled(readings).reset_index(),
    "test and case in the index": lambda readings: pd.concat({"spring": shuffled(readings)}),
    "units in the header": lambda readings: shuffled(readings).rename(columns=HEADINGS),
    "polars": lambda readings: polars(with_cases(readings)),
    "lazy, with a remark": lambda readings: polars(with_cases(readings)).lazy().with_columns(remark=pl.lit("dry")),
    "cases in order": lambda readings: shuffled(readings).iloc[::-1].reset_index(drop=True),
    "long": lambda readings: with_cases(readings).melt("Case", var_name="gauge"),
    "no labels": lambda readings: pd.DataFrame(pd.DataFrame(readings).T.to_numpy()),
    "series by case": lambda readings: dict(shuffled(readings).iterrows()),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_readings_are_found_by_their_labels(estimator, shape):
    assert estimator.estimate(SHAPES[shape](CRACKED)) == estimator.estimate(CRACKED)


def test_so_is_a_reference(estimator):
    other = simulate_test(BRIDGE, {}, seed=2)
    both = pd.concat([with_cases(UNDAMAGED).assign(test="a"), with_cases(other).assign(test="b")])
    for tests, forms in {
        1: (shuffled(UNDAMAGED), [shuffled(UNDAMAGED)], UNDAMAGED),
        2: (polars(both), {"a": UNDAMAGED, "b": other}, {"a": shuffled(UNDAMAGED), "b": shuffled(other)}),
    }.items():
        expected = estimator.calibrated([UNDAMAGED, other][:tests]).estimate(CRACKED)
        assert [estimator.calibrated(form).estimate(CRACKED) for form in forms] == [expected] * 3
    with pytest.raises(spanwatch.SpanwatchError, match="2 tests"):
        estimator.estimate(both)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (shuffled(CRACKED).rename(columns={"sag_B": "sag_X"}), "no gauge"),
        (shuffled(CRACKED).reset_index(drop=True).head(2), "Name each row's case"),
        (with_cases(CRACKED).assign(sag_B=["1,5", "2", "3"]), "holds '1,5'"),
        (with_cases(CRACKED).assign(sag_B="OVF"), "holds no numbers"),
        (pd.DataFrame(CRACKED), "no load case"),
    ],
)
def test_a_frame_that_does_not_fit_is_refused(estimator, frame, message):
    with pytest.raises(spanwatch.SpanwatchError, match=message):
        estimator.estimate(frame)


def test_damage_priors_and_scenarios_are_found_by_their_labels(tmp_path):
    damage = {"deck2": 0.1, "deck1": 0.3}
    for form in (pd.Series(damage), pl.DataFrame([damage])):
        assert spanwatch.predict_readings(BRIDGE, form) == spanwatch.predict_readings(BRIDGE, damage)
    prior = spanwatch.Prior(chance=pd.Series({"brace2": 0.3, "deck2": 0.2, "deck1": 0.1}))
    assert prior.in_order_of(BRIDGE.suspects).chance.tolist() == [0.1, 0.2, 0.3]
    spanwatch.write_scenarios(["a", "b"], pd.DataFrame({"b": [0.2], "a": [0.1]}), tmp_path / "list.csv")
    assert (tmp_path / "list.csv").read_text().split() == ["scenario,loss:a,loss:b", "1,0.1,0.2"]
    spanwatch.write_readings({"test": shuffled(CRACKED)}, tmp_path / "readings.csv")
    assert spanwatch.read_readings(tmp_path / "readings.csv")["test"]["left"]["sag_b"] == pytest.approx(
        CRACKED["left"]["sag_B"], rel=1e-5
    )


def test_conditions_and_pairs_are_found_by_their_labels():
    simulator, names = spanwatch.Simulator(building(3)), [f"day{day}" for day in range(8)]
    records = [
        replace(simulator.record(30, temperature=degrees, seed=day), source=f"march/day{day}.csv")
        for day, degrees in enumerate(TEMPERATURES)
    ]
    by_row = pd.DataFrame({"temperature": TEMPERATURES})
    by_file, pairs = by_row.assign(file=names).iloc[::-1], [("floor1", "floor3"), ("floor3", "floor2")]
    baseline = spanwatch.learn_baseline(records, conditions=by_row.to_dict("records"), pairs=pairs)
    expected = spanwatch.assess(baseline, records[2], conditions={"temperature": 9.0})
    framed = pl.DataFrame({"to": ["floor3", "floor2"], "metres": [6, 3], "from": ["floor1", "floor3"]})
    renamed = by_file.reset_index().rename(columns={"file": "name", "temperature": "temperature [C]"})
    for table in (by_row.temperature, polars(by_file), renamed.set_index("name"), spanwatch.ConditionsTable(by_file)):
        assert spanwatch.learn_baseline(records, conditions=table, pairs=framed).summary() == baseline.summary()
    for table in (by_file, by_file.iloc[5], by_row.iloc[2], polars(by_row.iloc[[2]])):
        assert spanwatch.assess(baseline, records[2], conditions=table) == expected
    with pytest.raises(spanwatch.SpanwatchError, match="8 set"):
        spanwatch.assess(baseline, records[2], conditions=by_row)


def test_samples_are_found_by_their_labels(baseline):
    record = building_record({3: 0.3}, seed=1)
    frame = pd.DataFrame(record.samples, columns=record.names).iloc[:, ::-1]
    named = spanwatch.Record(frame.add_suffix(" [g]"), 100, np.array(record.names), units=np.array(record.units))
    assert (named.units, named.samples.tolist()) == (record.units, record.samples.tolist())
    (streamed,) = spanwatch.Stream(baseline, 60).push(polars(frame.assign(time=record.times)))
    assert streamed.score == pytest.approx(spanwatch.assess(baseline, record).score)
    again = spanwatch.read(record.to_frame())
    assert (again.names, again.rate, again.samples.tolist()) == (record.names, 100, record.samples.tolist())


def test_a_file_stands_for_its_record(tmp_path):
    write_csv(building_record(seconds=300), path := tmp_path / "one.csv")
    file, record = spanwatch.RecordFile(path), spanwatch.read(path)
    baseline = spanwatch.learn_baseline(file)
    assert baseline.summary() == spanwatch.learn_baseline(record).summary()
    assert spanwatch.assess(baseline, file) == spanwatch.assess(baseline, record)
    assert spanwatch.inspect(file) == spanwatch.inspect(record)


def test_every_result_has_a_frame_a_short_repr_and_a_view(baseline, estimator):
    record = replace(building_record({3: 0.3}), source="<b>x</b>")
    hostile = spanwatch.Record(np.repeat([0.0, 1.0, 0.0], 60) + record.samples[:180, 0] / 99, 1, ["<b>x</b>"])
    rows = [
        (record, 6000),
        (hostile, 180),
        (baseline, 6),
        (spanwatch.inspect(hostile), 1),
        (spanwatch.assess(baseline, record), 5),
        (spanwatch.assess(baseline, record.rows(0, 10)), 0),
        (BRIDGE, 13),
        (estimator, 3),
        (estimator.estimate(CRACKED), 3),
        (spanwatch.PaperEstimator.train(BRIDGE), 3),
        (spanwatch.plan_test(BRIDGE, gauges=3), 3),
        (spanwatch.find_readings(hostile, ["<b>x</b>"]), 1),
        (spanwatch.fit_ar(record.samples), 6 * 23),
        (spanwatch.select_order(record.samples), 50),
        (spanwatch.fuzzy_cmeans(record.samples[:40].reshape(2, 20, 6)), 40),
        (spanwatch.guyan_reduce(np.eye(3), np.ones(3), [0, 1]), 2),
        (spanwatch.Simulator(building()).modes, 13),
    ]
    for result, count in rows:
        assert len(result.to_frame()) == count
        assert len(repr(result)) == len(str(result)) < 350
        assert "<table" in (view := result._repr_html_())
        assert "<b>x" not in view
    assert html.escape("<b>x</b>") in hostile._repr_html_()
    assert spanwatch.assess(baseline, record).to_frame().filter("distinct").row(0)[:2] == ("floor2", "floor3")
    assert estimator.estimate(CRACKED).to_frame().sort("loss")["member"][-1] == "deck1"


def test_a_loggers_options_may_be_series_and_arrays():
    rng = np.random.default_rng(0)
    record = spanwatch.Record(
        np.repeat([0, 1, 0], 60)[:, None] * [1.0, 2.0] + rng.normal(0, 1e-3, (180, 2)), 1, ["a", "b"]
    )
    gauges, holds = pd.Series({"a": "b", "b": "a"}), pd.DataFrame([[0, 55], [65, 115], [125, 175]])
    found = spanwatch.find_readings(
        record, pd.Series([7], [5]), gauges=gauges, unloaded=np.array([30, 150]), holds=holds
    )
    assert (found.readings["7"]["a"], found.readings["7"]["b"]) == pytest.approx((2, 1), abs=0.01)


@pytest.mark.parametrize(
    "call",
    [
        lambda path: spanwatch.predict_readings(BRIDGE, pd.Series({"deck1": "30%"})),
        lambda path: spanwatch.predict_readings(BRIDGE, {1: 0.3}),
        lambda path: spanwatch.write_scenarios(["a", "b"], np.eye(3), path),
        lambda path: spanwatch.write_readings(CRACKED, path),
        lambda path: spanwatch.join([shuffled(CRACKED)] * 2),
        lambda path: spanwatch.Record(shuffled(CRACKED), 1, ["sag_B", "other"]),
        lambda path: spanwatch.Estimator.train(BRIDGE, prior=spanwatch.Prior(chance=[0.1, 0.2])),
    ],
)
def test_an_argument_that_would_be_misread_is_refused(call, tmp_path):
    with pytest.raises(spanwatch.SpanwatchError):
        call(tmp_path / "out.csv")
