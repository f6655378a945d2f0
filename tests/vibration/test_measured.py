"""Measured records, which are read in place and are not part of the project."""

import pytest

from spanwatch import assess, learn_baseline, read


@pytest.fixture(scope="module")
def frame(measured):
    def state(name):
        return read(measured / "six_storey_frame" / f"{name}.csv", rate=200)

    baseline = learn_baseline(state("intact").rows(2000, 17_000))
    return lambda name: assess(baseline, state(name).rows(17_000, 25_000))


def test_the_intact_frame_is_healthy(frame):
    assert frame("intact").verdict == "healthy"


def test_deep_cuts_are_found(frame):
    assert frame("deep_cuts").verdict == "damaged"


@pytest.mark.parametrize("state", ["light_cut", "deep_cuts"])
def test_cuts_score_highest_on_the_lowest_floors(frame, state):
    """Whether the light cut passes the threshold is a narrow matter, which validation/measured.py reports."""
    assert set(max(frame(state).pairs, key=lambda pair: pair.score).between) <= {"A1a", "A1b", "A2a", "A2b"}


def test_score_and_severity_rise_with_the_cuts(frame):
    intact, light, deep = map(frame, ["intact", "light_cut", "deep_cuts"])
    assert intact.score < light.score < deep.score
    assert light.severity < deep.severity


@pytest.mark.parametrize(("learned", "judged"), [([5], 2), ([5], 8), ([2, 8], 5)])
def test_another_shaker_level_is_not_damage(measured, learned, judged):
    def level(volts):
        return read(measured / "bookshelf" / f"intact_{volts}V.npy", rate=1600)

    assert assess(learn_baseline(map(level, learned)), level(judged)).verdict == "healthy"


@pytest.mark.parametrize("day", ["08-01", "08-02", "08-03"])
def test_a_held_out_day_of_telegraph_road_is_healthy_and_its_broken_sensor_is_named(measured, day):
    paths = sorted((measured / "telegraph_road").glob("*.npz"))
    baseline = learn_baseline(read(path) for path in paths if day not in path.name)
    assert list(baseline.left_out) == ["c114"]
    assert {assess(baseline, read(path)).verdict for path in paths if day in path.name} == {"healthy"}


@pytest.mark.parametrize(("rows", "learned"), [(6000, 20), (15_000, 1)])
@pytest.mark.long
def test_the_machinery_of_palisaden_is_neither_damage_nor_a_fault(measured, rows, learned):
    whole = read(measured / "palisaden" / "first_45_minutes.npy", rate=100)
    records = [whole.rows(start, start + rows) for start in range(0, whole.length, rows)]
    baseline = learn_baseline(records[:learned])
    assert {assess(baseline, record).verdict for record in records[learned:]} == {"healthy"}


def test_one_blow_shows_the_damage_at_patna(measured):
    before, after = (read(measured / "patna_hammer" / f"{state}.xlsx") for state in ("undamaged", "damaged"))
    found = assess(learn_baseline(before), after)
    assert (found.verdict, found.faulty_sensors) == ("damaged", ())
