"""False alarms, detection and location on simulated structures, for three methods on the same records.

Run: python validation/scorecard.py [SETTING ...]. Any verdict but `healthy` on a sound record is a false alarm.
"""

import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

import numpy as np
import scipy.stats

import spanwatch
from spanwatch.examples.building import building
from spanwatch.examples.cable_stayed import cable_stayed_bridge, deck_member
from spanwatch.examples.faults import FAULTS, with_fault
from spanwatch.examples.tunnel import JOINT, LOOSENING, tunnel_ring

FIRST_SEED = 5_000_000  # The defaults were tuned on seeds below a million, and not on the girder.
BASELINES, SOUND, DAMAGED = 3, 50, 12  # The last two are per baseline.


def steady(rng):
    return {}


def field(rng):
    """Stiffness ±3%, and the other ranges that a bridge meets over a year."""
    weather = {"temperature": rng.uniform(-5, 35), "damping": rng.uniform(0.015, 0.025)}
    return weather | {"snr": rng.uniform(20, 32), "amplitude": 10 ** rng.uniform(-0.52, 0.48)}


def girder():
    """A steel girder, continuous over spans of 45, 60 and 45 m, with a sensor every 7.5 m of the middle one."""
    nodes = [f"n{index}" for index in range(41)]
    return spanwatch.Structure.from_dict(
        {
            "materials": {"steel": {"E": 210e9, "density": 20_000}},
            "sections": {"girder": {"A": 0.45, "I": 0.22}},
            "nodes": {node: [3.75 * index, 0] for index, node in enumerate(nodes)},
            "members": {
                f"m{i}": {"nodes": nodes[i : i + 2], "material": "steel", "section": "girder"} for i in range(40)
            },
            "supports": {"n0": ["ux", "uy"], "n12": ["uy"], "n28": ["uy"], "n40": ["uy"]},
            "gauges": {f"s{index}": {"node": f"n{index}", "measures": "uy"} for index in range(13, 28, 2)},
        }
    )


@dataclass(frozen=True)
class Setting:
    structure: spanwatch.Structure
    case: str | None
    record: dict
    conditions: Callable
    baseline_records: int
    losses: tuple
    places: list  # of a member, and the index of the pair of sensors around it


BRIDGE, DECK = (
    cable_stayed_bridge(),
    [(deck_member(point, half), point - 1) for point in range(1, 19) for half in (0, 1)],
)
GIRDER = [(f"m{index}", (index - 13) // 2) for index in range(13, 27)]
SETTINGS = {
    "paper": Setting(BRIDGE, "midspan", {"seconds": 50}, steady, 20, (0.025, 0.05, 0.1, 0.2, 0.3, 0.4), DECK),
    "field": Setting(BRIDGE, "deck", {"seconds": 300}, field, 60, (0.05, 0.1, 0.2, 0.4), DECK),
    "traffic": Setting(
        girder(), None, {"seconds": 120, "rate": 200, "load": "moving"}, field, 40, (0.1, 0.2, 0.4), GIRDER
    ),
    "wind": Setting(
        building(8),
        None,
        {"seconds": 120, "load": "coloured"},
        field,
        40,
        (0.1, 0.2, 0.4),
        [(f"storey{s}", s - 2) for s in range(2, 9)],
    ),
    "hammer": Setting(
        tunnel_ring(),
        "hammer",
        {"seconds": 20, "rate": 1000, "load": "hammer"},
        steady,
        15,
        (0.05, *LOOSENING),
        [(JOINT, 1)],
    ),
}


class Mahalanobis:
    """The field's standard: each sensor's AR(10) coefficients, against their scatter over the baseline."""

    def __init__(self, records):
        features = np.array([self.features(record) for record in records])
        self.records, self.mean = len(records), features.mean(axis=0)
        self.order = features.shape[-1]
        self.inverse = np.linalg.pinv(np.einsum("rsi,rsj->sij", *[features - self.mean] * 2) / (len(records) - 1))

    def features(self, record):
        return spanwatch.fit_ar(record.samples, 10, len(record.samples)).coefficients[:, 0]

    def judge(self, record):
        """Hotelling's prediction limit for 1% over all sensors. It needs more records than coefficients."""
        n, p, offsets = self.records, self.order, self.features(record) - self.mean
        distances = np.einsum("si,sij,sj->s", offsets, self.inverse, offsets)
        limit = p * (n * n - 1) / (n * (n - p)) * scipy.stats.f.isf(0.01 / len(distances), p, n - p)
        return "damaged" if distances.max() > limit else "healthy", int(np.argmax(distances[1:] + distances[:-1]))


def judged(baseline, record):
    found = spanwatch.assess(baseline, record)
    pair_at = {pair: index for index, pair in enumerate(baseline.layout.named_pairs)}
    return found.verdict, pair_at.get(found.locations[0].between) if found.locations else None


def share(hits, total):
    interval = scipy.stats.binomtest(hits, total).proportion_ci(method="wilson")
    return f"{hits / total:.0%} ({interval.low:.0%}–{interval.high:.0%})"


def run(name, setting):
    seeds, rng, tally = count(FIRST_SEED), np.random.default_rng(FIRST_SEED), Counter()
    sound, pairs = spanwatch.Simulator(setting.structure, case=setting.case), len(setting.structure.gauges) - 1

    def record(state):
        return state.record(**setting.record, **setting.conditions(rng), seed=next(seeds))

    def damaged(damage):
        return record(spanwatch.Simulator(setting.structure, damage, case=setting.case))

    for _ in range(BASELINES):
        records = [record(sound) for _ in range(setting.baseline_records)]
        default = spanwatch.learn_baseline(records)
        fuzzy = replace(default, settings=replace(default.settings, method="fuzzy"))
        methods = {
            "default": partial(judged, default),
            "fuzzy": partial(judged, fuzzy),
            "Mahalanobis": Mahalanobis(records).judge,
        }
        for index in range(SOUND):
            new = record(sound)
            for method, judge in methods.items():
                tally[0, method, "found"] += judge(new)[0] != "healthy"
            if index < 2 * len(FAULTS):
                fault, sensor = FAULTS[index % len(FAULTS)], str(rng.choice(new.names))
                found = spanwatch.assess(default, with_fault(new, sensor, fault, index))
                tally[fault, "damaged"] += found.verdict == "damaged"
                tally[fault, "named"] += sensor in [each.name for each in found.faulty_sensors]
        for _ in range(DAMAGED):
            member, pair = setting.places[rng.integers(len(setting.places))]
            rising = []
            for loss in setting.losses:
                new = damaged({member: loss})
                for method, judge in methods.items():
                    verdict, place = judge(new)
                    tally[loss, method, "found"] += verdict == "damaged"
                    tally[loss, method, "placed"] += verdict == "damaged" and place == pair
                rising += [spanwatch.assess(default, new).severity or 0] * (loss >= 0.1)
                if loss == 0.2 and pairs > 6:
                    far = [index for index in range(pairs) if abs(index - pair) > 2]
                    tally["dead"] += judged(default, with_fault(new, new.names[rng.choice(far)], "dead"))[1] == pair
                    other, other_pair = rng.permutation(
                        np.array([p for p in setting.places if p[1] in far], dtype=object)
                    )[0]
                    listed = [
                        place.between
                        for place in spanwatch.assess(default, damaged({member: loss, other: loss})).locations[:2]
                    ]
                    tally["two"] += set(listed) == {default.layout.named_pairs[index] for index in (pair, other_pair)}
            tally["rising"] += bool((np.diff(rising) > 0).all())

    trials = BASELINES * DAMAGED
    print(f"\n{name}: {BASELINES} baselines of {setting.baseline_records} records. Shares with 95% intervals.")
    print("| Loss |", " | ".join(f"{method}: found | and placed" for method in methods), "|")
    print("| none |", " | ".join(f"{share(tally[0, method, 'found'], BASELINES * SOUND)} |" for method in methods), "|")
    for loss in setting.losses:
        print(
            f"| {100 * loss:g}% |",
            " | ".join(share(tally[loss, m, what], trials) for m in methods for what in ("found", "placed")),
            "|",
        )
    print(
        f"False alarms {tally[0, 'default', 'found']}/{BASELINES * SOUND}. Severity rises at every step from 10% in {tally['rising']}/{trials}."
    )
    if pairs > 6:
        print(
            f"At 20%: placed with a sensor dead elsewhere {tally['dead']}/{trials}; two places both first {tally['two']}/{trials}."
        )
    print(
        f"Of {2 * BASELINES} faults each, named / called damage:",
        ", ".join(f"{f} {tally[f, 'named']}/{tally[f, 'damaged']}" for f in FAULTS),
        flush=True,
    )


if __name__ == "__main__":
    for chosen in sys.argv[1:] or SETTINGS:
        run(chosen, SETTINGS[chosen])
