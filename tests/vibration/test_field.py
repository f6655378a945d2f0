"""Weather, traffic, hammers and bad sensors, on simulated records."""

from dataclasses import replace

import numpy as np
import pytest

from spanwatch import Record, Simulator, SpanwatchError, assess, inspect, learn_baseline, load_baseline, save_baseline
from spanwatch.examples.building import building, building_record
from spanwatch.examples.cable_stayed import D1, D2, cable_stayed_bridge
from spanwatch.examples.tunnel import JOINT, tunnel_ring
from spanwatch.simulation.sensor_faults import with_fault

TOWER = building(8)
TEMPERATURES = np.random.default_rng(0).uniform(-5, 35, 30)


def outdoors(seed, damage=None, temperature=None):
    rng = np.random.default_rng(seed)
    weather = {"damping": rng.uniform(0.015, 0.025), "snr": rng.uniform(20, 32), "amplitude": rng.uniform(0.3, 3)}
    temperature = rng.uniform(-5, 35) if temperature is None else temperature
    return Simulator(TOWER, damage).record(120, temperature=temperature, seed=seed, **weather)


@pytest.fixture(scope="module")
def year():
    return [outdoors(100 + index, temperature=temperature) for index, temperature in enumerate(TEMPERATURES)]


@pytest.fixture(scope="module")
def weathered(year):
    return learn_baseline(year)


@pytest.fixture(scope="module")
def thermometered(year):
    return learn_baseline(year, conditions=[{"temperature": temperature} for temperature in TEMPERATURES])


def test_weather_that_the_baseline_has_seen_is_healthy(weathered):
    assert sum(assess(weathered, outdoors(seed)).verdict != "healthy" for seed in range(30)) <= 1
    assert weathered.summary()["held_out_alarms"] <= 1
    assert "too few to confirm a false-alarm rate of 0.01" in weathered.notes[-1]


@pytest.mark.parametrize("storey", range(2, 9))
def test_a_tenth_lost_is_placed_in_any_weather(weathered, storey):
    found = assess(weathered, outdoors(storey, {f"storey{storey}": 0.1}))
    assert (found.verdict, found.locations[0].between) == ("damaged", (f"floor{storey - 1}", f"floor{storey}"))


def test_two_places_are_listed_before_their_shoulders(weathered):
    found = assess(weathered, outdoors(1, {"storey3": 0.4, "storey7": 0.2}))
    assert [place.between for place in found.locations if place.distinct] == [
        ("floor2", "floor3"),
        ("floor6", "floor7"),
    ]
    assert "floor2 and floor3, and between floor6 and floor7" in found.reason


def test_ice_is_inconclusive_but_a_large_even_loss_is_damage(weathered):
    found = assess(weathered, outdoors(2, temperature=-90))
    assert found.verdict == "inconclusive"
    assert "risen" in found.reason
    assert assess(weathered, outdoors(2, dict.fromkeys(TOWER.members, 0.25))).verdict == "damaged"


def test_an_unseen_temperature_is_inconclusive(thermometered):
    found = assess(thermometered, outdoors(3, temperature=-20), conditions={"Temperature": -20})
    assert found.verdict == "inconclusive"
    assert "temperature is -20" in found.reason
    thermometer = Record([-19.0, -21.0], 1 / 60, ["temperature"])
    assert assess(thermometered, replace(outdoors(3, temperature=-20), slow=(thermometer,))) == found


def test_a_thermometer_shows_an_even_loss_that_weather_would_hide(weathered, thermometered, tmp_path):
    save_baseline(thermometered, tmp_path / "baseline")
    loaded, cold = load_baseline(tmp_path / "baseline"), {"temperature": 0.0}
    undamaged, softened = outdoors(4, temperature=0), outdoors(4, dict.fromkeys(TOWER.members, 0.04), temperature=0)
    assert [assess(loaded, record, conditions=cold).verdict for record in (undamaged, softened)] == [
        "healthy",
        "damaged",
    ]
    assert assess(weathered, softened).verdict == "healthy"
    assert "No temperature was given" in assess(loaded, undamaged).notes[-1]
    with pytest.raises(SpanwatchError, match="no temperature"):
        assess(loaded, undamaged, conditions={"temperature": np.nan})


def test_damaged_records_in_the_baseline_are_left_out_by_name(year):
    learned = learn_baseline([*year[:10], outdoors(777, {"storey4": 0.4}), *year[10:], outdoors(778, {"storey4": 0.4})])
    assert "grossly unlike the other records: simulated record 777, simulated record 778." in learned.notes[0]
    assert assess(learned, outdoors(5, {"storey4": 0.1})).verdict == "damaged"


@pytest.mark.parametrize("sensor", ["floor1", "floor5"])
@pytest.mark.parametrize(
    ("fault", "name"),
    [
        ("dead", "dead"),
        ("noise", "noise only"),
        ("clipped", "clipped"),
        ("spikes", "spikes"),
        ("reversed", "reversed"),
        ("swapped", "swapped"),
    ],
)
def test_a_faulty_sensor_is_named_and_damage_elsewhere_is_still_placed(weathered, sensor, fault, name):
    found = assess(weathered, with_fault(outdoors(6), sensor, fault))
    assert found.verdict == "sensor_fault"
    assert [each.fault for each in found.faulty_sensors] == [name] * (1 + (fault == "swapped"))
    assert found.faulty_sensors[0].name == sensor
    found = assess(weathered, with_fault(outdoors(7, {"storey8": 0.2}), sensor, fault))
    assert (found.verdict, found.locations[0].between) == ("damaged", ("floor7", "floor8"))


@pytest.mark.parametrize("floor", range(1, 7))
def test_gain_and_a_wandering_zero_are_never_damage(baseline, floor):
    record, sensor = building_record(seed=floor), f"floor{floor}"
    assert assess(baseline, with_fault(record, sensor, "gain")).verdict == "healthy"
    assert assess(baseline, with_fault(record, sensor, "drift", floor)).verdict in ("healthy", "sensor_fault")


@pytest.mark.parametrize("size", [12, -9999])
def test_a_glitch_on_every_channel_is_passed_over(baseline, size):
    record = building_record(seed=11)
    record.samples[2222] = size * record.samples.std(axis=0)
    assert assess(baseline, record).verdict == "healthy"


@pytest.mark.parametrize("floor", [0, 3])
@pytest.mark.parametrize("factor", [0.01, 3])
def test_a_gain_that_changes_within_the_record_is_not_damage(baseline, floor, factor):
    record = building_record(seed=12)
    record.samples[4000:, floor] *= factor
    found = assess(baseline, record)
    assert (found.verdict, [fault.name for fault in found.faulty_sensors]) == ("sensor_fault", [f"floor{floor + 1}"])


def test_quiet_between_hammer_blows_does_not_decide():
    undamaged, loose = (Simulator(tunnel_ring(), damage, case="hammer") for damage in ({}, {JOINT: 0.2}))
    baseline = learn_baseline(undamaged.record(12, 1000, load="hammer", seed=seed) for seed in range(8))
    for state, verdict in ((undamaged, "healthy"), (loose, "damaged")):
        blows = state.record(12, 1000, load="hammer", seed=20)
        quiet = np.random.default_rng(0).normal(size=(60_000, 4)) * blows.samples.std(axis=0) / 20
        found = assess(baseline, blows)
        assert found.verdict == verdict
        assert not any(place.distinct for place in found.locations)  # Around one blow, every pair changes alike.
        assert assess(baseline, replace(blows, samples=np.vstack([quiet, blows.samples]))).verdict == verdict


@pytest.mark.long
def test_the_bridge_shows_a_twentieth_lost_at_both_of_the_papers_places():
    bridge = cable_stayed_bridge()
    undamaged = Simulator(bridge, case="midspan")
    baseline = learn_baseline(undamaged.record(50, seed=seed) for seed in range(20))
    assert assess(baseline, undamaged.record(50, seed=20)).verdict == "healthy"
    for member, pair in ((D1, ("P8", "P9")), (D2, ("P14", "P15"))):
        found = assess(baseline, Simulator(bridge, {member: 0.05}, case="midspan").record(50, seed=21))
        assert (found.verdict, found.locations[0].between) == ("damaged", pair)


def test_frost_beyond_a_baseline_that_knows_weather_is_not_damage():
    undamaged, rng = Simulator(building(6)), np.random.default_rng(0)
    weathers = ({"temperature": rng.uniform(0, 30), "snr": rng.uniform(20, 32)} for _ in range(20))
    baseline = learn_baseline(undamaged.record(seed=seed, **weather) for seed, weather in enumerate(weathers))
    verdicts = [assess(baseline, undamaged.record(temperature=-5 - step, seed=50 + step)).verdict for step in range(20)]
    assert "inconclusive" in verdicts
    assert verdicts.count("damaged") <= 1


@pytest.mark.parametrize(
    ("amplitude", "loss", "verdict"),
    [(10, 0, "healthy"), (10, 0.1, "damaged"), (0.1, 0, "healthy"), (0.01, 0, "inconclusive"), (0.3, 0.3, "damaged")],
)
@pytest.mark.long
def test_a_load_far_from_the_baselines_is_not_damage(amplitude, loss, verdict):
    """The sensors' noise stays as it is, and so counts for more or less."""
    undamaged, state = (Simulator(cable_stayed_bridge(), damage, case="midspan") for damage in ({}, {D1: loss}))
    baseline = learn_baseline(undamaged.record(50, seed=seed) for seed in range(12))
    record = state.record(50, amplitude=amplitude, snr=26 + 20 * np.log10(amplitude), seed=50)
    assert assess(baseline, record).verdict == verdict


def test_a_baseline_that_changes_midway_says_so(undamaged_records, baseline):
    later = [building_record({3: 0.3}, seed=100 + seed) for seed in range(10)]
    assert "most between floor2 and floor3" in " ".join(learn_baseline([*undamaged_records, *later]).notes)
    assert "differs from the start" not in " ".join(baseline.notes)


@pytest.mark.parametrize(("channels", "kept"), [(2, 200), (25, 100)])
def test_a_baseline_keeps_a_bounded_number_of_records(channels, kept):
    noise = np.random.default_rng(0).normal(size=(210, 1000, channels))
    baseline = learn_baseline([Record(samples, 100) for samples in noise], method="fuzzy")
    assert (baseline.healthy.records, f"{kept} of the 210 records" in baseline.notes[0]) == (kept, True)


@pytest.mark.parametrize("share", [0, 0.002, 0.005, 0.01, 0.05, 0.3])
def test_inspect_and_assess_agree_on_clipping(baseline, share):
    for seed in range(4):
        record = building_record(seed=seed)
        limit = np.quantile(np.abs(channel := record.samples[:, 2]), 1 - share)
        np.clip(channel, -limit, limit, out=channel)
        named = ("floor3", "clipped") in [(f.name, f.fault) for f in assess(baseline, record).faulty_sensors]
        assert named == (inspect(record).channels[2].fault == "clipped")
        assert named == bool(share) or 0 < share < 0.01


def test_a_sweep_is_not_clipped():
    sweep = np.sin(1e-5 * np.arange(20_000) ** 2)
    found = inspect(Record(np.column_stack([sweep, sweep.clip(-0.9, 0.9)]), 100))
    assert [channel.fault for channel in found.channels] == [None, "clipped"]
