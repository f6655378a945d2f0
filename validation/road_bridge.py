"""Road bridges under traffic, simulated: verdicts and the monitor's alarm. Run: python validation/road_bridge.py [SEED]

Damage is located within one sensor if the first pair named has a sensor that is next to it on its own girder.
"""

import sys
from collections import Counter
from itertools import count

import numpy as np

import spanwatch
from spanwatch.examples.road_bridge import road_bridge
from spanwatch.monitor.alarm import AlarmState

FIRST_SEED = 11_000_000  # The defaults were tuned on seeds below a million.
BRIDGES, BASELINE, DAMAGED, LASTING = 4, 100, 25, 5  # The others are per bridge.
LOSSES, LASTING_LOSS = (0.1, 0.2, 0.6), 0.05
PER_DAY, YEARS_BETWEEN_FALSE_ALARMS = 144, 20


class Site:
    """Three spans, 14 sensors, and noise of 5 to 10% of the vibration by day."""

    def __init__(self, rng, seeds):
        spans = (rng.uniform([26, 36, 26], [34, 46, 34])).round(1).tolist()
        tables = road_bridge(spans, width=rng.uniform(6, 8), stiffness=rng.uniform(2.4e10, 3.8e10)).model_dump()
        tables["sections"]["cross"]["I"] *= 10 ** rng.uniform(0, 1.2)
        self.bridge, self.rng, self.seeds = spanwatch.Structure.from_dict(tables), rng, seeds
        self.road = {"load": "traffic", "road_seed": int(rng.integers(1000))}
        self.undamaged = spanwatch.Simulator(self.bridge)
        self.noise = rng.uniform(0.05, 0.1) * self.undamaged.record(300, snr=None, **self.road).samples.std()

    def record(self, state, hour=None, season=None):
        """With a thermometer's reading. Stiffness falls 0.2% a degree, and the sun warms one girder."""
        rng = self.rng
        hour, season = rng.uniform([0, 0], [24, 25]) if hour is None else (hour, season)
        sun = -np.cos(2 * np.pi * (hour - 2) / 24)
        degrees, warmer = season + 4 * sun, {"south": 2 * sun + rng.normal(0, 2)}
        weather = {"temperature": 15 + (degrees - 15) * 4 / 3, "warmer": warmer, "damping": rng.uniform(0.012, 0.018)}
        record = state.record(600, hour=hour, noise=self.noise, seed=next(self.seeds), **weather, **self.road)
        return record, {"temperature": degrees + rng.normal()}

    def damaged(self, loss):
        part = str(self.rng.choice(self.bridge.suspect_names))
        return part, spanwatch.Simulator(self.bridge, {part: loss})

    def beside(self, part):
        nodes, gauges = self.bridge.nodes, self.bridge.gauges
        x, y, _ = nodes[self.bridge.members[self.bridge.groups[part][0]].nodes[1]]
        girder = [name for name, gauge in gauges.items() if nodes[gauge.node][1] == y]
        after = np.searchsorted([nodes[gauges[name].node][0] for name in girder], x)
        return set(girder[max(0, after - 1) : after + 1])


def study(site, tally, delays):
    records, conditions = zip(*(site.record(site.undamaged) for _ in range(BASELINE)), strict=True)
    baseline = spanwatch.learn_baseline(records, conditions=conditions)
    del records

    def judged(*arguments):
        record, measured = site.record(*arguments)
        return spanwatch.assess(baseline, record, conditions=measured)

    def day(state):
        alarm, start, season = AlarmState(), site.rng.uniform(0, 24), site.rng.uniform(2, 23)
        for number in range(PER_DAY):
            found = judged(state, (start + number / 6) % 24, season)
            line = found.to_dict() | {"method": "neighbours"}
            alarm = alarm.after(line, 600.0 * number, 600, YEARS_BETWEEN_FALSE_ALARMS)
            yield found, alarm

    undamaged = list(day(site.undamaged))
    tally.update((0, found.verdict) for found, _ in undamaged)
    level = max(alarm.level for _, alarm in undamaged)
    print(
        f"Sensitivity {baseline.sensitivity:.1%}. An undamaged day took the alarm to {level:.2f} of its limit.",
        flush=True,
    )
    for loss in LOSSES:
        for part, state in (site.damaged(loss) for _ in range(DAMAGED)):
            found = judged(state)
            tally[loss, found.verdict] += 1
            tally[loss, "located"] += bool(found.locations and site.beside(part) & set(found.locations[0].between))
    for part, state in (site.damaged(LASTING_LOSS) for _ in range(LASTING)):
        delays.append((next((n for n, (_, alarm) in enumerate(day(state), 1) if alarm.raised), np.inf), part))


if __name__ == "__main__":
    first = int(sys.argv[1]) if len(sys.argv) > 1 else FIRST_SEED
    rng, seeds, tally, delays = np.random.default_rng(first), count(first), Counter(), []
    for _ in range(BRIDGES):
        study(Site(rng, seeds), tally, delays)
    for loss in (0, *LOSSES):
        print(f"A loss of {loss:.0%}:", {what: n for (own, what), n in tally.items() if own == loss})
    print(f"Records until a lasting {LASTING_LOSS:.0%} loss raises the alarm:", sorted(delays))
