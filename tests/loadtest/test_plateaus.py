import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import lfilter

import spanwatch
from spanwatch import Record, SpanwatchError, find_readings

SHAPE = np.array([1.0, -0.4, 250.0])


def logged(levels, hold=60, ramp=10, noise=0.003, offset=0.0, seed=0, rate=5):
    """Gauges a, b and c, and a load. Hold i begins at i × (hold + ramp) seconds."""
    knots = np.r_[0, np.tile([hold, ramp], len(levels)).cumsum()[:-1]]
    load = np.interp(np.arange(0, knots[-1], 1 / rate), knots, np.repeat(levels, 2))
    noisy = load[:, None] + np.random.default_rng(seed).normal(offset, noise, (len(load), 4))
    return Record(noisy * [*SHAPE, 100], rate, ["a", "b", "c", "load"])


def read(record, *cases, **options):
    return find_readings(record, cases or None, **{"gauges": ["a", "b", "c"]} | options)


def levels_of(found, gauge="a"):
    return [plateau.readings[gauge] for plateau in found.plateaus]


@pytest.mark.parametrize("load", [None, "load"])
@pytest.mark.parametrize("ramp", [0.1, 10, 120])
@pytest.mark.parametrize(
    "levels", [[0, 1, 0], [0, 0.5, 0, 1, 0], [0, 0.25, 0.5, 1, 0.5, 0], [0, 1, 0, -1, 0], [0, 0.5, 1]]
)
def test_each_load_is_read(levels, ramp, load):
    found = read(logged(levels, ramp=ramp), load=load)
    assert levels_of(found) == pytest.approx([level for level in levels if level], abs=0.005)
    assert len(found.unloaded) == levels.count(0)
    assert not found.warnings


def test_a_long_hold_does_not_hide_the_short_steps_to_it():
    record = logged([0, 0, 0, 0, 0, 0.25, 0.5, 0.75, *[1] * 15, 0], hold=30)
    assert levels_of(read(record)) == pytest.approx([0.25, 0.5, 0.75, 1], abs=0.005)


def test_a_truck_that_moves_one_gauge_at_a_time():
    sags = np.repeat(np.pad(np.eye(3), ((1, 1), (0, 0))), 50, axis=0) + np.random.default_rng(0).normal(
        7, 0.01, (250, 3)
    )
    found = find_readings(Record(sags, 1), ["left", "middle", "right"])
    assert [list(plateau.readings.values()) for plateau in found.plateaus] == pytest.approx(np.eye(3), abs=0.01)


def test_drift_spikes_dropouts_and_a_passing_car_leave_the_readings_right():
    record = logged([0, 1, 0, 0.5, 0], offset=3)
    record.samples[:, :3] += 0.05 * np.outer(record.times / record.duration, SHAPE)
    record.samples[::37, 0] = 900
    record.samples[560:580, 1] = np.nan
    record.samples[1250:1265, :3] += 0.3 * SHAPE
    found = read(record)
    assert [list(plateau.readings.values()) / SHAPE for plateau in found.plateaus] == pytest.approx(
        np.outer([1, 0.5], [1, 1, 1]), abs=0.003
    )


@pytest.mark.parametrize("memory", [0, 0.9])
def test_the_stated_noise_is_that_of_the_readings(memory):
    scores = []
    for seed in range(6):
        record = logged([0, 1] * 4 + [0], noise=0, seed=seed)
        shocks = np.random.default_rng(seed).normal(0, 0.002, record.samples.shape) * [*SHAPE, 1]
        record.samples[:] += lfilter([1], [1, -memory], shocks, axis=0)
        for plateau in read(record).plateaus:
            scores.extend((list(plateau.readings.values()) - SHAPE) / list(plateau.noise.values()))
    assert 0.7 < np.sqrt(np.mean(np.square(scores))) < 1.3


def test_a_coarse_gauge_is_no_surer_than_its_step():
    record = logged([0, 0.93, 0], noise=0.001)
    record.samples[:, 0] = record.samples[:, 0].round(1)
    (plateau,) = read(record).plateaus
    assert plateau.readings["a"] == pytest.approx(0.9)
    assert 0.03 < plateau.noise["a"] < 0.05


def test_dead_and_clipped_gauges_give_no_reading():
    record = logged([0, 0.5, 1, 0])
    record.samples[:, 1] = 2.0
    record.samples[:, 2] = record.samples[:, 2].clip(max=200)
    found = read(record)
    assert np.isnan(levels_of(found, "b")).all()
    assert levels_of(found, "c") == pytest.approx([125, np.nan], rel=0.01, nan_ok=True)
    assert "No reading was taken from b, c" in found.warnings[0]


def test_permanent_set_is_told_and_the_zero_can_be_chosen():
    record = logged([0, 1, 0])
    record.samples[:, 0] += 0.2 * np.maximum.accumulate(record.samples[:, 3]) / 100
    line, before, after = (read(record, load="load", zero=zero) for zero in ("line", "before", "after"))
    assert [*levels_of(line), *levels_of(before), *levels_of(after)] == pytest.approx([1.1, 1.2, 1], abs=0.01)
    assert line.plateaus[0].noise["a"] == pytest.approx(0.1, abs=0.01)
    assert "zero of a shifted" in line.warnings[0]


def test_a_gauge_that_moves_under_a_steady_load_is_told():
    record = logged([0, 1, 0])
    record.samples[500:650, 0] += 0.5
    assert "reading of a moved" in read(record, load="load").warnings[0]


def test_a_plateau_made_by_one_gauge_is_told():
    record = logged([0, 1, 0])
    record.samples[500:650, 0] += 0.5
    assert "Only a sets 10" in read(record).warnings[0]


def test_a_record_may_begin_loaded():
    record = logged([1, 0, 0.5, 0])
    for options in ({}, {"load": "load"}):
        assert levels_of(read(record, **options)) == pytest.approx([1, 0.5], abs=0.005)


@pytest.mark.parametrize(
    ("levels", "offset", "cause"),
    [
        ([1, 0, 0.5, 0], 3, "never read zero"),
        ([1, 0, 0.5, 0, 0.7, 0, 1], 3, "another state more often"),
        ([0, 1, 0.12], 0, "a light load, or a zero that moved"),
    ],
)
def test_a_doubtful_zero_is_asked_for(levels, offset, cause):
    record = logged(levels, offset=offset)
    with pytest.raises(SpanwatchError, match=rf"{cause}.*The holds are at 0-5\d"):
        read(record)
    found = read(record, unloaded=[70 * at + 30 for at, level in enumerate(levels) if not level])
    assert levels_of(found) == pytest.approx([level for level in levels if level], abs=0.005)


def test_cases_are_mapped_scaled_and_averaged():
    record = logged([0, 0.4, 0, 0.7, 0, 0.8, 1, 0])
    options = {"gauges": {"sag": ("A", -0.001), "tilt": "b"}, "load": "load"}
    found = read(record, "near", "-", "Near", "far", nominal={"near": 50, "far": 200}, **options)
    assert list(found.readings) == ["near", "far"]
    assert [found.readings["near"]["sag"], found.readings["far"]["tilt"]] == pytest.approx([-0.0005, -0.8], rel=0.005)
    assert 0 < found.readings["near"]["noise:sag"] < found.plateaus[0].noise["sag"]
    assert not found.warnings
    assert "repeats of 'near' disagree" in read(record, "near", "-", "near", "far", **options).warnings[0]


def test_holds_may_be_given_or_limited():
    record = logged([0, 0.5, 1, 1, 0])
    assert levels_of(read(record, shortest=100)) == pytest.approx([1], abs=0.005)
    assert levels_of(read(record, holds=[(0, 50), (80, 120)])) == pytest.approx([0.5], abs=0.005)


@pytest.mark.parametrize(
    ("levels", "options", "message"),
    [
        ([0, 0.5, 1, 0], {"cases": ["one"]}, r"2 loaded plateau\(s\), at 7\d.*, 14\d.* for 1 case"),
        ([0, 0], {}, "no step"),
        ([0.5, 1], {"load": "load"}, "never rests at zero"),
        ([1, 0], {"zero": "before"}, "no unloaded hold comes before"),
        ([0, 1], {"nominal": 5}, "needs a measured one"),
        ([0, 1], {"load": "load", "nominal": -5}, "unit and sign"),
        ([0, 1], {"load": "load", "nominal": {"other": 5}}, "no nominal load"),
        ([0, 1], {"unloaded": [900]}, "no hold is at 900"),
        ([0, 1], {"holds": [(0, 50), (40, 90)]}, "without overlap"),
        ([0, 1], {"gauges": ["d"]}, "no channel d"),
    ],
)
def test_what_cannot_be_read_is_refused(levels, options, message):
    with pytest.raises(SpanwatchError, match=message):
        find_readings(logged(levels), **options)


@pytest.mark.parametrize("samples", [[1.0], np.zeros(500), np.arange(500.0)])
def test_a_record_without_holds_is_refused(samples):
    with pytest.raises(SpanwatchError, match="a hold with load and one without"):
        find_readings(Record(samples, 10))


def test_an_empty_load_channel_is_named():
    record = logged([0, 1, 0])
    record.samples[:, 3] = np.nan
    with pytest.raises(SpanwatchError, match="no sample in load"):
        read(record, load="load")


def test_noise_and_empty_cells_survive_the_readings_file(tmp_path):
    path = tmp_path / "readings.csv"
    spanwatch.write_readings({"t": {"-x": {"a": 1, "noise:a": 0.1}, "y": {"b": 2, "a": np.nan}}}, path)
    assert path.read_text().splitlines() == ["test,case,a,noise:a,b", "t,'-x,1.0,0.1,", "t,y,,,2.0"]
    assert spanwatch.read_readings(path)["t"]["-x"] == pytest.approx({"a": 1, "noise:a": 0.1, "b": np.nan}, nan_ok=True)
    path.write_text("case,gauge,Noise,value\nwind,sag,0.5,3\n")
    assert spanwatch.read_readings(path) == {"test": {"wind": {"sag": 3, "noise:sag": 0.5}}}


def test_the_weather_is_not_a_gauge():
    found = find_readings(Record(logged([0, 1, 0]).samples, 5, ["a", "b", "air temperature", "load"]), load="load")
    assert list(found.plateaus[0].readings) == ["a", "b"]
    assert "Not read as gauges: air temperature." in found.notes


def test_a_plateau_that_noise_hides_is_not_passed_over():
    """The search alone drops the plateau at 899-1055 s of this record, which has 2 to 6% noise."""
    study = runpy.run_path(str(Path(__file__).parents[2] / "validation" / "plateaus.py"))
    record = study["logged"](1017, "jacks", study["TROUBLES"], noise=(0.02, 0.06))[0]
    with pytest.raises(SpanwatchError, match="not clear whether the load is held"):
        find_readings(record, gauges=record.names[:-1])
