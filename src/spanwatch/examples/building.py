"""A simulated shear building in the wind, with an accelerometer on every floor."""

from collections.abc import Mapping

import numpy as np

from spanwatch.examples.ambient import ambient_response
from spanwatch.record import Record

RATE = 100.0
_FLOOR_MASS = 2e5  # kg
_STOREY_STIFFNESS = 5e8  # N/m
_GUST = 2e3  # N on each floor, as a standard deviation


def building_record(
    losses: Mapping[int, float] | None = None, *, floors: int = 6, seconds: float = 60, seed: int = 0
) -> Record:
    """`losses` gives the share of stiffness lost by storey. Storey 3 joins floors 2 and 3."""
    springs = _STOREY_STIFFNESS * (1 - np.array([(losses or {}).get(storey + 1, 0) for storey in range(floors)]))
    each_floor = np.eye(floors)
    drifts = each_floor - np.eye(floors, k=-1)
    samples = ambient_response(
        drifts.T * springs @ drifts,
        _FLOOR_MASS * each_floor,
        _GUST * each_floor,
        each_floor,
        samples=round(seconds * RATE),
        rate=RATE,
        damping=0.02,
        snr=26,
        rng=np.random.default_rng(seed),
    )
    names = [f"floor{floor + 1}" for floor in range(floors)]
    return Record(samples, RATE, names, ["m/s2"] * floors, source=f"simulated building {seed}")
