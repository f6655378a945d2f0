import pytest


def test_simulated_records_go_through_baseline_and_assess_with_their_conditions(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate = "simulate", "building", "-o", "trial", "--name"
    assert run(*simulate, "undamaged", "--records", 16, "--temperature", "0:30", "--snr", "22:30").exit_code == 0
    run(*simulate, "cracked", "--damage", "storey5=0.2", "--fault", "floor1=clipped")
    run(*simulate, "frozen", "--temperature", -25)
    undamaged = sorted(tmp_path.glob("trial/undamaged_*.csv"))
    learned = run("baseline", *undamaged, "-o", "baseline", "--conditions", "trial/undamaged.conditions.txt")
    assert "of 16 undamaged blocks raise an alarm" in learned.stdout

    def judged(name, conditions):
        return run(
            "assess",
            "baseline",
            f"trial/{name}_001.csv",
            "--conditions",
            f"trial/{conditions}.conditions.txt",
            "--json",
        ).lines[0]

    cracked = judged("cracked", "cracked")
    assert cracked["locations"][0]["between"] == ["floor4", "floor5"]
    assert cracked["faulty_sensors"] == [{"name": "floor1", "fault": "clipped"}]
    assert judged("frozen", "frozen")["verdict"] == "inconclusive"
    assert "no line for trial/frozen_001.csv" in judged("frozen", "undamaged")["error"]
    assert "exists already" in run(*simulate, "frozen").stderr


def test_traffic_on_the_road_bridge_draws_its_ranges_and_lists_its_sensors(run, tmp_path):
    simulate = "simulate", "road-bridge", "--load", "traffic", "--records", 2, "--seconds", 5, "--temperature", "0:30"
    site = "--hour", "0:24", "--noise", 0.002, "--warmer", "north=-3:3,south=1", "--clock-offsets", "S2=0.003"
    first, second = run(*simulate, *site, "-o", tmp_path, "--json").lines
    assert (first["noise"], first["snr"], first["clock_offsets"]) == (0.002, None, {"S2": 0.003})
    assert first["hour"] != second["hour"]
    assert first["warmer"]["north"] != second["warmer"]["north"]
    assert run(*simulate, "-o", tmp_path / "plain", "--json").lines[1]["temperature"] == second["temperature"]
    assert len(list(tmp_path.glob("*.csv"))) == 2
    sensors = (tmp_path / "simulated.sensors.txt").read_text().splitlines()
    assert (len(sensors), sensors[:2]) == (15, ["name,x,y,z,direction", "N1,9.0,3.5,0.0,z"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--snr", "loud"], "a range such as"),
        (["--damping", 2], "damping ratio"),
        (["--seconds", 1e9], "length in seconds"),
        (["--fault", "floor1=ded"], "Did you mean 'dead'"),
        (["--case", "wind"], "no load case"),
        (["--load", "traffic"], "needs a lane"),
        (["--flow", 3], "--flow and --hour describe traffic"),
        (["--noise", 0.1, "--snr", 20], "Give only one"),
        (["--warmer", "3"], "NAME=VALUE"),
        (["--clock-offsets", "floor1=soon"], "a range such as"),
    ],
)
def test_bad_settings_are_refused_and_nothing_is_written(run, tmp_path, options, message):
    result = run("simulate", "building", "-o", tmp_path, *options)
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_reproduce_sets_our_figures_beside_the_published_ones(run, tmp_path):
    lines = run("reproduce", "--only", "tunnel", "--report", tmp_path / "studies.html", "--json").lines
    assert [line["published"] for line in lines if "Table 2" in line["study"]][1] == "0.21, detected"
    assert [line["ours"] for line in lines if "default" in line["study"]][1:] == ["damaged in 10/10"] * 3
