"""Long simulated records of a building, judged block by block."""

import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from spanwatch import Record, SpanwatchError, assess, learn_baseline, vibration_charts
from spanwatch.examples.building import building, building_record
from spanwatch.report.style import RED
from spanwatch.simulation.sensor_faults import with_fault
from spanwatch.simulation.simulator import Simulator
from spanwatch.vibration.decision import decided
from spanwatch.vibration.examination import examined
from spanwatch.vibration.long_records.pooling import BlockSum
from spanwatch.vibration.long_records.timeline import JudgedBlock, combined
from spanwatch.vibration.results import Assessment, Location


@pytest.fixture(scope="module")
def hour():
    return building_record(seconds=3600, seed=1)


def ending_in(record, tail):
    return replace(record, samples=np.vstack([record.samples[: -len(tail)], tail]))


def test_a_undamaged_record_is_healthy_under_a_threshold_raised_for_its_blocks(baseline, hour):
    found = assess(baseline, hour)
    assert (found.verdict, found.onset, len(found.stretches)) == ("healthy", None, 32)
    assert (found.stretches[0].start, found.stretches[-1].end) == (0, pytest.approx(3600))
    assert found.stretches[0].threshold > found.threshold > assess(baseline, hour.rows(0, 6000)).threshold


def test_a_record_far_longer_than_the_baselines_is_not_held_to_a_finer_limit(baseline):
    """Chance, which hid some of the weather in the baseline's records, hides none in their sum."""
    features = baseline.healthy.longest_record
    longer = (replace(features, segments=features.segments * n) for n in (1, 4, 400))
    scores = [baseline.detector().weigh(each, None).score for each in longer]
    assert scores[0] < scores[1] == scores[2]


def test_a_late_change_shows_with_its_time_and_place(baseline, hour):
    record = ending_in(hour, building_record({3: 0.2}, seconds=112.5, seed=2).samples)
    found = assess(baseline, record)
    assert (found.verdict, found.onset, found.locations[0].between) == ("damaged", 3487.5, ("floor2", "floor3"))
    assert "from 0:58:08 to the end" in found.reason

    assert vibration_charts(baseline, found)["timeline"].figure.data[1].marker.color.count(RED) == 1

    dated = assess(baseline, replace(record, start=datetime(2026, 5, 1), breaks=[1000], pauses=[600]))
    assert "from 2026-05-01 01:08:07 to the end" in dated.reason
    assert json.loads(json.dumps(dated.to_dict(), allow_nan=False))["stretches"][-1]["time"][:16] == "2026-05-01T01:08"


def test_a_sensor_that_dies_late_is_named_and_a_brief_fault_is_only_noted(baseline, hour):
    samples = hour.samples.copy()
    samples[-12_000:, 1], samples[22_500:33_750, 4] = 0, np.nan
    found = assess(baseline, replace(hour, samples=samples))
    assert (found.verdict, [fault.name for fault in found.faulty_sensors]) == ("sensor_fault", ["floor2"])
    assert "floor5 (gaps) from 0:03:45 to 0:05:38" in found.notes[-1]


def test_an_earthquake_does_not_hide_the_damage_that_follows(baseline, hour):
    record = ending_in(hour, building_record({3: 0.2}, seconds=900, seed=2).samples)
    record.samples[258_750:270_000] *= 100
    found = assess(baseline, record)
    assert (found.verdict, found.onset) == ("damaged", 2700)
    assert assess(baseline, record.rows(258_750)).verdict == "damaged"


def test_the_papers_rules_need_three_blocks_in_a_row(baseline, hour):
    fuzzy = replace(baseline, settings=replace(baseline.settings, method="fuzzy"))
    gross = building_record({1: 0.8, 3: 0.8, 5: 0.8}, seconds=337.5, seed=2).samples
    assert assess(fuzzy, ending_in(hour, gross)).onset == 3262.5
    assert "Nothing can be said from 0:56:15 to the end" in assess(fuzzy, ending_in(hour, gross[11_250:])).reason


def test_quiet_hours_raise_no_alarm(baseline, hour):
    noise = np.random.default_rng(0).normal(size=(90_000, 6)) * hour.samples.std(axis=0) / 30
    found = assess(baseline, ending_in(hour, noise))
    assert (found.verdict, "Nothing can be said from 0:45:00 to the end" in found.reason) == ("healthy", True)


def test_a_record_whose_later_half_is_only_noise_is_not_healthy(baseline, hour):
    noise = np.random.default_rng(0).normal(size=(225_000, 6)) * hour.samples.std(axis=0) / 30
    assert assess(baseline, ending_in(hour, noise)).verdict == "inconclusive"


def test_a_gain_that_changes_midway_is_not_damage(baseline, hour):
    assert assess(baseline, ending_in(hour, hour.samples[180_000:] * [1, 1, 2, 1, 1, 1])).verdict == "healthy"


@pytest.mark.parametrize("seconds", [390, 1800])
def test_a_sudden_frost_is_not_damage(baseline, hour, seconds):
    frost = Simulator(building(6)).record(seconds, temperature=-60, seed=2)
    assert assess(baseline, ending_in(hour, frost.samples)).verdict == "inconclusive"


def test_the_sum_of_the_blocks_shows_a_slight_change_more_clearly_than_they_do(baseline):
    total, scores = BlockSum(8), []
    for seed in range(8):
        seen = examined(baseline, building_record({3: 0.05}, seed=seed).samples, np.empty(0), frozenset(), False)
        scores.append(decided(baseline, seen).pairs[1].score)
        total.add(seen)
    pairs = decided(baseline, total.largest()).pairs
    assert pairs[1].score == max(pair.score for pair in pairs) > np.mean(scores)


@pytest.mark.parametrize(("trace", "verdict"), [(2.0, "damaged"), (0.0, "healthy")])
def test_a_change_in_the_sum_alone_is_damage_of_unknown_onset_if_the_blocks_bear_a_trace(baseline, trace, verdict):
    def found(verdict, score):
        pairs = (Location(("floor2", "floor3"), score, True),)
        figures = {"score": score, "threshold": 4.0, "overall_score": 0.0, "windows_used": 9, "windows_dropped": 0}
        return Assessment(file="", verdict=verdict, reason="", pairs=pairs, locations=pairs * (score > 4), **figures)

    blocks = [JudgedBlock(found("healthy", trace), 60.0 * at, 60.0 * at + 60, None) for at in range(8)]
    whole = combined(blocks, found("damaged", 9.0), baseline)
    assert (whole.verdict, whole.onset) == (verdict, None)


def test_a_fault_in_the_last_block_alone_is_named(baseline, hour):
    last = with_fault(hour.rows(-11_250), "floor3", "clipped")
    found = assess(baseline, ending_in(hour, last.samples))
    assert (found.verdict, [fault.name for fault in found.faulty_sensors]) == ("sensor_fault", ["floor3"])


def test_a_path_is_no_record(baseline):
    with pytest.raises(SpanwatchError, match="give a record"):
        assess(baseline, "today.csv")


def test_a_time_that_cannot_be_judged_is_stated(baseline, hour):
    found = assess(baseline, ending_in(hour, np.full((22_500, 6), np.nan)))
    assert (found.verdict, "Nothing can be said from 0:56:15 to the end" in found.reason) == ("sensor_fault", True)
    for lost, verdict in ((22_500, "healthy"), (270_000, "sensor_fault")):
        samples = np.vstack([np.full((lost, 6), np.nan), hour.samples[lost:]])
        assert assess(baseline, replace(hour, samples=samples)).verdict == verdict
    assert assess(baseline, replace(hour, samples=0 * hour.samples)).verdict == "inconclusive"


def test_one_long_record_teaches_the_weather_from_its_slow_channel():
    undamaged = Simulator(building(4))

    def day(temperatures, seed):
        samples = np.vstack(
            [undamaged.record(1311, temperature=t, seed=seed + n).samples for n, t in enumerate(temperatures)]
        )
        slow = Record(np.repeat(temperatures, 1311), 1, ["temperature"])
        return Record(samples, 100, slow=[slow])

    baseline = learn_baseline(day(np.linspace(0, 30, 8), 0), slow_conditions=["temperature"])
    assert baseline.healthy.records == 8
    assert np.ptp([block.conditions for block in baseline.healthy.blocks]) == pytest.approx(30, abs=0.1)
    assert assess(baseline, day([5.0, 12, 19, 26], 20)).verdict == "healthy"
