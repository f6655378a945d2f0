import runpy
from pathlib import Path

import numpy as np
import pytest

import spanwatch
from spanwatch.loadtest.forward.model_response import ModelResponse

pytestmark = pytest.mark.usefixtures("folder")


def test_the_demo_sets_the_estimate_beside_the_truth(demo):
    (row,) = (" ".join(line.split()) for line in demo[1].stdout.splitlines() if line.startswith("  autumn"))
    assert row.startswith("autumn deck1 25%, brace2 35% damaged: deck1 2")


def test_predict_prints_a_line_per_case(run):
    undamaged, damaged = (
        run("loadtest", "predict", "footbridge.toml", *more, "--json") for more in ([], ["--damage", "deck1=0.5"])
    )
    assert [line["case"] for line in undamaged.lines] == ["left", "middle", "right"]
    assert damaged.lines[0]["gauges"]["slide_B"] == pytest.approx(2 * undamaged.lines[0]["gauges"]["slide_B"])


@pytest.mark.parametrize("damage", ["deck1=20", "deck1=0,2", "deck9=0.2", "deck1", "deck1=-0.1", "deck1=nan"])
def test_bad_damage_is_refused(run, damage):
    result = run("loadtest", "predict", "footbridge.toml", "--damage", damage)
    assert (result.exit_code, result.stdout) == (2, "")


def test_estimate_has_the_fixed_keys_and_one_bad_test_stops_nothing(run, tmp_path):
    result = run("loadtest", "estimate", "simulated.estimator", "simulated_readings.csv", "--json")
    assert (result.exit_code, [line["verdict"] for line in result.lines]) == (3, ["healthy", "damaged"])
    assert {"test", "verdict", "members", "indistinguishable", "unobservable", "reason"} <= set(result.lines[0])
    assert set(result.lines[0]["members"]["deck1"]) == {"loss", "interval", "probability"}

    header, *rows = Path("simulated_readings.csv").read_text().splitlines()
    (path := tmp_path / "readings.csv").write_text("\n".join([header, rows[0].replace("spring,left", "x,lift"), *rows]))
    spoiled = run("loadtest", "estimate", "simulated.estimator", path, "--json")
    assert (spoiled.exit_code, spoiled.lines[1:]) == (2, result.lines)
    assert "no load case 'lift'" in spoiled.lines[0]["error"]


def test_loss_is_measured_from_the_reference(run, tmp_path):
    header, *rows = Path("simulated_readings.csv").read_text().splitlines()
    (path := tmp_path / "autumn.csv").write_text("\n".join([header, *rows[3:]]))
    result = run("loadtest", "estimate", "simulated.estimator", path, "--reference", path)
    assert result.exit_code == 0
    assert "autumn: HEALTHY" in result.stdout


def test_the_papers_method_reports_mse_and_r(run, tmp_path):
    result = run(
        "loadtest", "train", "footbridge.toml", "-o", tmp_path / "e", "--method", "paper", "--share", 1e-4, "--json"
    )
    assert result.lines[0]["training"]["samples"] == 159
    assert 0.5 < result.lines[0]["testing"]["r"] < 1


def test_a_baseline_is_no_estimator(run):
    result = run("loadtest", "estimate", "simulated.baseline", "simulated_readings.csv")
    assert result.exit_code == 2
    assert "not a Spanwatch estimator" in result.stderr


def test_the_example_script_finds_its_damage(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "loadtest.py"))
    assert "Stiffness was lost in span2 (" in capsys.readouterr().out


def test_plan_writes_a_model_and_keeps_an_existing_one(run, tmp_path):
    command = "loadtest", "plan", "footbridge.toml", "--gauges", 4, "--nodes", "B,C,D", "-o", tmp_path / "planned.toml"
    (line,) = run(*command, "--json").lines
    assert list(spanwatch.read_model(tmp_path / "planned.toml").gauges) == list(line["planned"]["gauges"])
    assert (len(line["planned"]["gauges"]), line["present"]["detectable"]["post2"]) == (4, None)
    assert "would be lost" in run(*command).stderr
    assert "named twice" in run(*command, "--overwrite", "--report", tmp_path / "planned.toml").stderr
    assert "not seen" in run(*command, "--overwrite").stdout


def test_the_list_of_scenarios_comes_back_as_an_estimator(run, tmp_path):
    table, saved = tmp_path / "scenarios.csv", tmp_path / "estimator"
    run("loadtest", "scenarios", "footbridge.toml", "--count", 80, "-o", table)
    train = "loadtest", "train", "--scenarios", table, "-o", saved, "--relative-noise", 0.01
    assert "no readings" in run(*train).stderr

    header, *rows = table.read_text().splitlines()
    losses = np.array([row.split(",")[1:14] for row in rows], dtype=float)
    readings = ModelResponse(spanwatch.read_model("footbridge.toml")).scenarios(losses)
    np.savetxt(table, np.column_stack([range(80), losses, readings]), "%.6g", ",", header=header, comments="")
    assert "no gauge 'sag'" in run(*train, "--absolute-noise", "sag=1e-6").stderr
    assert run(*train, "--absolute-noise", "1e-6,strain_brace1=1e-7").exit_code == 0
    result = run("loadtest", "estimate", saved, "simulated_readings.csv", "--json", "--report", tmp_path / "page.html")
    assert [line["verdict"] for line in result.lines] == ["healthy", "damaged"]
    assert "Scenario table" in (tmp_path / "page.html").read_text(encoding="utf-8")
