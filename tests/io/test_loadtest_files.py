import pandas as pd
import pytest

from spanwatch import SpanwatchError, predict_readings, read_model, read_readings

MODEL = """
[materials.steel]
E = 200e9
[sections.column]
A = 1.5e-2
I = 3.3e-4
[nodes]
A = [0, 0]
B = [0, 3]
C = [6, 3]
[members]
left = { nodes = ["A", "B"], material = "steel", section = "column" }
top = { nodes = ["B", "C"], material = "steel", section = "column" }
[supports]
A = ["ux", "uy", "rz"]
C = ["uy"]
[cases]
wind = [{ node = "B", fx = 50e3 }]
deck = [{ member = "top", wy = -50e3 }]
[gauges]
sway = { node = "B", measures = "ux" }
tilt = { node = "B", measures = "rz" }
[uncertainty]
relative = 0.01
"""


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"[gauges]": "[guages]"}, "'guages' is not a known key. Did you mean 'gauges'"),
        ({'measures = "ux"': 'mesures = "ux"'}, "gauges.sway: 'mesures' .* Did you mean 'measures'"),
        ({'["B", "C"]': '["B", "D"]'}, "members.top: there is no node 'D'"),
        ({'member = "top"': 'member = "tpo"'}, "cases.deck: there is no member 'tpo'. Did you mean 'top'"),
        ({"[materials.steel]": "[materials.Steel]"}, "no material 'steel'. Did you mean 'Steel'"),
        ({"C = [6, 3]": "C = [0, 3]"}, "members.top: its length is zero"),
        ({"C = [6, 3]": "C = [6, 3, 0]"}, "nodes.C: it has 3 coordinates"),
        ({"E = 200e9": "E = 0"}, "materials.steel.E: it should be greater than 0"),
        ({"E = 200e9": "E = nan"}, "materials.steel.E: it should be a finite number"),
        ({"E = 200e9": ""}, "materials.steel.E: it is missing"),
        ({"I = 3.3e-4": ""}, "a beam needs I"),
        ({"A = 1.5e-2": "A = 1,5e-2"}, "not valid TOML.*line 5"),
        ({"fx = 50e3": "fz = 50e3"}, "cases.wind: a plane model has no 'fz'"),
        ({"wy = -50e3": "fy = -50e3"}, "cases.deck.#1: .*`fraction`"),
        ({"relative = 0.01": "relative = 2"}, "uncertainty.relative: it should be less than 1"),
        ({'["ux", "uy", "rz"]': '["uy"]'}, "mechanism: node . moves in ux"),
        ({"C = [6, 3]": "C = [6, 3]\nlost = [9, 9]"}, "mechanism: node lost moves in u"),
        ({'C = ["uy"]': "", '["B", "C"],': '["B", "C"], hinges = ["start"],'}, "mechanism: node C moves in uy"),
        (
            {'"B"], m': '"B"], hinges = ["end"], m', '"C"], m': '"C"], type = "bar", m'},
            "gauges.tilt: node B turns freely",
        ),
    ],
)
def test_a_faulty_model_is_refused_with_place_and_cause(tmp_path, edits, message):
    text = MODEL
    for old, new in edits.items():
        text = text.replace(old, new)
    (path := tmp_path / "model.toml").write_text(text)
    with pytest.raises(SpanwatchError, match=message):
        predict_readings(read_model(path))


def test_a_model_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "plain.toml").write_text(MODEL)
    (tmp_path / "notepad.toml").write_bytes(MODEL.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_model(tmp_path / "notepad.toml") == read_model(tmp_path / "plain.toml")


@pytest.mark.parametrize(
    "text",
    [
        "test,case,sway,tilt\n01,wind,0.5,-2\n01,deck,1.5,3\n",
        "Load test;;;\n Test ; CASE ;Sway [m];tilt\n01;Wind;0,5;-2\n;deck;1,5;3\n",
        "test,case,gauge,value\n01,wind,sway,0.5\n01,wind,tilt,-2\n01,deck,sway,1.5\n01,deck,tilt,3\n",
    ],
)
def test_readings_in_any_layout(tmp_path, text):
    (path := tmp_path / "readings.csv").write_text(text)
    unit = {"unit:sway": "m"} if "[m]" in text else {}
    expected = {"wind": {"sway": 0.5, "tilt": -2} | unit, "deck": {"sway": 1.5, "tilt": 3} | unit}
    assert read_readings(path) == {"01": expected}


def test_readings_from_a_frame_without_a_test_column():
    assert read_readings(pd.DataFrame({"case": ["wind"], "sway": [0.5]})) == {"test": {"wind": {"sway": 0.5}}}


def test_a_case_given_twice_is_refused(tmp_path):
    (path := tmp_path / "readings.csv").write_text("case,sway\nwind,0.5\nwind,0.6\n")
    with pytest.raises(SpanwatchError, match=r"readings\.csv: line 3 repeats the case 'wind'"):
        read_readings(path)


@pytest.mark.parametrize("mark", ["OVF", "over range", ">50"])
def test_a_gauge_out_of_range_is_not_taken_for_a_remark(tmp_path, mark):
    (path := tmp_path / "readings.csv").write_text(f"case,sag,tilt,remark\ntruck,{mark},0.1,over the pier\n")
    with pytest.raises(SpanwatchError, match=f"line 2, column sag: '{mark}' is not a number"):
        read_readings(path)


def test_a_test_spelled_in_two_ways_is_one():
    frame = pd.DataFrame({"test": ["\u00c9t\u00e9", "e\u0301te\u0301"], "case": ["a", "b"], "sag": [1.0, 2.0]})
    assert read_readings(frame) == {"\u00c9t\u00e9": {"a": {"sag": 1}, "b": {"sag": 2}}}
