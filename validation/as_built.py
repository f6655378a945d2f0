"""The default estimator on simulated load tests of bridges that differ from their drawings.

Run: python validation/as_built.py [FIRST_SEED] [TESTS] [FAMILY ...], such as `as_built.py 100 40 "five girders"`.
Each test is of a new bridge, and the truth comes from a solver that shares no code with spanwatch.
"""

import argparse
import time
from collections import Counter, defaultdict

import numpy as np
from true_bridge import RELATIVE_NOISE, UNDAMAGED
from true_decks import five_girders, harsh_deck, other_deck
from true_trusses import truss
from truth_check import differences

import spanwatch

FAMILIES = {"five girders": five_girders, "other decks": other_deck, "harsh decks": harsh_deck, "trusses": truss}
REFERENCES = "no reference", "reference", "other cases"
LOSS, CRACKS, UNDER_A_GAUGE = 0.3, (0.8, 0.6), 0.2
CLEAR = 10
EVEN = f"{LOSS:.0%} loss"


def damages(bridge, rng):
    kinds = {"undamaged": UNDAMAGED, EVEN: bridge.even_loss(LOSS, rng)}
    for loss in CRACKS if bridge.girders else ():
        kinds[f"{loss:.0%} crack"] = bridge.crack(loss, rng, under_gauge=rng.random() < UNDER_A_GAUGE)
    return kinds


def estimators(bridge, rng):
    """One for each of REFERENCES. A reference that is refused leaves None."""
    plain, with_other_cases = (
        spanwatch.Estimator.train(spanwatch.Structure.from_dict(bridge.model(other))) for other in (False, True)
    )
    yield plain
    for estimator, reference in ((plain, bridge.test(rng)), (with_other_cases, bridge.test(rng, other_cases=True))):
        try:
            yield estimator.calibrated([reference])
        except spanwatch.SpanwatchError:
            yield None


def shows(bridge, damage):
    """Whether it moves the true readings by CLEAR times their noise, in all. No method finds what does not."""
    sound, damaged = (np.array([list(row.values()) for row in bridge.exact(d).values()]) for d in (UNDAMAGED, damage))
    gauges = bridge.drawings["gauges"]
    noise = np.hypot(RELATIVE_NOISE * sound, [gauges[name]["absolute"] for name in bridge.gauges])
    return np.linalg.norm((damaged - sound) / noise) >= CLEAR


def outcomes(kind, damage, clear, found):
    """For each row of the table, whether this estimate counts towards it. A refusal counts as a miss."""
    verdict, members = (found.verdict, found.members) if found else ("refused", {})
    if damage is UNDAMAGED:
        return {f"{kind}: {name}": verdict == name for name in ("healthy", "inconclusive", "damaged", "refused")}
    likeliest = max(members, key=lambda name: members[name].probability, default=None)
    named = verdict == "damaged" and likeliest in damage.accepted
    rows = {
        f"{kind}: named": named,
        f"{kind}: others named": verdict == "damaged" and not named,
        f"{kind}: clear": clear,
        f"{kind}: clear, and named": clear and named,
        f"{kind}: clear, and called healthy": clear and verdict == "healthy",
    }
    if kind != EVEN:
        return rows
    low, high = members[damage.accepted[0]].interval if members else (np.nan, np.nan)
    covered = low <= damage.loss <= high
    return rows | {f"{kind}: in the 90% interval": covered, f"{kind}: named, and in the interval": named and covered}


def study(family, seeds):
    counts, seconds = defaultdict(Counter), defaultdict(list)
    for seed in seeds:
        bridge, rng = FAMILIES[family](seed), np.random.default_rng([seed, 1])
        tests = {
            kind: (damage, shows(bridge, damage), bridge.test(rng, damage))
            for kind, damage in damages(bridge, rng).items()
        }
        for reference, estimator in zip(REFERENCES, estimators(bridge, rng), strict=True):
            for kind, (damage, clear, readings) in tests.items():
                found = None
                if estimator:
                    start = time.perf_counter()
                    found = estimator.estimate(readings)
                    seconds[reference].append(time.perf_counter() - start)
                for row, counted in outcomes(kind, damage, clear, found).items():
                    counts[row][reference] += int(counted)
    print_row(f"\n{family}, of {len(seeds)} simulated".ljust(41), REFERENCES)
    for row, count in counts.items():
        print_row(row, (count[reference] for reference in REFERENCES))
    for name, statistic in (("median", np.median), ("most", np.max)):
        print_row(f"seconds an estimate: {name}", (f"{statistic(seconds[r] or np.nan):.2f}" for r in REFERENCES))


def print_row(label, cells):
    print(f"{label:40}", *(f"{cell:>13}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first_seed", nargs="?", type=int, default=0)
    parser.add_argument("tests", nargs="?", type=int, default=40)
    parser.add_argument("families", nargs="*", help=f"any of: {', '.join(FAMILIES)}. By default, all.")
    arguments = parser.parse_args()
    if unknown := set(arguments.families) - set(FAMILIES):
        parser.error(f"there is no family '{min(unknown)}'. Choose from: {', '.join(FAMILIES)}.")
    for name, difference in differences().items():
        print(f"The truth's solver against {name}: {difference:.0e}")
    for family in arguments.families or FAMILIES:
        study(family, range(arguments.first_seed, arguments.first_seed + arguments.tests))
