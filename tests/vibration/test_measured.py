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
