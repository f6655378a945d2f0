"""What a baseline works out from simulated records: neighbours, conditions, rates, outliers and its own blindness."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

from spanwatch import Record, Simulator, assess, learn_baseline, load_baseline
from spanwatch.examples.building import building, building_record


def with_channel(record, name, values):
    return Record(np.column_stack([record.samples, values]), record.rate, [*record.names, name], source=record.source)


def test_neighbours_are_channels_that_move_together():
    def both_ways(seed):
        x, y = building_record(floors=3, seed=seed), building_record({1: 0.3}, floors=3, seed=100 + seed)
        return Record(
            np.dstack([x.samples, y.samples]).reshape(-1, 6), 100, [f"S{n}_{way}" for n in "123" for way in "XY"]
        )

    pairs = learn_baseline(map(both_ways, range(8))).layout.named_pairs
    assert set(pairs) == {(f"S{n}_{way}", f"S{n + 1}_{way}") for n in (1, 2) for way in "XY"}


@pytest.mark.parametrize(("name", "noise"), [("temperature", 0.02), ("temperature", 0), ("T1", 0.02)])
def test_a_thermometer_among_the_channels_becomes_a_condition(name, noise):
    rng, tower = np.random.default_rng(0), Simulator(building(4))

    def record(degrees):
        made = tower.record(temperature=degrees, seed=int(rng.integers(1e6)))
        return with_channel(made, name, rng.normal(degrees, noise, made.length))

    baseline = learn_baseline(map(record, rng.uniform(5, 25, 10)))
    assert (baseline.names[-1], baseline.condition_names, baseline.left_out) == ("floor4", (name,), {})
    assert assess(baseline, record(15)).verdict == "healthy"
    assert f"{name} is -20" in assess(baseline, record(-20)).reason.replace("-19.9", "-20")


def test_a_counter_is_no_condition(undamaged_records):
    counted = (with_channel(each, "file number", np.full(each.length, n)) for n, each in enumerate(undamaged_records))
    baseline = learn_baseline(counted)
    assert (baseline.condition_names, list(baseline.left_out)) == ((), ["file number"])


@pytest.mark.parametrize("why", ["full of spikes", "without vibration of the structure"])
def test_a_sensor_that_is_broken_throughout_is_named_then_and_later(undamaged_records, why):
    def broken(record):
        rng, samples = (
            np.random.default_rng(len(record.source) + int(abs(record.samples[0, 0]) * 1e6)),
            record.samples.copy(),
        )
        spikes = samples[:, 2] + 20 * samples.std() * (rng.random(len(samples)) < 0.01)
        samples[:, 2] = spikes if "spikes" in why else rng.normal(size=len(samples))
        return replace(record, samples=samples)

    baseline = learn_baseline(map(broken, undamaged_records))
    assert (baseline.left_out, ("floor2", "floor4") in baseline.layout.named_pairs) == ({"floor3": why}, True)
    found = assess(baseline, broken(building_record(seed=1)))
    assert (found.verdict, found.notes[0].startswith("floor3 is not judged")) == ("healthy", True)


@pytest.mark.parametrize("undamaged", [2, 4, 6])
def test_one_damaged_record_among_a_few_is_left_out_by_name(undamaged_records, undamaged):
    odd = replace(building_record({3: 0.3}, seed=1), source="odd")
    baseline = learn_baseline([undamaged_records[0], odd, *undamaged_records[1:undamaged]])
    assert "grossly unlike the other records: odd." in baseline.notes[0]
    assert assess(baseline, building_record({3: 0.3}, seed=2)).verdict == "damaged"


@pytest.mark.parametrize("records", [3, 5, 8])
def test_a_few_undamaged_records_are_all_kept(undamaged_records, records):
    assert learn_baseline(undamaged_records[:records]).healthy.records == records


@pytest.mark.parametrize("options", [(), ("--rate", 100)])
def test_mixed_rates_are_decimated_to_the_lowest(undamaged_records, run, tmp_path, options):
    for number, record in enumerate(undamaged_records):
        times = 2 - number % 2
        samples = scipy.signal.resample(record.samples, times * record.length)
        header = f"Sampling rate: {100 * times} Hz\n" + ",".join(record.names)
        np.savetxt(tmp_path / f"{number:02}.csv", samples, "%.6g", ",", header=header, comments="")
    assert run("baseline", *sorted(tmp_path.glob("*.csv")), "-o", tmp_path / "baseline", *options).exit_code == 0
    baseline = load_baseline(tmp_path / "baseline")
    assert (baseline.rate, baseline.healthy.records, len(baseline.modes.usual_frequencies)) == (100, 12, 6)
    assert [assess(baseline, building_record(losses)).verdict for losses in ({}, {3: 0.1})] == ["healthy", "damaged"]


def test_the_command_says_what_can_be_seen_and_exits_3_if_nearly_nothing(undamaged_records, run, tmp_path):
    noise = np.random.default_rng(0).normal(size=(8, 3000, 2))
    for name, records in (("noise", noise), ("tower", [record.samples for record in undamaged_records])):
        for number, samples in enumerate(records):
            np.save(tmp_path / f"{name}{number}.npy", samples)
    seeing, blind = (
        run("baseline", *tmp_path.glob(f"{name}*.npy"), "--rate", 100, "-o", tmp_path / name)
        for name in ("tower", "noise")
    )
    assert (seeing.exit_code, "A loss of about" in seeing.stdout, "Modes (Hz)" in seeing.stdout) == (0, True, True)
    assert (blind.exit_code, "No mode shows" in blind.output, (tmp_path / "noise").exists()) == (3, True, True)
