"""Simulated faults of one sensor."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spanwatch.errors import SettingError, suggestion
from spanwatch.record import Floats, Record, positions

# Each takes the channel, scaled to unit standard deviation.
_FAULTS: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "dead": lambda values, rng: 0 * values,
    "noise": lambda values, rng: rng.normal(0, 0.1, len(values)),
    "clipped": lambda values, rng: np.clip(values, -1.5, 1.5),
    "spikes": lambda values, rng: values + (rng.random(len(values)) < 0.002) * rng.choice([-10, 10], len(values)),
    "reversed": lambda values, rng: -values,
    "gain": lambda values, rng: 1.5 * values,
    "drift": lambda values, rng: values + 3 * rng.standard_normal(len(values)).cumsum() / np.sqrt(len(values)),
    "hum": lambda values, rng: values + np.sin(rng.uniform(0.5, 2.8) * np.arange(len(values))) / 2,
}
FAULTS = (*_FAULTS, "swapped")


def with_fault(record: Record, sensor: str, fault: str, seed: int = 0) -> Record:
    """`swapped` exchanges the sensor with the next one, or the last with the one before it."""
    if fault not in FAULTS:
        raise SettingError(f"there is no sensor fault '{fault}'. {suggestion(fault, FAULTS)}")
    (column,), samples = positions([sensor], record.names), record.samples.copy()
    if fault == "swapped":
        other = column + 1 if column + 1 < len(record.names) else column - 1
        samples[:, [column, other]] = samples[:, [other, column]]
    elif scale := samples[:, column].std():
        samples[:, column] = scale * _FAULTS[fault](samples[:, column] / scale, np.random.default_rng(seed))
    return replace(record, samples=samples)
