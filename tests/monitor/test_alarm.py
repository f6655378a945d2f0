import numpy as np
import pytest
import scipy.signal

from spanwatch.monitor.alarm import AlarmState


def line(scores, verdict="healthy", faults=()):
    pairs = [{"between": (str(index), str(index + 1)), "score": score} for index, score in enumerate(scores)]
    named = [{"name": name, "fault": "dead"} for name in faults]
    return {
        "verdict": verdict,
        "method": "neighbours",
        "overall_score": 0,
        "threshold": 4,
        "pairs": pairs,
        "faulty_sensors": named,
    }


def states(lines, years=20):
    state = AlarmState()
    return [state := state.after(each, 600 * index, 600, years) for index, each in enumerate(lines)]


def test_one_wild_record_raises_nothing_but_a_lasting_change_does_and_is_dated():
    assert not any(state.raised for state in states([line([0, 500])] + [line([0, 0])] * 5))
    found = states([line([0, 0])] * 10 + [line([3, 6])] * 6)
    assert [state.raised for state in found[10:]] == [False] * 2 + [True] * 4
    assert (found[-1].place, found[-1].began) == ("1 and 2", 6000)


def test_the_alarm_ends_with_the_change_but_not_with_the_data():
    damaged = [line([40, 0])] * 50
    assert not states(damaged + [line([0, 0])] * 20)[-1].raised
    assert states(damaged + [{"error": "unreadable"}, line([], "inconclusive")] * 20)[-1].raised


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
