import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np

import spanwatch


def test_the_demo_sets_each_finding_beside_the_truth(demo):
    _, result = demo
    assert result.exit_code == 0
    assert "not measurements" in result.stdout
    rows = [" ".join(line.split()) for line in result.stdout.splitlines() if line.startswith("  simulated_new")]
    assert "sound healthy" in rows[0]
    assert "between floor3 and floor4 damaged between floor3 and floor4" in rows[2]


def test_json_lines_have_the_fixed_keys_and_the_order_of_the_input(run, folder):
    files = ["simulated_new_c.csv", "simulated_new_a.csv"]
    result = run("assess", "simulated.baseline", *files, "--json")
    assert (result.exit_code, [line["file"] for line in result.lines]) == (3, files)
    line = result.lines[0]
    assert {"verdict", "score", "threshold", "locations", "faulty_sensors", "reason", "fuzzy"} <= set(line)
    assert line["locations"][0]["between"] == ["floor3", "floor4"]
    assert line["score"] >= line["locations"][0]["score"] > line["threshold"]
    assert set(line["fuzzy"]["sensors"]["floor1"]) == {"r", "limits", "centroid_distance"}
    assert set(line["fuzzy"]["dsf"][0]) == {"between", "value"}
    assert run("assess", "simulated.baseline", *files, "--json").stdout == result.stdout


def test_one_bad_file_does_not_stop_the_rest(run, folder):
    result = run("assess", "simulated.baseline", "absent.csv", "simulated_new_a.csv", "--json")
    assert result.exit_code == 2
    assert set(result.lines[0]) == {"file", "error"}
    assert result.lines[1]["verdict"] == "healthy"


def test_a_file_without_a_rate_needs_one_except_in_assess(run, folder, tmp_path):
    for name in ("sound_01", "new_a"):
        np.save(tmp_path / name, spanwatch.read(f"simulated_{name}.csv").samples)
    learn = "baseline", tmp_path / "sound_01.npy", "-o", tmp_path / "b"
    refused = run(*learn)
    assert (refused.exit_code, (tmp_path / "b").exists()) == (2, False)
    assert "--rate" in refused.stderr
    assert run(*learn, "--rate", 100).exit_code == 0
    result = run("assess", tmp_path / "b", tmp_path / "new_a.npy")
    assert result.exit_code == 0
    assert "100 Hz is assumed from the baseline" in result.stdout


def test_options_reach_the_baseline(run, folder, tmp_path):
    (tmp_path / "layout.csv").write_text("floor3,floor1\n")
    options = ["--method", "fuzzy", "--order", 8, "--window", 300, "--overlap", 0.25, "--false-alarm-rate", 0.05]
    options += ["--channels", "floor1,floor3", "--layout", tmp_path / "layout.csv", "--json"]
    (line,) = run("baseline", *folder.glob("*sound*"), "-o", tmp_path / "b", *options).lines
    expected = {"method": "fuzzy", "order": 8, "window": 300, "overlap": 0.25, "false_alarm_rate": 0.05}
    assert line.items() >= (expected | {"pairs": [["floor3", "floor1"]]}).items()


def test_a_record_is_never_overwritten_by_a_baseline(run, folder):
    first, *others = sorted(folder.glob("*sound*"))
    before = first.read_bytes()
    result = run("baseline", "-o", first, *others)
    assert (result.exit_code, first.read_bytes()) == (2, before)


def test_a_record_given_as_the_baseline_is_refused(run, folder):
    result = run("assess", "simulated_new_a.csv", "simulated_new_b.csv")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "not a Spanwatch baseline" in result.stderr


def test_inspect_flags_a_dead_channel_and_prints_names_as_text(run, tmp_path):
    (path := tmp_path / "a.csv").write_text("[red]a\x1b[2J,b\n0.5,1.0\n0.7,1.0\n0.1,1.0\n")
    result = run("inspect", path, "--rate", 10)
    assert result.exit_code == 3
    assert "[red]a?[2J" in result.stdout
    (line,) = run("inspect", path, "--rate", 10, "--json").lines
    assert [channel["fault"] for channel in line["channels"]] == [None, "dead"]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "spanwatch", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "assess" in result.stdout
    assert not any(library in result.stderr for library in ("numpy", "numba", "polars"))


def test_the_example_script_finds_its_damage(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "vibration.py"))
    assert "damaged ('floor3', 'floor4')" in capsys.readouterr().out
