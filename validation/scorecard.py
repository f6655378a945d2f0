"""False alarms, detection and location on simulated structures, for three methods on the same records.

Run: python validation/scorecard.py [SETTING ...]. Any verdict but `healthy` on an undamaged record is a false alarm.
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
from spanwatch.examples.tunnel import JOINT, LOOSENING, tunnel_ring
from spanwatch.simulation.sensor_faults import FAULTS, with_fault

FIRST_SEED = 5_000_000  # The defaults were tuned on seeds below a million.
BASELINES, UNDAMAGED, DAMAGED = 3, 50, 12  # The last two are per baseline.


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
    return f"{hits / total:.0%} ({interval.low:.0%} to {interval.high:.0%})"


class Study:
    def __init__(self, setting):
        self.setting, self.tally, self.methods = setting, Counter(), {}
        self.seeds, self.rng = count(FIRST_SEED), np.random.default_rng(FIRST_SEED)
        self.pairs = len(setting.structure.gauges) - 1
        self.undamaged = spanwatch.Simulator(setting.structure, case=setting.case)
        for _ in range(BASELINES):
            self.learn()
            for index in range(UNDAMAGED):
                self.try_undamaged(index)
            for _ in range(DAMAGED):
                self.try_damaged(*setting.places[self.rng.integers(len(setting.places))])

    def record(self, damage=None):
        setting = self.setting
        state = spanwatch.Simulator(setting.structure, damage, case=setting.case) if damage else self.undamaged
        return state.record(**setting.record, **setting.conditions(self.rng), seed=next(self.seeds))

    def learn(self):
        records = [self.record() for _ in range(self.setting.baseline_records)]
        self.baseline = spanwatch.learn_baseline(records)
        fuzzy = replace(self.baseline, settings=replace(self.baseline.settings, method="fuzzy"))
        self.methods = {"default": partial(judged, self.baseline), "fuzzy": partial(judged, fuzzy)}
        self.methods["Mahalanobis"] = Mahalanobis(records).judge

    def try_undamaged(self, index):
        new = self.record()
        for method, judge in self.methods.items():
            self.tally[0, method] += judge(new)[0] != "healthy"
        if index < 2 * len(FAULTS):
            fault, sensor = FAULTS[index % len(FAULTS)], str(self.rng.choice(new.names))
            found = spanwatch.assess(self.baseline, with_fault(new, sensor, fault, index))
            self.tally[fault, "damaged"] += found.verdict == "damaged"
            self.tally[fault, "named"] += sensor in [each.name for each in found.faulty_sensors]

    def try_damaged(self, member, pair):
        severities = []
        for loss in self.setting.losses:
            new = self.record({member: loss})
            for method, judge in self.methods.items():
                verdict, place = judge(new)
                self.tally[loss, method, "found"] += verdict == "damaged"
                self.tally[loss, method, "placed"] += verdict == "damaged" and place == pair
            if loss >= 0.1:
                severities.append(spanwatch.assess(self.baseline, new).severity or 0)
            if loss == 0.2 and self.pairs > 6:
                self.try_elsewhere(new, member, pair)
        self.tally["rising"] += bool((np.diff(severities) > 0).all())

    def try_elsewhere(self, new, member, pair):
        """A dead sensor, and then a second loss, well away from the first."""
        far = [place for place in self.setting.places if abs(place[1] - pair) > 2]
        other, other_pair = far[self.rng.integers(len(far))]
        self.tally["dead"] += judged(self.baseline, with_fault(new, new.names[other_pair], "dead"))[1] == pair
        listed = spanwatch.assess(self.baseline, self.record({member: 0.2, other: 0.2})).locations[:2]
        wanted = {self.baseline.layout.named_pairs[index] for index in (pair, other_pair)}
        self.tally["two"] += {place.between for place in listed} == wanted

    def show(self):
        tally, methods, trials, undamaged = self.tally, self.methods, BASELINES * DAMAGED, BASELINES * UNDAMAGED
        print("| Loss |", " | ".join(f"{method}: alarm | and placed" for method in methods), "|")
        print("| none |", " | ".join(f"{share(tally[0, method], undamaged)} |" for method in methods), "|")
        for loss in self.setting.losses:
            shares = (share(tally[loss, method, what], trials) for method in methods for what in ("found", "placed"))
            print(f"| {100 * loss:g}% |", " | ".join(shares), "|")
        print(f"False alarms: {tally[0, 'default']}/{undamaged}.")
        print(f"Severity rises at every step from 10%: {tally['rising']}/{trials}.")
        if self.pairs > 6:
            print(f"20% placed with a sensor dead: {tally['dead']}/{trials}. Two both first: {tally['two']}/{trials}.")
        faults = ", ".join(f"{fault} {tally[fault, 'named']}/{tally[fault, 'damaged']}" for fault in FAULTS)
        print(f"Of {2 * BASELINES} faults each, named/called damage: {faults}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or SETTINGS:
        print(f"\n{name}: {BASELINES} baselines of {SETTINGS[name].baseline_records} records, with 95% intervals")
        Study(SETTINGS[name]).show()
