import numpy as np
import pytest

from spanwatch.vibration.detection.thresholds import Expectation, Limits


@pytest.mark.parametrize(("blocks", "tests"), [(5, 1), (8, 11), (40, 18)])
def test_limits_keep_the_false_alarm_rate_however_few_the_blocks(blocks, tests):
    draws = np.random.default_rng(0).normal(size=(4000, blocks + 1, tests))
    alarms = [Limits.learn(draw[1:], 0.05).margin(draw[0]).max() > 0 for draw in draws]
    assert 0.015 < np.mean(alarms) < 0.06


def test_a_longer_record_is_expected_to_keep_the_drift_and_lose_the_chance():
    expectation = Expectation.learn(changes=np.full((5, 1), 0.3), chances=np.full((5, 1), 0.1))
    assert expectation.of(np.array([0.1])) == pytest.approx(0.3)
    assert expectation.of(np.array([0.0])) == pytest.approx(0.2)
    assert expectation.of(np.array([0.2])) == pytest.approx(0.6)
