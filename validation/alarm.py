"""The alarm over a simulated year, and after a lasting loss. Run: python validation/alarm.py"""

import numpy as np
import scipy.signal
from scorecard import FIRST_SEED, SETTINGS

import spanwatch
from spanwatch.monitor.alarm import AlarmState

DAY, YEARS_BETWEEN_FALSE_ALARMS = 86_400, 20
ONSETS = 5


def weather(times, rng):
    """Seasons, days, and fronts that last about five days. Damping and noise follow the day and linger too."""

    def lingering(days):
        keep = np.exp(-(times[1] - times[0]) / DAY / days)
        return scipy.signal.lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=len(times)))

    season, day = np.cos(2 * np.pi * times / DAY / 365.25), np.cos(2 * np.pi * times / DAY)
    busy = np.tanh(lingering(0.2) / 2 - day / 2)
    columns = {
        "temperature": 15 - 11 * season - 4 * day + 3 * lingering(5),
        "damping": 0.02 + 0.005 * np.tanh(lingering(2)),
        "snr": 26 + 6 * busy,
        "amplitude": 3**busy,
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def study(name, per_day):
    setting, rng, step = SETTINGS[name], np.random.default_rng(FIRST_SEED), DAY / per_day
    times, undamaged = np.arange(365 * per_day) * step, spanwatch.Simulator(setting.structure, case=setting.case)

    def record(state, conditions):
        return state.record(**setting.record, **conditions, seed=int(rng.integers(2**62)))

    def advance(alarm, new, time):
        line = spanwatch.assess(baseline, new).to_dict() | {"method": "neighbours"}
        return alarm.after(line, time, step, YEARS_BETWEEN_FALSE_ALARMS), line

    last_year, this_year = weather(times, rng), weather(times, rng)
    chosen = np.sort(rng.choice(len(times), 60, replace=False))
    baseline = spanwatch.learn_baseline(record(undamaged, last_year[index]) for index in chosen)
    alarm, alarms, flagged, highest = AlarmState(), 0, 0, 0.0
    for time, conditions in zip(times, this_year, strict=True):
        before, (alarm, line) = alarm, advance(alarm, record(undamaged, conditions), time)
        alarms += alarm.raised and not before.raised
        flagged, highest = flagged + (line["verdict"] != "healthy"), max(highest, alarm.level)
    print(f"{name}: {len(times)} records, {flagged} not healthy, {alarms} false alarms, evidence at most {highest:.2f}")

    delays = []
    for start in np.linspace(0, len(times) - 50, ONSETS).astype(int):
        member, _ = setting.places[rng.integers(len(setting.places))]
        damaged, alarm, count = (
            spanwatch.Simulator(setting.structure, {member: 0.1}, case=setting.case),
            AlarmState(),
            0,
        )
        while not alarm.raised and count < 49:
            alarm, count = advance(alarm, record(damaged, this_year[start + count]), times[start + count])[0], count + 1
        delays.append(count if alarm.raised else "over 48")
    print(f"  records until a lasting 10% loss raises the alarm, at {ONSETS} places and seasons: {delays}", flush=True)


if __name__ == "__main__":
    study("field", per_day=4)
    study("wind", per_day=24)
