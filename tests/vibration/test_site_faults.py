"""Clocks, machinery, loggers, cold and earthquakes, on simulated records of an eight-storey building."""

from dataclasses import replace

import numpy as np
import pytest

from spanwatch import Record, Simulator, assess, learn_baseline, load_baseline, save_baseline
from spanwatch.examples.building import building, building_record
from spanwatch.examples.cable_stayed import cable_stayed_bridge, deck_member
from spanwatch.simulation import site_effects as site
from spanwatch.simulation.sensor_faults import with_fault

TOWER = building(8)


def record(seed, damage=None, temperature=15.0, **options):
    made = Simulator(TOWER, damage).record(120, load="coloured", temperature=temperature, seed=seed, **options)
    return replace(made, slow=(Record([temperature] * 2, 0.01, ["temperature"]),))


@pytest.fixture(scope="module")
def tower():
    temperatures = np.random.default_rng(0).uniform(5, 25, 24)
    return learn_baseline(record(100 + seed, temperature=each) for seed, each in enumerate(temperatures))


def faults(found):
    return [(fault.name, fault.fault) for fault in found.faulty_sensors]


@pytest.mark.parametrize("sensor", ["floor1", "floor4"])
@pytest.mark.parametrize("late", [0.001, -0.01, 0.03])
def test_a_clock_offset_is_named_and_damage_is_placed_through_it(tower, sensor, late):
    found = assess(tower, record(1, clock_offsets={sensor: late}))
    assert (found.verdict, faults(found)) == ("sensor_fault", [(sensor, "clock offset")])
    assert float(found.notes[-1].split()[-2]) == pytest.approx(1000 * late, abs=0.4)
    found = assess(tower, record(2, {"storey5": 0.1}, clock_offsets={sensor: late}))
    assert (found.verdict, found.locations[0].between) == ("damaged", ("floor4", "floor5"))


def test_a_second_logger_that_is_late_is_named_whole(tower):
    late = ["floor6", "floor7", "floor8"]
    found = assess(tower, record(3, clock_offsets=dict.fromkeys(late, 0.02)))
    assert (found.verdict, faults(found)) == ("sensor_fault", [(name, "clock offset") for name in late])


def test_clocks_that_always_jitter_are_corrected_and_not_named():
    rng = np.random.default_rng(0)

    def jittering(seed, damage=None):
        return record(seed, damage, clock_offsets=dict(zip(TOWER.gauges, rng.uniform(-0.005, 0.005, 8), strict=True)))

    baseline = learn_baseline(map(jittering, range(20)))
    assert [assess(baseline, jittering(30 + seed)).verdict for seed in range(4)] == ["healthy"] * 4
    assert assess(baseline, jittering(40, {"storey5": 0.15})).locations[0].between == ("floor4", "floor5")


def test_cold_excuses_only_a_common_shift(tower):
    assert assess(tower, record(4, temperature=-1)).verdict == "inconclusive"
    found = assess(tower, record(4, {"storey4": 0.5}, temperature=-1))
    assert (found.verdict, found.locations[0].between) == ("damaged", ("floor3", "floor4"))
    assert "Add such records" not in found.reason


@pytest.mark.parametrize("seed", range(4))
def test_machinery_is_noted_and_hides_no_damage(tower, seed):
    found = assess(tower, site.with_machinery(record(seed), np.random.default_rng(seed)))
    assert (found.verdict, "as of machinery" in found.notes[-1]) == ("healthy", True)
    found = assess(tower, site.with_machinery(record(seed, {"storey4": 0.2}), np.random.default_rng(seed)))
    assert (found.verdict, found.locations[0].between) == ("damaged", ("floor3", "floor4"))


def test_hum_on_one_sensor_is_no_fault(tower):
    assert assess(tower, with_fault(record(5), "floor5", "hum")).verdict == "healthy"


@pytest.mark.parametrize("spoil", [site.frozen, site.looped, site.interpolated])
def test_filled_samples_are_gaps_and_a_record_that_is_mostly_those_is_not_healthy(tower, spoil):
    found = assess(tower, spoil(record(6), 0.3, 0.55))
    assert (found.verdict, found.windows_dropped > 10) == ("healthy", True)
    found = assess(tower, spoil(record(6), 0.2, 1))
    assert (found.verdict, "check the logger" in found.reason) == ("inconclusive", True)
    assert assess(tower, spoil(record(6, {"storey4": 0.3}), 0.2, 1)).verdict == "damaged"


@pytest.mark.parametrize("snr", [16, 6])
def test_more_noise_costs_sensitivity_and_is_not_damage(tower, snr):
    found = assess(tower, record(7, snr=snr))
    assert (found.verdict, found.sensitivity > assess(tower, record(7)).sensitivity) == ("healthy", True)
    assert assess(tower, record(7, {"storey4": 0.3}, snr=snr)).verdict == "damaged"


def test_an_earthquake_is_an_event_and_another_unit_is_not(tower):
    shaken = site.with_earthquake(record(8), Simulator(TOWER).truth(), np.random.default_rng(0))
    found = assess(tower, shaken)
    assert (found.verdict, found.event > 10, "event" in found.reason) == ("inconclusive", True, True)
    found = assess(tower, replace(record(8), samples=1000 * record(8).samples))
    assert (found.verdict, found.event) == ("healthy", None)


def test_a_long_record_is_healthy_only_if_it_goes_on_after_the_event(baseline):
    calm = building_record(seconds=600, seed=1)
    shaken = site.with_earthquake(building_record(seed=2), Simulator(building()).truth(), np.random.default_rng(0))
    for parts, verdict in (((shaken, calm), "healthy"), ((calm, shaken), "inconclusive")):
        found = assess(baseline, replace(calm, samples=np.vstack([part.samples for part in parts])))
        assert (found.verdict, found.event > 10, "An event shook" in found.reason) == (verdict, True, True)


def test_damage_below_the_lowest_sensor_is_not_put_between_the_next_two(tower):
    found = assess(tower, record(9, {"storey1": 0.2}))
    assert (found.locations[0].between, "at or beyond floor1" in found.reason) == (("floor1", "floor1"), True)
    assert assess(tower, record(9, {"storey2": 0.2})).locations[0].between == ("floor1", "floor2")


@pytest.mark.parametrize("loss", [0.05, 0.2, 0.4])
def test_an_even_loss_has_no_place(tower, loss):
    found = assess(tower, record(10, dict.fromkeys(TOWER.members, loss)))
    assert (found.verdict, any(place.distinct for place in found.locations)) == ("damaged", False)


def test_healthy_says_what_would_have_shown_and_that_holds(tower):
    found = assess(tower, record(11))
    assert f"about {100 * found.sensitivity:.2g}%" in found.reason
    assert found.sensitivity == pytest.approx(tower.sensitivity, rel=0.5)
    verdicts = [
        [assess(tower, record(s, {f"storey{s}": k * found.sensitivity})).verdict for s in (3, 5, 6)] for k in (0.2, 1.5)
    ]
    assert verdicts == [["healthy"] * 3, ["damaged"] * 3]


def test_a_saved_baseline_gives_the_same_evidence(tower, tmp_path):
    save_baseline(tower, tmp_path / "baseline")
    damaged = record(12, {"storey4": 0.1}, clock_offsets={"floor7": 0.01})
    assert assess(load_baseline(tmp_path / "baseline"), damaged) == assess(tower, damaged)


@pytest.mark.parametrize("force", [0.95, 0.5])
@pytest.mark.long
def test_a_stay_that_loses_force_is_damage_at_that_stay(force):
    rng, fundamentals = np.random.default_rng(3), np.array([1.49, 1.29, 1.2, 2.69])

    def stays(force=1.0):
        return site.stay_record(fundamentals * rng.normal(1, 0.003) * np.sqrt([1, force, 1, 1]), rng, seconds=200)

    baseline = learn_baseline(stays() for _ in range(12))
    assert (baseline.layout.pairs, assess(baseline, stays()).verdict) == ((), "healthy")
    found = assess(baseline, stays(force))
    assert (found.verdict, found.locations[0].between, found.faulty_sensors) == ("damaged", ("stay2", "stay2"), ())


@pytest.fixture(scope="module")
def deck():
    undamaged = Simulator(cable_stayed_bridge(), case="midspan")
    return [undamaged.record(50, seed=seed) for seed in range(20)]


def test_recordings_joined_with_no_mark_are_not_damage(deck):
    baseline, rng = learn_baseline(deck[:14]), np.random.default_rng(0)
    assert [assess(baseline, site.joined(deck[at : at + 3], rng)).verdict for at in range(14, 18)] == ["healthy"] * 4


@pytest.mark.long
def test_a_twentieth_lost_under_a_point_force_is_placed_exactly(deck):
    baseline, placed = learn_baseline(deck), 0
    for point in range(1, 19):
        damaged = Simulator(cable_stayed_bridge(), {deck_member(point, point % 2): 0.05}, case="midspan")
        found = assess(baseline, damaged.record(50, seed=50 + point), modes=False)
        placed += [place.between for place in found.locations[:1]] == [(f"P{point}", f"P{point + 1}")]
    assert placed >= 17


def test_merged_clusters_never_call_damage_healthy(deck):
    baseline = learn_baseline(deck, method="fuzzy", order=50)
    damaged = Simulator(cable_stayed_bridge(), {deck_member(8, 0): 0.2}, case="midspan").record(50, seed=30)
    found = assess(baseline, damaged)
    assert (found.score < 0.1, found.verdict, "clusters merge" in found.reason) == (True, "inconclusive", True)
