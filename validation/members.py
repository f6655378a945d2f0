"""Which member, and how much, from vibration. Run: python validation/members.py STUDY [SEED]

The studies are `road`, `days`, `papers` and `frame`. All but the last are simulated, from a finer model than the
one that is given. `frame` needs the folder that SPANWATCH_DATA names.
"""

import os
import sys
from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
from true_spans import RoadSite, as_built

import spanwatch
from spanwatch.examples.cable_stayed import D1, D2, cable_stayed_bridge
from spanwatch.examples.tunnel import LOOSENING, tunnel_ring

FIRST_SEED = 17_000  # The defaults were tuned on seeds below ten.
BASELINE, SOUND, DAMAGED, PER_DAY = 100, 100, 40, 144
LOAD, GAUGE_NOISE, GAUGE_FLOOR = 3e5, 0.01, 2e-5


class Tally:
    def __init__(self):
        self.rows = defaultdict(lambda: defaultdict(list))

    def add(self, kind, damage, found):
        row, members = self.rows[kind], found.members
        for verdict in ("healthy", "damaged", "inconclusive"):
            row[verdict].append(found.verdict == verdict)
        row["by the model alone"].append(found.reason.startswith("The modes have changed"))
        if not damage:
            return
        first = max(members, key=lambda name: members[name].probability, default=None)
        named = {name for name, each in members.items() if each.probability > 0.5}
        alike = named.union(*(group for group in found.indistinguishable if named.intersection(group)))
        row["first"].append(first in damage)
        row["named"].append(named >= set(damage) and found.verdict == "damaged")
        row["named or alike"].append(alike >= set(damage) and found.verdict == "damaged")
        row["no figures"].append(not members)
        for name, loss in damage.items():  # No figure counts as a loss of none.
            low, high = members[name].interval if members else (np.nan, np.nan)
            row["covered"].append(low <= loss <= high)
            row["error"].append((members[name].loss if members else 0) - loss)
            row["width"].append(high - low)

    def show(self):
        for kind, row in self.rows.items():
            errors, widths = np.array(row.pop("error", [])), row.pop("width", [])
            counts = ", ".join(f"{name} {sum(each)}/{len(each)}" for name, each in row.items())
            print(f"{kind}: {counts}", end="")
            if len(errors):
                sizes = np.sqrt(np.mean(errors**2)), np.median(np.abs(errors)), np.nanmedian(widths)
                print(", RMSE {:.4f}, median error {:.4f}, median width {:.3f}".format(*sizes), end="")
            print(flush=True)


def road_site(seed):
    """The site, its baseline, and a function that assesses one new record."""
    site = RoadSite(np.random.default_rng(seed), count(10_000 * seed), as_built)
    records, conditions = zip(*(site.record(site.undamaged) for _ in range(BASELINE)), strict=True)
    baseline = spanwatch.learn_baseline(records, conditions=conditions, model=site.drawn)
    print(f"Seed {seed}: {len(baseline.model.pairs)} of {len(baseline.modes.usual_frequencies)} modes paired")

    def judged(state, *when):
        record, measured = site.record(state, *when)
        return spanwatch.assess(baseline, record, conditions=measured)

    return site, baseline, judged


def road(seed):
    (site, baseline, judged), tally = road_site(seed), Tally()
    rng, names, (estimator, load_test) = site.rng, site.drawn.suspect_names, load_tests(site)
    for _ in range(SOUND):
        tally.add("sound", {}, judged(site.undamaged))
    for kind, parts, losses, trials in (
        ("10%", 1, (0.1, 0.1), DAMAGED),
        ("10 to 40%", 1, (0.1, 0.4), DAMAGED),
        ("two of 10 to 40%", 2, (0.1, 0.4), DAMAGED // 2),
        ("60 to 90%", 1, (0.6, 0.9), DAMAGED // 4),
    ):
        for _ in range(trials):
            damage = {str(name): rng.uniform(*losses) for name in rng.choice(names, parts, replace=False)}
            tally.add(kind, damage, found := judged(spanwatch.Simulator(site.bridge, damage)))
            if kind == "10 to 40%" and found.members:
                alone, readings = estimator.calibrated([load_test({})]), load_test(damage)
                tally.add("  the load test alone", damage, alone.estimate(readings))
                joined = alone.joined(spanwatch.assess_together(baseline, [found]))
                tally.add("  both together", damage, joined.estimate(readings))
    for _ in range(DAMAGED // 4):
        node = str(rng.choice([gauge.node for gauge in site.bridge.gauges.values()]))
        found = judged(spanwatch.Simulator(site.bridge.model_copy(update={"masses": {node: 1.5e4}})))
        tally.add("15 t added", {}, found)
        tally.rows["15 t added"]["mass named"].append("mass was added" in found.reason)
    tally.show()
    foreseen = spanwatch.plan_sensors(site.drawn, modes=len(baseline.model.pairs)).present.detectable
    print(f"The plan foresees a median detectable loss of {np.median(list(foreseen.values())):.1%}")


def load_tests(site):
    """The sensors' places read deflection, under a load at the middle of each span of each girder."""
    gauges = site.drawn.gauges
    cases = {name: [{"node": gauges[name].node, "fz": -LOAD}] for name in ("N1", "N4", "N7", "S2", "S4", "S6")}
    test = {"cases": cases, "crossings": {}, "uncertainty": {"relative": GAUGE_NOISE, "absolute": GAUGE_FLOOR}}
    drawn, built = (spanwatch.Structure.from_dict(dict(each) | test) for each in (site.drawn, site.bridge))

    def readings(damage):
        exact = np.array([list(row.values()) for row in spanwatch.predict_readings(built, damage).values()])
        exact *= site.rng.normal(1, 0.005, (len(exact), 1))
        return site.rng.normal(exact, np.hypot(GAUGE_NOISE * exact, GAUGE_FLOOR))

    return spanwatch.Estimator.train(drawn), readings


def days(seed, sound=2, damaged=6):
    (site, baseline, judged), tally = road_site(seed), Tally()
    for day in range(sound + damaged):
        damage = {str(site.rng.choice(site.drawn.suspect_names)): 0.03} if day >= sound else {}
        state, season = spanwatch.Simulator(site.bridge, damage), site.rng.uniform(2, 23)
        found = spanwatch.assess_together(baseline, (judged(state, n / 6, season) for n in range(PER_DAY)))
        tally.add("a day at 3%" if damage else "a sound day", damage, found)
        print(damage, found.verdict, found.reason, flush=True)
    tally.show()


def papers(seed):
    """The tunnel ring under a hammer, and the cable-stayed bridge under the paper's one force."""
    rng, seeds, tally = np.random.default_rng(seed), count(10_000 * seed), Tally()
    for drawn, case, test, places, losses, trials in (
        (tunnel_ring(), "hammer", {"seconds": 20, "rate": 1000, "load": "hammer"}, None, LOOSENING, 4),
        (cable_stayed_bridge(), "midspan", {"seconds": 50}, (D1, D2), (0.1, 0.2, 0.3, 0.4), 5),
    ):

        def record(state, test=test):
            return state.record(**test, temperature=rng.uniform(13, 17), seed=next(seeds))

        true = as_built(drawn, rng)
        undamaged = spanwatch.Simulator(true, case=case)
        baseline = spanwatch.learn_baseline([record(undamaged) for _ in range(20)], model=drawn)
        for _ in range(30):
            tally.add(f"{case}, sound", {}, spanwatch.assess(baseline, record(undamaged)))
        for place in places or list(drawn.springs)[:6]:
            for loss in losses:
                state = spanwatch.Simulator(true, {place: loss}, case=case)
                for _ in range(trials):
                    found = spanwatch.assess(baseline, record(state))
                    tally.add(place, {place: loss}, found)
                    tally.add(f"{case}, {loss:.0%}", {place: loss}, found)
    tally.show()


def frame(_):
    """The measured six-storey frame, as a plane frame. Its drawings are not published, so the sizes are assumed."""
    folder, floors = Path(os.environ["SPANWATCH_DATA"]) / "six_storey_frame", range(1, 7)
    ends = {f"{side}{floor}": (f"{floor - 1}{side}", f"{floor}{side}") for floor in floors for side in "ab"}
    members = {name: {"nodes": pair, "section": "columns"} for name, pair in ends.items()}
    members |= {f"floor{floor}": {"nodes": [f"{floor}a", f"{floor}b"], "section": "floor"} for floor in floors}
    drawn = spanwatch.Structure.from_dict(
        {
            "materials": {"steel": {"E": 200e9, "density": 7850}},
            "sections": {"columns": {"A": 7.5e-3, "I": 3.9e-7}, "floor": {"A": 5e-3, "I": 6e-7}},
            "nodes": {f"{floor}{side}": [x, floor] for floor in range(7) for x, side in enumerate("ab")},
            "members": {name: member | {"material": "steel"} for name, member in members.items()},
            "masses": {f"{floor}{side}": 350 for floor in floors for side in "ab"},
            "supports": {f"0{side}": ["ux", "uy", "rz"] for side in "ab"},
            "groups": {f"storey{floor}": [f"a{floor}", f"b{floor}"] for floor in floors},
            "suspects": [f"storey{floor}" for floor in floors],
            "gauges": {f"A{node}": {"node": node, "measures": "ux"} for _, node in ends.values()},
        }
    )
    states = {state: spanwatch.read(folder / f"{state}.csv", 200) for state in ("intact", "light_cut", "deep_cuts")}
    baseline = spanwatch.learn_baseline(states["intact"].rows(2000, 17_000), model=drawn)
    print(*(pair.cells for pair in baseline.model.pairs), sep="\n")
    for state, record in states.items():
        found = spanwatch.assess(baseline, record.rows(17_000, 25_000))
        print(f"{state}: {found.verdict}. {found.reason}")
        for name, each in found.members.items():
            print("  {} {:.1%} ({:.1%} to {:.1%}), {:.2f}".format(name, each.loss, *each.interval, each.probability))


if __name__ == "__main__":
    study = {each.__name__: each for each in (road, days, papers, frame)}[sys.argv[1]]
    study(int(sys.argv[2]) if len(sys.argv) > 2 else FIRST_SEED)
