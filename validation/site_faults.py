"""What a site does to records, simulated, and the verdicts on it. Run: python validation/site_faults.py [SEED]"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import count

import numpy as np

import spanwatch
from spanwatch.examples.building import building
from spanwatch.examples.cable_stayed import cable_stayed_bridge, deck_member
from spanwatch.simulation import site_effects as site

FIRST_SEED = 11_000_000  # The defaults were tuned on seeds below a million.
TRIALS = 20


def report(label, results, right=None):
    """`right` says whether a result names what it should."""
    results = list(results)
    verdicts = ", ".join(f"{n} {verdict}" for verdict, n in Counter(each.verdict for each in results).most_common())
    named = f"{sum(map(right, results))} of {len(results)}" if right else ""
    print(f"| {label} | {verdicts} | {named} |", flush=True)


def placed(*sensors):
    return lambda found: bool(found.locations) and found.locations[0].between == sensors


def blamed(*sensors):
    return lambda found: [fault.name for fault in found.faulty_sensors] == list(sensors)


def tower(seeds, rng):
    model = building(8)

    def record(damage=None, **options):
        weather = {"temperature": rng.uniform(5, 25), "snr": rng.uniform(24, 30)} | options
        made = spanwatch.Simulator(model, damage).record(120, load="coloured", seed=next(seeds), **weather)
        return replace(made, slow=(spanwatch.Record([weather["temperature"]] * 2, 0.01, ["temperature"]),))

    baseline = spanwatch.learn_baseline(record() for _ in range(30))

    def judged(make):
        return (spanwatch.assess(baseline, make()) for _ in range(TRIALS))

    for late in (0.001, 0.01, 0.03):
        clock = {"clock_offsets": {"floor4": late}}
        report(f"One clock {1000 * late:g} ms out", judged(lambda c=clock: record(**c)), blamed("floor4"))
        damaged = judged(lambda c=clock: record({"storey5": 0.1}, **c))
        report("The same, with a 10% loss beside it", damaged, placed("floor4", "floor5"))
    logger = {"clock_offsets": dict.fromkeys(["floor6", "floor7", "floor8"], -0.02)}
    report("A logger of three sensors 20 ms out", judged(lambda: record(**logger)), blamed(*logger["clock_offsets"]))
    report("4 °C colder than the baseline", judged(lambda: record(temperature=-1)))
    report(
        "The same, with a 50% loss",
        judged(lambda: record({"storey4": 0.5}, temperature=-1)),
        placed("floor3", "floor4"),
    )
    report("A 20% loss below the lowest sensor", judged(lambda: record({"storey1": 0.2})), placed("floor1", "floor1"))
    for loss in (0.05, 0.2, 0.4):
        even = judged(lambda loss=loss: record(dict.fromkeys(model.members, loss)))
        report(f"An even loss of {loss:.0%}", even, lambda found: not any(each.distinct for each in found.locations))
    for snr in (15, 5):
        report(f"Noise {27 - snr} dB up on every channel", judged(lambda snr=snr: record(snr=snr)))
    report(
        "Noise 12 dB up, with a 20% loss", judged(lambda: record({"storey4": 0.2}, snr=15)), placed("floor3", "floor4")
    )
    report("Machinery felt by a few sensors", judged(lambda: site.with_machinery(record(), rng)))
    machinery = judged(lambda: site.with_machinery(record({"storey4": 0.1}), rng))
    report("The same, with a 10% loss", machinery, placed("floor3", "floor4"))
    report("All channels frozen for 80%", judged(lambda: site.frozen(record(), 0.2, 1)))
    report("A buffer that loops for 30%", judged(lambda: site.looped(record(), 0.4, 0.7)))
    report("A buffer that loops for 90%", judged(lambda: site.looped(record(), 0.1, 1)))
    report("20% filled by a straight line", judged(lambda: site.interpolated(record(), 0.3, 0.5)))
    report(
        "Six recordings joined with no mark",
        judged(lambda: site.joined([record(temperature=15) for _ in range(6)], rng)),
    )
    report(
        "An earthquake",
        judged(lambda: site.with_earthquake(record(), spanwatch.Simulator(model).truth(), rng)),
        lambda found: bool(found.event),
    )

    def spoiled(sound):
        records = [record() for _ in range(sound)]
        records.insert(rng.integers(sound + 1), replace(record({"storey4": 0.3}), source="odd"))
        learned = spanwatch.learn_baseline(records)
        return replace(spanwatch.assess(learned, record({"storey4": 0.3})), notes=learned.notes)

    for sound in (2, 4, 6):
        results = (spoiled(sound) for _ in range(TRIALS // 2))
        report(
            f"A 30% loss, also in one of {sound + 1} baseline records", results, lambda f: "odd" in " ".join(f.notes)
        )


def stays(rng):
    first = rng.uniform(0.8, 3, 4)

    def record(force=1.0):
        return site.stay_record(first * (1 + 0.003 * rng.normal()) * np.sqrt([1, force, 1, 1]), rng)

    baseline = spanwatch.learn_baseline(record() for _ in range(20))
    for force in (1, 0.95, 0.5):
        results = (spanwatch.assess(baseline, record(force)) for _ in range(TRIALS))
        report(
            f"Four stays, one with {force:.0%} of its force", results, placed("stay2", "stay2") if force < 1 else None
        )


def point_force(seeds, rng):
    """The cable-stayed bridge with other sections, and the force at another node."""
    tables = cable_stayed_bridge().model_dump()
    tables["sections"]["deck"]["I"] *= rng.uniform(0.6, 1.5)
    tables["sections"]["stay"]["A"] *= rng.uniform(0.7, 1.4)
    tables["cases"]["midspan"][0]["node"] = f"d{rng.integers(30, 55)}"
    model = spanwatch.Structure.from_dict(tables)

    def record(damage=None):
        return spanwatch.Simulator(model, damage, case="midspan").record(50, seed=next(seeds))

    baseline = spanwatch.learn_baseline(record() for _ in range(20))
    for point in range(1, 19):
        found = spanwatch.assess(baseline, record({deck_member(point, rng.integers(2)): 0.05}), modes=False)
        yield replace(found, file=f"P{point} P{point + 1}")
    joined = (site.joined([record() for _ in range(3)], rng) for _ in range(5))
    report("Three recordings of it joined with no mark", (spanwatch.assess(baseline, each) for each in joined))


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else FIRST_SEED
    seeds, rng = count(first), np.random.default_rng(first)
    tower(seeds, rng)
    stays(rng)
    results = [found for _ in range(4) for found in point_force(seeds, rng)]
    report("A 5% loss under a point force", results, lambda found: placed(*found.file.split())(found))
