import numpy as np
import pytest

import spanwatch
from spanwatch import Record, SpanwatchError, find_readings

MODEL = """
materials.steel = { E = 200e9 }
sections.girder = { A = 0.1, I = 0.02 }
nodes = { A = [0, 0], B = [10, 0], C = [20, 0] }
members.left = { nodes = ["A", "B"], material = "steel", section = "girder" }
members.right = { nodes = ["B", "C"], material = "steel", section = "girder" }
supports = { A = ["ux", "uy"], C = ["uy"] }
gauges.a = { node = "B", measures = "uy" }
gauges.b = { node = "A", measures = "rz" }
crossings.north = { axles = [1e5], path = ["left", "right"], step = 2.0 }
crossings.south = { axles = [1e5], path = ["left", "right"], step = 2.0 }
"""
ONCE = {0: -4, 20: -4, 35: 8, 60: 24, 80: 24}


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model.toml").write_text(MODEL)
    return spanwatch.read_model(tmp_path / "model.toml")


def lines(x):
    return np.c_[np.interp(x, [0, 10, 20], [0, 1, 0]), np.sin(np.pi * np.clip(x / 20, 0, 1))]


def crawl(route=ONCE, rate=50, weight=1.0):
    """Gauge a has a corner at midspan. Both vibrate and drift, and x is an encoder's position."""
    t = np.arange(0, max(route), 1 / rate)
    x = np.interp(t, list(route), list(route.values()))
    gauges = weight * lines(x) * (1 + 0.03 * np.sin(25 * t))[:, None] + 2e-4 * t[:, None]
    gauges += np.random.default_rng(0).normal(3, 0.005, gauges.shape)
    return Record(np.c_[gauges, x // 0.05 * 0.05], rate, ["a", "b", "x"])


def check(found, crossing="north", weight=1.0):
    rows = [found.readings[f"{crossing}@{x}"] for x in range(2, 20, 2)]
    errors = np.abs([[row["a"], row["b"]] for row in rows] - weight * lines(np.arange(2, 20, 2)))
    assert errors.max() < 0.015
    assert (errors < 4 * np.array([[row["noise:a"], row["noise:b"]] for row in rows])).all()
    assert not found.warnings


@pytest.mark.parametrize(
    ("route", "passes"),
    [
        (ONCE, 1),
        ({0: 0, 20: 0, 30: 7, 50: 7, 55: 4, 75: 24, 90: 24}, 1),
        ({**ONCE, 110: -4, 130: -4}, 2),
        ({**ONCE, 80.01: -4, 100: -4, 130: 24, 150: 24}, 2),
    ],
    ids=["once", "stops and backs up", "returns", "encoder reset"],
)
def test_a_position_channel_gives_influence_lines(model, route, passes):
    record = crawl(route)
    record.samples[::173, 0] = 50
    found = find_readings(record, ["north"], model=model, position="x")
    check(found)
    assert len(found.passes) == passes


def test_marks_and_clicks_allow_for_a_stop():
    record = crawl({0: -4, 20: -4, 29: 5, 49: 5, 68: 24, 90: 24})
    marks = {24 + x + 20 * (x > 5): x for x in range(0, 22, 2)}
    check(find_readings(record, ["north"], gauges=["a", "b"], marks=marks, step=2))
    record.samples[:, 2] = np.isin(record.times // 1, list(marks))
    check(find_readings(record, ["north"], clicker="x", spacing=2, step=2))
    record.samples[record.times // 1 == 58, 2] = 0
    with pytest.raises(SpanwatchError, match="click seems to be missing"):
        find_readings(record, clicker="x", spacing=2, step=2)


def test_passes_that_disagree_are_counted():
    found = find_readings([crawl(), crawl(weight=0.8)], ["north"], position="x", step=2)
    assert [found.readings["north@10"][key] for key in ("b", "noise:b")] == pytest.approx([0.9, 0.1], abs=0.01)
    assert "disagree" in found.warnings[0]


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        (crawl({0: 8, 20: 24, 40: 24}), {}, "has no zero"),
        (crawl(rate=1), {}, "too fast for the sampling rate"),
        (crawl({0: -4, 20: -4, 40: 16, 60: 16}), {}, "needs 2 to 18"),
        (crawl(), {"position": ("x", 3.28)}, "position's unit"),
        (crawl(), {"marks": {20: 0, 60: 20}}, "Give one of"),
    ],
)
def test_a_doubtful_crawl_is_refused(model, record, options, message):
    with pytest.raises(SpanwatchError, match=message):
        find_readings(record, ["north"], model=model, **{"position": "x"} | options)


@pytest.mark.parametrize("shortest", [0.2, 1, 5, 20])
@pytest.mark.parametrize("seconds", [30, 300])
def test_the_plateau_search_recognises_a_crawl(seconds, shortest):
    with pytest.raises(SpanwatchError, match="give its `position=`, `marks=`"):
        find_readings(crawl({0: -4, 20: -4, seconds + 20: 24, seconds + 40: 24}), gauges=["b"], shortest=shortest)


def test_a_file_for_each_lane_makes_one_test(run, model, tmp_path):
    files = [tmp_path / "north.csv", tmp_path / "south.csv"]
    for file, weight in zip(files, (1, 0.5), strict=True):
        crawl(weight=weight).to_frame().write_csv(file)
    options = "--model", tmp_path / "model.toml", "--position", "x*1", "--test", "spring"
    assert run("loadtest", "readings", *files, "-o", tmp_path / "out.csv", *options).exit_code == 0
    (test,) = spanwatch.read_readings(tmp_path / "out.csv").values()
    assert list(test) == list(model.load_cases)
    assert test["south@10"]["b"] == pytest.approx(0.5, abs=0.01)
