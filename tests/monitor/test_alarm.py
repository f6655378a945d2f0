import numpy as np
import pytest
import scipy.signal
import scipy.stats

from spanwatch.monitor.alarm import DRIFT, VARIANCE, AlarmState, limit


def line(scores, verdict=None, faults=()):
    pairs = [{"between": (str(index), str(index + 1)), "score": score} for index, score in enumerate(scores)]
    top = max(pairs, key=lambda pair: pair["score"])
    return {
        "verdict": verdict or ("damaged" if top["score"] > 4 else "healthy"),
        "method": "neighbours",
        "score": top["score"],
        "overall_score": 0,
        "threshold": 4,
        "pairs": pairs,
        "locations": [top | {"distinct": True}] * bool(top["score"] > 4),
        "faulty_sensors": [{"name": name, "fault": "dead"} for name in faults],
    }


def states(lines, years=20):
    state = AlarmState()
    return [state := state.after(each, 600 * index, 600, years) for index, each in enumerate(lines)]


def test_one_wild_record_raises_nothing_but_a_lasting_change_does_and_is_dated():
    assert not any(state.raised for state in states([line([0, 500])] + [line([0, 0])] * 5))
    found = states([line([0, 0])] * 10 + [line([3, 6])] * 6)
    assert [state.raised for state in found[10:]] == [False] * 2 + [True] * 4
    assert (found[-1].episode.places, found[-1].episode.began) == (["1 and 2"], 6000)
    assert AlarmState.from_json(found[-1].to_json()) == found[-1]


@pytest.mark.parametrize(("scores", "places"), [([0, 3, 2, -1], ["1 and 2"]), ([2.8, 3, 2.9, 2.7], [])])
def test_a_change_too_slight_for_one_record_has_a_place_unless_it_is_even(scores, places):
    assert states([line(scores)] * 20)[-1].episode.places == places


def test_the_alarm_ends_with_the_change_but_not_with_the_data():
    damaged = [line([40, 0])] * 50
    assert not states(damaged + [line([0, 0])] * 20)[-1].raised
    assert states(damaged + [{"error": "unreadable"}, line([0, 0], "inconclusive")] * 20)[-1].raised


@pytest.mark.parametrize(("seconds", "years"), [(600, 20), (3600, 1), (86_400, 20)])
def test_the_limit_gives_the_stated_run_length_in_an_exact_markov_chain(seconds, years):
    """Brook and Evans's chain, on 600 levels between zero and the limit."""
    width = limit(seconds, 1, years) / 599.5
    levels, step = width * np.arange(600), scipy.stats.norm(-DRIFT, np.sqrt(VARIANCE))
    moves = np.diff(step.cdf(levels + width / 2 - levels[:, None]), prepend=0)
    run_length = np.linalg.solve(np.eye(600) - moves, np.ones(600))[0]
    assert run_length == pytest.approx(years * 365.25 * 86_400 / seconds, rel=0.15)


def test_scores_that_persist_like_weather_keep_the_mean_time_between_false_alarms():
    """A tenth of a year is 5,260 records, so 20,000 may raise about four alarms."""
    rng = np.random.default_rng(0)
    slow = scipy.signal.lfilter([np.sqrt(1 - 0.99**2)], [1, -0.99], rng.normal(size=(20_000, 6)), axis=0)
    raised = [state.raised for state in states(map(line, 0.5 * slow + 0.87 * rng.normal(size=slow.shape)), years=0.1)]
    assert np.sum(np.diff(np.array(raised, dtype=int)) > 0) <= 4


@pytest.mark.parametrize("trouble", [line([0], "sensor_fault", ["deck"]), {"error": "unreadable"}])
def test_a_trouble_takes_three_records_to_begin_and_three_to_end(trouble):
    pattern = [1, 0, 1, 1, 1, 0, 1, 0, 0, 0]
    found = states([trouble if bad else line([0]) for bad in pattern])
    assert [len(state.troubles) for state in found] == [0, 0, 0, 0, 1, 1, 1, 1, 1, 0]
    assert states([trouble, trouble, line([0])] * 3)[-1].troubles
