import csv
from pathlib import Path

import numpy as np
import pytest
import scipy.signal

import spanwatch

RATE = 40
SENSORS = "name,x,y,z,direction,length,mass\nA,0,0,0,z,,\nB,10,0,0,z,,\nstay,5,0,4,z,50,40\nspare,9,9,9,x,,\n"


def resonance(frequency, damping, rng):
    pole = np.exp(2 * np.pi * frequency / RATE * (1j - damping))
    response = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, rng.standard_normal(300 * RATE))
    return response / response.std()


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    """A deck with modes at 3.1 and 7 Hz, of which the second file lacks the first, and a stay that carries 1.6 MN."""
    folder, rng = tmp_path_factory.mktemp("modes"), np.random.default_rng(0)
    for name, first in (("a.csv", 1), ("b.csv", 0)):
        one, two = first * resonance(3.1, 0.02, rng), resonance(7, 0.02, rng)
        stay = sum(resonance(2 * number, 0.005, rng) for number in range(1, 7))
        samples = np.column_stack([one + two, one - two, stay + 0.5 * one, np.full(len(one), 12 + first)])
        samples += 0.03 * rng.standard_normal(samples.shape)
        np.savetxt(folder / name, samples, "%.4f", ",", header="A,B,stay,Temperature", comments="")
    (folder / "sensors.txt").write_text(SENSORS)
    (folder / "weather.txt").write_text("file,humidity\nb,\na,60\n")
    return folder


@pytest.fixture
def modes(run, records, monkeypatch):
    monkeypatch.chdir(records)
    return lambda *arguments: run("modes", *arguments, "--rate", RATE)


def near(line, frequency):
    (mode,) = (mode for mode in line["modes"] if abs(mode["frequency"] / frequency - 1) < 0.02)
    return mode


def test_json_tracks_modes_past_a_bad_file(modes):
    result = modes("a.csv", "gone.csv", "b.csv", "--sensors", "sensors.txt", "--conditions", "weather.txt", "--json")
    first, bad, second = result.lines
    assert (result.exit_code, set(bad)) == (2, {"file", "error"})
    assert near(first, 7)["track"] == near(second, 7)["track"]
    assert near(first, 3.1)["track"] not in [mode["track"] for mode in second["modes"]]
    assert list(near(first, 7)["shape"]) == ["A", "B", "stay"]
    assert first["conditions"] == pytest.approx({"humidity": 60, "Temperature": 13}, abs=0.01)
    assert list(second["conditions"]) == ["Temperature"]
    (cable,) = first["cables"]
    assert (cable["sensor"], cable["force"]) == ("stay", pytest.approx(1.6e6, rel=0.02))


def test_people_get_tables(modes):
    result = modes("a.csv", "--sensors", "sensors.txt")
    assert result.exit_code == 0
    for words in ("Frequency (Hz)", "Damping (%)", "±", "Force (kN)", "not as sensors: Temperature"):
        assert words in result.stdout


def test_a_band_and_channels(modes):
    (line,) = modes("a.csv", "--band", "5:", "--channels", "B,A", "--json").lines
    assert [list(mode["shape"]) for mode in line["modes"]] == [["B", "A"]]
    assert line["cables"] == []
    narrow = modes("a.csv", "--band", "1:5", "--sensors", "sensors.txt")
    assert (narrow.exit_code, "No force for stay" in narrow.stdout, "wider --band" in narrow.stdout) == (0, True, True)


@pytest.mark.parametrize("band", ["5", "9:2", "a:b", "-1:4", "1:2:3"])
def test_a_bad_band_is_one_error(modes, band):
    result = modes("a.csv", "b.csv", "--band", band)
    assert (result.exit_code, result.stderr.count("Error: --band")) == (2, 1)


def test_a_channel_that_the_table_lacks(modes, tmp_path):
    (tmp_path / "few.csv").write_text(SENSORS.replace("B,", "b2,"))
    result = modes("a.csv", "--sensors", tmp_path / "few.csv")
    assert result.exit_code == 2
    assert "a.csv: the sensors table has no row for the channel B." in result.stderr


def test_the_csv_and_the_report_replace_only_their_own(modes, tmp_path):
    outputs = "--csv", tmp_path / "modes.csv", "--report", tmp_path / "modes.html"
    assert modes("a.csv", *outputs).exit_code == 0
    result = modes("a.csv", "b.csv", "--sensors", "sensors.txt", "--json", *outputs)
    rows = list(csv.DictReader((tmp_path / "modes.csv").read_text().splitlines()))
    expected = [(line["file"], mode["track"], mode["shape"]["B"]) for line in result.lines for mode in line["modes"]]
    assert [(row["file"], int(row["track"]), float(row["shape:B"])) for row in rows] == expected
    assert {row["harmonic"] for row in rows if row["cable"] == "stay"} >= {"2", "3", "4"}
    assert "against Temperature" in (tmp_path / "modes.html").read_text("utf-8")

    before = Path("b.csv").read_bytes()
    for option in ("--csv", "--report"):
        assert "would be lost" in modes("a.csv", option, "b.csv").stderr
    assert Path("b.csv").read_bytes() == before
    assert "named twice" in modes("a.csv", "--csv", tmp_path / "one", "--report", tmp_path / "one").stderr


def test_diagrams_can_be_dropped(records):
    (found,) = spanwatch.identify_files(spanwatch.RecordFile(records / "a.csv", RATE), diagrams=False)
    assert (found.fdd, len(found.poles)) == (None, 0)
