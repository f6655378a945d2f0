"""Road bridges under traffic, simulated: verdicts and the monitor's alarm. Run: python validation/road_bridge.py [SEED]

Damage is located within one sensor if the first pair named has a sensor that is next to it on its own girder.
"""

import sys
from collections import Counter
from itertools import count

import numpy as np
from true_spans import RoadSite

import spanwatch
from spanwatch.monitor.alarm import AlarmState

FIRST_SEED = 11_000_000  # The defaults were tuned on seeds below a million.
BRIDGES, BASELINE, DAMAGED, LASTING = 4, 100, 25, 5  # The others are per bridge.
LOSSES, LASTING_LOSS = (0.1, 0.2, 0.6), 0.05
PER_DAY, YEARS_BETWEEN_FALSE_ALARMS = 144, 20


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
        study(RoadSite(rng, seeds), tally, delays)
    for loss in (0, *LOSSES):
        print(f"A loss of {loss:.0%}:", {what: n for (own, what), n in tally.items() if own == loss})
    print(f"Records until a lasting {LASTING_LOSS:.0%} loss raises the alarm:", sorted(delays))
