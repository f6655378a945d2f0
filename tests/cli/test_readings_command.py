import runpy
from pathlib import Path

import numpy as np
import pytest

import spanwatch
from spanwatch.examples.static import footbridge

EXAMPLE = Path(__file__).parents[2] / "examples" / "openlab.py"
MODEL = EXAMPLE.with_suffix(".toml")


@pytest.fixture
def logger(tmp_path, monkeypatch):
    """The example's girder under 80 kN. One gauge reads metres, downwards."""
    monkeypatch.chdir(tmp_path)
    exact = spanwatch.predict_readings(spanwatch.read_model(MODEL), {})["jacks"]
    load = np.repeat([0, 0.8, 0], 80)[:, None] + np.random.default_rng(0).normal(0, 0.001, (240, 5))
    samples = np.c_[np.arange(240) / 2, load * [*np.multiply(list(exact.values()), [1, 1, -0.001]), 100, 0]]
    np.savetxt("day.csv", samples, delimiter=",", comments="", header="time [s],span1,span2,L*4 CH=2,F,temperature")
    return exact


def test_a_record_becomes_the_readings_of_a_model(run, logger):
    options = "--model", MODEL, "--gauge", "at_load=L*4 CH=2*-1000", "--load", "F", "--nominal", "jacks=100"
    result = run("loadtest", "readings", "day.csv", "-o", "out.csv", *options)
    assert result.exit_code == 0
    assert "(unloaded)" in result.stdout
    written = spanwatch.read_readings("out.csv")["day"]["jacks"]
    assert {gauge: written[gauge] for gauge in logger} == pytest.approx(logger, rel=0.003)
    assert all(0 < written[f"noise:{gauge}"] < 0.01 for gauge in logger)


def test_a_bad_file_does_not_stop_the_rest(run, logger):
    result = run("loadtest", "readings", "absent.csv", "day.csv", "-o", "out.csv", "--json")
    assert result.exit_code == 2
    assert "absent.csv" in result.lines[0]["error"]
    assert list(result.lines[1]["plateaus"][0]["readings"]) == ["span1", "span2", "L*4 CH=2", "F"]
    assert list(spanwatch.read_readings("out.csv")) == ["day"]


def test_a_dead_gauge_needs_attention(run, logger):
    result = run("loadtest", "readings", "day.csv", "-o", "out.csv", "--channels", "span1,temperature", "--json")
    assert result.exit_code == 3
    assert result.lines[0]["readings"]["plateau1"]["temperature"] is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--cases", "a,b"], "day.csv: it has 1 loaded plateau(s), at 4"),
        (["--model", MODEL, "--cases", "jack"], "Did you mean 'jacks'"),
        (["--gauge", "sag"], "--gauge cannot use"),
        (["--holds", "0:30"], "--holds cannot use"),
        (["--load", "F", "--nominal", "9 kN"], "--nominal cannot use"),
        (["-o", "day.csv"], "would be lost"),
        (["-o", "day.csv", "--overwrite"], "would be lost"),
    ],
)
def test_bad_input_writes_nothing(run, logger, options, message):
    result = run("loadtest", "readings", "day.csv", "-o", "out.csv", *options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("out.csv").exists()


def test_the_openlab_example_goes_from_raw_files_to_a_report(measured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(EXAMPLE), str(measured / "openlab_load_test")])
    estimates = runpy.run_path(str(EXAMPLE))["estimates"]
    assert [found.verdict for found in estimates] == ["damaged", "damaged"]
    assert "Max Herbers" in Path("openlab.html").read_text(encoding="utf-8")


def test_a_channels_unit_reaches_the_estimate(run, tmp_path):
    structure, path = footbridge(), tmp_path / "readings.csv"
    scales = {name: (1e-3, "mm") if gauge.node else (1e-6, "microstrain") for name, gauge in structure.gauges.items()}
    levels = np.zeros((7, len(scales)))
    levels[1::2] = [list(row.values()) for row in spanwatch.predict_readings(structure, {"deck1": 0.3}).values()]
    samples = levels.repeat(40, axis=0) + np.random.default_rng(0).normal(0, 1e-3, (280, 7)) * abs(levels).max(axis=0)
    header = ",".join(f"{name} [{unit}]" for name, (_, unit) in scales.items())
    np.savetxt(
        tmp_path / "log.csv", samples / [s for s, _ in scales.values()], delimiter=",", comments="", header=header
    )
    run("loadtest", "readings", tmp_path / "log.csv", "--rate", 1, "--cases", "left,middle,right", "-o", path, "--json")
    found = spanwatch.Estimator.train(structure).estimate(spanwatch.read_readings(path)["log"])
    assert found.members["deck1"].loss == pytest.approx(0.3, abs=0.02)
