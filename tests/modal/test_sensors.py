import json
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import spanwatch
from spanwatch import Sensors, SpanwatchError

HEADER = "name,x,y,z,direction"


def placed(points, direction="z", **more):
    x, y, z = np.array(points, dtype=float).T
    names = [f"S{number}" for number in range(len(x))]
    return Sensors.of(pl.DataFrame({"name": names, "x": x, "y": y, "z": z, "direction": direction, **more}))


def numbered(sensors):
    return {(int(a[1:]), int(b[1:])) for a, b in sensors.pairs()}


def read(tmp_path, text):
    (tmp_path / "sensors.csv").write_text(text, encoding="utf-8")
    return spanwatch.read_sensors(tmp_path / "sensors.csv")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("z", [0, 0, 1]),
        ("+Y", [0, 1, 0]),
        *((cell, [-1, 0, 0]) for cell in ("-x", "'-x", "−x", "=-X", "x-")),
        *((cell, [0.6, 0, -0.8]) for cell in ("3 0 -4", '"3,0,-4"', '"(3, 0, −4)"', '"3;0;-4"', '"0,6 0 -0,8"')),
    ],
)
def test_directions(tmp_path, cell, expected):
    sensors = read(tmp_path, f"{HEADER}\nA,1,2,3,{cell}\nB,0,0,0,z\n")
    np.testing.assert_allclose(sensors.directions[0], expected)
    assert sensors.positions[0].tolist() == [1, 2, 3]


def test_a_spreadsheet_with_units_and_decimal_commas(tmp_path):
    header = "Name;X [m];Y [m];Z [m];Direction;Length [m];Mass per length [kg/m]"
    sensors = read(tmp_path, f"{header}\n01;1,5;0;0;z;;\n02;3;0;2;z;80,5;41\n")
    assert sensors.names == ("01", "02")
    np.testing.assert_equal([sensors.lengths, sensors.masses], [[np.nan, 80.5], [np.nan, 41]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,x,y,direction\nA,0,0,z", "no column z"),
        (f"{HEADER}\nA,0,0,0,up", "line 2: the direction of A is 'up'"),
        (f"{HEADER}\nA,0,0,0,0 0 0", "the direction of A"),
        (f"{HEADER}\nA,0,0,0,z\na,1,0,0,z", "line 3 names 'a' again"),
        (f"{HEADER}\nA,0,,0,z", "A lacks a coordinate"),
        (f"{HEADER},length\nA,0,0,0,z,80", "positive mass"),
        (f"{HEADER},length,mass\nA,0,0,0,z,long,heavy", "'length' holds words"),
    ],
)
def test_bad_tables(tmp_path, text, message):
    with pytest.raises(SpanwatchError, match=f"sensors.csv: .*{message}"):
        read(tmp_path, text)


def test_frames_and_json_give_the_table_back():
    sensors = placed([[0, 0, 0], [1, 2, 3]], ["-y", "0.6 0 0.8"], length=[None, 80.0], mass=[None, 40.0])
    stored = json.loads(json.dumps(sensors.to_dict(), allow_nan=False))
    indexed = pd.DataFrame(sensors.to_frame().to_dict(as_series=False)).set_index("name")
    for again in (Sensors.from_dict(stored), Sensors.of(sensors.to_frame()), spanwatch.read_sensors(indexed)):
        assert again.to_dict() == stored


def test_select():
    sensors = placed([[0, 0, 0], [1, 0, 0], [2, 0, 0]])
    assert sensors.select(["s2", "S0"]).positions[:, 0].tolist() == [2, 0]
    with pytest.raises(SpanwatchError, match="no row for the channel N1"):
        sensors.select(["S0", "N1"])


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_a_line_is_a_chain_and_twin_girders_a_ladder(scale):
    assert numbered(placed([[scale * x, 0, 0] for x in (0, 9, 1, 30)])) == {(0, 2), (1, 2), (1, 3)}
    ladder = placed(scale * np.array([[x, y, 0] for y in (0, 6) for x in (0, 10, 20)]))
    assert numbered(ladder) == {(0, 1), (1, 2), (3, 4), (4, 5), (0, 3), (1, 4), (2, 5)}


@pytest.mark.parametrize("width", [1, 60])
def test_a_ladder_has_no_diagonals_however_narrow_or_wide(width):
    ladder = placed([[x, y, 0] for y in (0, width) for x in (0, 10, 20)])
    assert numbered(ladder) == {(0, 1), (1, 2), (3, 4), (4, 5), (0, 3), (1, 4), (2, 5)}


def test_only_like_directions_pair():
    floors = placed([[0, 0, z] for z in (3, 3, 6, 6, 9, 9)], ["x", "y", "-x", "y", "x", "y"])
    assert numbered(floors) == {(0, 2), (2, 4), (1, 3), (3, 5)}


def test_sensors_at_one_point():
    assert numbered(placed([[0, 0, 0]] * 4)) == {(0, 1), (1, 2), (2, 3)}
    assert numbered(placed([[x, 0, 0] for x in (0, 1, 1, 2)])) == {(0, 1), (1, 2), (2, 3)}
    crowd = placed([[0, 0, 0]] * 20 + [[5, 0, 0]] * 20).pairs()
    assert max(Counter(name for pair in crowd for name in pair).values()) <= 12
    assert placed([[0, 0, 0]]).pairs() == []


def test_different_cables_are_not_neighbours():
    cables = {"length": [None, 80.0, 80.0, 95.0, None], "mass": [None, 40.0, 40.0, 40.0, None]}
    assert numbered(placed([[x, 0, 0] for x in range(5)], **cables)) == {(0, 4), (1, 2)}
