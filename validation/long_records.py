"""False alarms on long records, and a change late in one. Run: python validation/long_records.py [SETTING ...]

A long record is 24 of a setting's records end to end, which pass through one day's weather. The joins are marked
as breaks in time, except in one figure. Its start is cut at random, so that the blocks do not fall on the joins.
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
from alarm import DAY, weather
from scorecard import BASELINES, FIRST_SEED, SETTINGS, share, steady

import spanwatch

HOURS, DAYS, LATE = 24, 50, 2  # The days are per baseline, and the loss is in the last hours.
LOSSES = {"paper": 0.1, "field": 0.1, "wind": 0.1, "traffic": 0.4}


def study(name):
    setting, rng, tally, delays = SETTINGS[name], np.random.default_rng(FIRST_SEED), Counter(), []
    undamaged = spanwatch.Simulator(setting.structure, case=setting.case)

    def year():
        hours = np.arange(365 * HOURS) * DAY / HOURS
        return [{}] * len(hours) if setting.conditions is steady else weather(hours, rng)

    def records(state, hours):
        return [state.record(**setting.record, **conditions, seed=int(rng.integers(2**62))) for conditions in hours]

    def joined(parts, cut):
        joins = np.cumsum([part.length for part in parts]).tolist()
        return replace(parts[0], samples=np.vstack([part.samples for part in parts]), breaks=joins).rows(cut)

    for _ in range(BASELINES):
        last_year, this_year = year(), year()
        chosen = np.sort(rng.choice(len(last_year), setting.baseline_records, replace=False))
        baseline = spanwatch.learn_baseline(records(undamaged, [last_year[index] for index in chosen]))
        fuzzy = replace(baseline, settings=replace(baseline.settings, method="fuzzy"))
        for number, start in enumerate(rng.integers(len(this_year) - HOURS, size=DAYS)):
            hours = this_year[start : start + HOURS]
            parts = records(undamaged, hours)
            cut = rng.integers(parts[0].length)
            day = joined(parts, cut)
            tally[spanwatch.assess(baseline, day).verdict] += 1
            tally["fuzzy"] += spanwatch.assess(fuzzy, day).verdict != "healthy"
            tally["unmarked"] += spanwatch.assess(baseline, replace(day, breaks=())).verdict != "healthy"
            if number % 5:
                continue
            member, pair = setting.places[rng.integers(len(setting.places))]
            damaged = spanwatch.Simulator(setting.structure, {member: LOSSES[name]}, case=setting.case)
            record = joined(parts[:-LATE] + records(damaged, hours[-LATE:]), cut)
            found = spanwatch.assess(baseline, record)
            tally["late"] += 1
            if found.onset is not None:
                tally["placed"] += found.locations[0].between == baseline.layout.named_pairs[pair]
                delays.append((found.onset - record.duration + LATE * parts[0].duration) / found.stretches[0].end)

    days = BASELINES * DAYS
    print(f"{name}: not healthy {share(days - tally['healthy'], days)}, of which damaged {tally['damaged']};", end=" ")
    print(f"with the joins unmarked {share(tally['unmarked'], days)};", end=" ")
    print(f"fuzzy {share(tally['fuzzy'], days)}. A late {LOSSES[name]:.0%} loss: timed in {len(delays)} and", end=" ")
    print(f"placed in {tally['placed']} of {tally['late']}, {min(delays):+.1f} to {max(delays):+.1f} blocks late")


if __name__ == "__main__":
    for name in sys.argv[1:] or LOSSES:
        study(name)
