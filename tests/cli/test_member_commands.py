"""The commands that join vibration and a model. The demo's baseline has one."""

import pytest

import spanwatch
from spanwatch.examples.building import building
from spanwatch.examples.static import simulate_test


def test_the_baseline_shows_its_pairs_of_modes(demo):
    assert "Mode Measured (Hz) As drawn (Hz) MAC Calibrated (Hz) MAC" in " ".join(demo[1].stdout.split())


def test_a_model_that_does_not_match_writes_no_baseline(run, folder, tmp_path):
    spanwatch.write_model(
        building().model_copy(update={"masses": dict.fromkeys(building().masses, 200)}), tmp_path / "m.toml"
    )
    result = run("baseline", "simulated_sound_01.csv", "--model", tmp_path / "m.toml", "-o", tmp_path / "out")
    assert (result.exit_code, "Check its units" in result.stderr, (tmp_path / "out").exists()) == (2, True, False)


def test_a_line_has_the_keys_of_a_load_test(run, folder):
    (line,) = run("assess", "simulated.baseline", "simulated_new_c.csv", "--json").lines
    assert (line["unobservable"], line["indistinguishable"]) == ([], [])
    assert set(line["members"]["storey4"]) == {"loss", "interval", "probability"}
    assert line["members"]["storey4"]["loss"] == pytest.approx(0.3, abs=0.03)


def test_together_gives_one_line_beside_those_of_bad_files(run, folder, tmp_path):
    files = "simulated_new_b.csv", "absent.csv", "simulated_new_c.csv"
    result = run("assess", "simulated.baseline", *files, "--together", "--json", "--report", tmp_path / "page.html")
    error, line = result.lines
    assert (result.exit_code, error["file"], line["verdict"]) == (2, "absent.csv", "damaged")
    assert 0.15 < line["members"]["storey4"]["loss"] < 0.3
    assert "storey4 has lost" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert run("assess", "simulated.baseline", "simulated_new_a.csv", "--together").exit_code == 0
    assert run("assess", "simulated.baseline", "simulated_new_b.csv", "--together").exit_code == 3


def test_together_needs_a_model(run, folder, baseline, tmp_path):
    spanwatch.save_baseline(baseline, tmp_path / "plain")
    result = run("assess", tmp_path / "plain", "simulated_new_a.csv", "--together")
    assert (result.exit_code, "--model" in result.stderr) == (2, True)


def test_a_load_test_joins_the_records(run, folder, tmp_path):
    model = spanwatch.Structure.from_dict(dict(building()) | {"cases": {"pull": [{"node": "floor6", "fx": 1e6}]}})
    spanwatch.save_estimator(spanwatch.Estimator.train(model), tmp_path / "estimator")
    spanwatch.write_readings({"today": simulate_test(model, {"storey4": 0.3})}, tmp_path / "readings.csv")
    test = "--load-test", tmp_path / "estimator", tmp_path / "readings.csv"
    _, joined = run("assess", "simulated.baseline", "simulated_new_c.csv", *test, "--json").lines
    assert (joined["test"], joined["verdict"]) == ("today, with the vibration", "damaged")
    assert joined["members"]["storey4"]["loss"] == pytest.approx(0.3, abs=0.03)


def test_a_plan_of_accelerometers_is_a_model_that_can_be_used(run, folder, tmp_path):
    options = "--sensors", 3, "-o", tmp_path / "planned.toml", "--report", tmp_path / "plan.html", "--json"
    (line,) = run("plan", "simulated_building.toml", *options).lines
    assert list(spanwatch.read_model(tmp_path / "planned.toml").gauges) == list(line["planned"]["gauges"])
    assert len(line["planned"]["gauges"]) == 3
    assert "3 accelerometer(s)" in (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert run("plan", "simulated_building.toml", "--sensors", 30).exit_code == 2
