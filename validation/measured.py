"""The verdict on measured records, in the folder that SPANWATCH_DATA names. Run: python validation/measured.py"""

import os
from collections import Counter
from pathlib import Path

import numpy as np

import spanwatch

SEED = 71_000


def show(label, result):
    places = [place for place in result.locations if place.distinct] or result.locations[:1]
    place = ", ".join(f"{' and '.join(dict.fromkeys(place.between))} ({place.score:.1f})" for place in places)
    figures = f"score {result.score:5.1f}, threshold {result.threshold:.1f}, severity {result.severity:.2f}"
    print(f"{label:36} {result.verdict:8} {figures}  {place}")


def measured(folder):
    states = ("intact", "light_cut", "deep_cuts")
    frame = {state: spanwatch.read(folder / "six_storey_frame" / f"{state}.csv", 200) for state in states}
    sides = [(f"A{floor}{side}", f"A{floor + 1}{side}") for side in "ab" for floor in range(1, 6)]
    for label, options in {"default": {}, "a chain per side": {"pairs": sides}, "fuzzy": {"method": "fuzzy"}}.items():
        baseline = spanwatch.learn_baseline(frame["intact"].rows(2000, 17_000), **options)
        for state, record in frame.items():
            show(f"frame, {label}, {state}", spanwatch.assess(baseline, record.rows(17_000, 25_000)))
    shelf = {volts: spanwatch.read(folder / "bookshelf" / f"intact_{volts}V.npy", 1600) for volts in (2, 5, 8)}
    for learned, judged in [([5], 2), ([5], 8), ([2, 8], 5), ([2], 8), ([8], 2)]:
        baseline = spanwatch.learn_baseline(shelf[volts] for volts in learned)
        show(f"bookshelf, {judged} V against {learned}", spanwatch.assess(baseline, shelf[judged]))
    short_baselines(frame)
    telegraph_road(folder / "telegraph_road")
    palisaden(spanwatch.read(folder / "palisaden" / "first_45_minutes.npy", 100))
    before, after = (spanwatch.read(folder / "patna_hammer" / f"{state}.xlsx") for state in ("undamaged", "damaged"))
    print("Patna:", spanwatch.assess(spanwatch.learn_baseline(before), after).reason)


def telegraph_road(folder):
    """Each day against a baseline of the other two."""
    records = [spanwatch.read(path) for path in sorted(folder.glob("*.npz"))]
    table, pairs = spanwatch.ConditionsTable(folder / "conditions.csv"), spanwatch.read_layout(folder / "layout.csv")
    for label, options in {"default": {}, "layout and thermistor": {"pairs": pairs, "conditions": table}}.items():
        verdicts = Counter()
        for day in ("08-01", "08-02", "08-03"):
            baseline = spanwatch.learn_baseline([each for each in records if day not in each.source], **options)
            held_out = (each for each in records if day in each.source)
            verdicts.update(
                spanwatch.assess(baseline, each, conditions=options.get("conditions")).verdict for each in held_out
            )
        print(f"Telegraph Road, {label}: {dict(verdicts)}, {baseline.left_out}, sensitivity {baseline.sensitivity:.1%}")


def palisaden(record):
    """The first records against the later ones, and the last against the earlier ones."""
    for seconds, learned in ((60, 20), (60, 5), (150, 1), (300, 4)):
        pieces = [record.rows(start, start + 100 * seconds) for start in range(0, record.length, 100 * seconds)]
        verdicts = Counter()
        for ordered in (pieces, pieces[::-1]):
            baseline = spanwatch.learn_baseline(ordered[:learned])
            verdicts.update(spanwatch.assess(baseline, piece).verdict for piece in ordered[learned:])
        print(f"Palisaden, {learned} record(s) of {seconds} s: {dict(verdicts)}")


def short_baselines(frame):
    """5 to 20 s of 1 to 12 adjacent sensors of the intact frame, against a later 5 to 40 s of each state."""
    rng, damaged = np.random.default_rng(SEED), dict.fromkeys(frame, 0)
    for _ in range(100):
        learned, judged, sensors = rng.integers([1000, 1000, 1], [4001, 8001, 13])
        start, later = 2000 + np.sort(rng.integers(23_000 - learned - judged, size=2)) + [0, learned]
        names = frame["intact"].names[rng.integers(13 - sensors) :][:sensors]
        baseline = spanwatch.learn_baseline(frame["intact"].rows(start, start + learned).select(names))
        for state, record in frame.items():
            damaged[state] += spanwatch.assess(baseline, record.rows(later, later + judged)).verdict == "damaged"
    print("frame, called damaged against 100 short baselines:", damaged)


if __name__ == "__main__":
    measured(Path(os.environ["SPANWATCH_DATA"]))
