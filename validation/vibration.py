"""False alarms, detection and location on simulated and measured records. Run: python validation/vibration.py

The measured part needs the folder that SPANWATCH_DATA names.
"""

import os
from pathlib import Path

import numpy as np

import spanwatch
from spanwatch.examples.ambient import ambient_response
from spanwatch.examples.building import building_record

FIRST_SEED = 70_000
BASELINES, SOUND_TRIALS, DAMAGED_TRIALS = 10, 50, 10


def building(loss, place, seed):
    return building_record({place + 2: loss}, floors=7, seed=seed)


def girder(loss, place, seed):
    """A simply supported 60 m girder of 24 elements under random load all along, with 7 sensors."""
    elements, length = 24, 2.5
    rigidity = np.full(elements, 4e10)
    rigidity[3 * place + 4] *= 1 - loss
    scale = np.outer([1, length, 1, length], [1, length, 1, length])
    bending = scale * [[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]] / length**3
    inertia = scale * [[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]] * length / 420
    stiffness, mass = np.zeros((2, 2 * elements + 2, 2 * elements + 2))
    for element in range(elements):
        block = np.s_[2 * element : 2 * element + 4]
        stiffness[block, block] += rigidity[element] * bending
        mass[block, block] += 9000 * inertia
    free = np.delete(np.eye(len(mass)), [0, 2 * elements], axis=1)
    matrices = free.T @ stiffness @ free, free.T @ mass @ free, free[2:-2:2], free[6:-2:6]
    rng = np.random.default_rng(seed)
    return spanwatch.Record(ambient_response(*matrices, samples=12_000, rate=200, damping=0.02, snr=26, rng=rng), 200)


def trial(structure, records, loss):
    seeds = iter(range(FIRST_SEED, 2 * FIRST_SEED))
    alarms, found, placed = [], [], []
    for _ in range(BASELINES):
        baseline = spanwatch.learn_baseline(structure(0, 0, next(seeds)) for _ in range(records))
        for _ in range(SOUND_TRIALS):
            alarms.append(spanwatch.assess(baseline, structure(0, 0, next(seeds))).verdict != "healthy")
        for place in np.arange(DAMAGED_TRIALS) % len(baseline.layout.pairs):
            result = spanwatch.assess(baseline, structure(loss, place, next(seeds)))
            found.append(result.verdict == "damaged")
            placed.append(found[-1] and result.locations[0].between == baseline.layout.named_pairs[place])
    counts = (f"{sum(outcomes)}/{len(outcomes)}" for outcomes in (alarms, found, placed))
    print("{:9} {:8} {:5.0%} {:>13} {:>8} {:>8}".format(structure.__name__, records, loss, *counts))


def show(label, result):
    place = " and ".join(result.locations[0].between) if result.locations else ""
    figures = f"score {result.score:5.1f}, threshold {result.threshold:.1f}, severity {result.severity:.2f}"
    print(f"{label:34} {result.verdict:8} {figures}  {place}")


def measured(folder):
    states = ("intact", "light_cut", "deep_cuts")
    frame = {state: spanwatch.read(folder / "six_storey_frame" / f"{state}.csv", 200) for state in states}
    for method in ("neighbours", "fuzzy"):
        baseline = spanwatch.learn_baseline(frame["intact"].rows(2000, 17_000), method=method)
        for state, record in frame.items():
            show(f"frame, {method}, {state}", spanwatch.assess(baseline, record.rows(17_000, 25_000)))
    shelf = {volts: spanwatch.read(folder / "bookshelf" / f"intact_{volts}V.npy", 1600) for volts in (2, 5, 8)}
    for learned, judged in [([5], 2), ([5], 8), ([2, 8], 5), ([2], 8), ([8], 2)]:
        baseline = spanwatch.learn_baseline(shelf[volts] for volts in learned)
        show(f"bookshelf, {judged} V against {learned}", spanwatch.assess(baseline, shelf[judged]))
    short_baselines(frame)


def short_baselines(frame):
    """5 to 20 s of 1 to 12 adjacent sensors of the intact frame, against a later 5 to 40 s of each state."""
    rng, damaged = np.random.default_rng(FIRST_SEED), dict.fromkeys(frame, 0)
    for _ in range(100):
        learned, judged, sensors = rng.integers([1000, 1000, 1], [4001, 8001, 13])
        start, later = 2000 + np.sort(rng.integers(23_000 - learned - judged, size=2)) + [0, learned]
        names = frame["intact"].names[rng.integers(13 - sensors) :][:sensors]
        baseline = spanwatch.learn_baseline(frame["intact"].rows(start, start + learned).select(names))
        for state, record in frame.items():
            damaged[state] += spanwatch.assess(baseline, record.rows(later, later + judged)).verdict == "damaged"
    print("frame, called damaged against 100 short baselines:", damaged)


if __name__ == "__main__":
    print("Simulated  records  loss  false alarms    found   placed")
    for structure, loss in [(building, 0.1), (girder, 0.2)]:
        for records in (1, 8, 30):
            trial(structure, records, loss)
    if data := os.environ.get("SPANWATCH_DATA"):
        print("\nMeasured")
        measured(Path(data))
