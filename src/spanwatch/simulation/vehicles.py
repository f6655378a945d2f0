"""Random road traffic: how much of it comes at each hour, and its vehicles. Units: N, m, kg and s."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwatch.errors import check_range
from spanwatch.record import Floats, Integers

SPEEDS = (12.0, 28.0)
_FLOW_BY_HOUR = {0: 1.5, 5: 1.5, 8: 12.0, 18: 12.0, 23: 1.5, 24: 1.5}
_LORRIES = 0.15
# The ranges for a car, and for a lorry.
_MASS = (1000, 2500), (8000, 38_000)
_WHEELBASE = (2.4, 3.0), (4.0, 7.0)
_FRONT_SHARE = (0.5, 0.6), (0.3, 0.45)
_BOUNCE_HZ = (1.0, 1.6), (1.5, 3.5)
_HOP_HZ = (10.0, 14.0), (9.0, 12.0)
_SUSPENSION_DAMPING = (0.2, 0.35), (0.08, 0.2)
_UNSPRUNG_SHARE = 0.1
_LEAST_HOP_OVER_BOUNCE = 4.0  # It keeps the unsprung share below a quarter.


class Axles(NamedTuple):
    """Quarter-car models: a body on a spring and a damper, over a wheel on its tyre. Each field has shape (axles,)."""

    arrival: Floats  # the time at which it enters its lane's approach, in rising order
    lane: Integers
    velocity: Floats  # negative from the lane's far end
    sprung_mass: Floats
    unsprung_mass: Floats
    spring: Floats
    damper: Floats
    tyre: Floats


def flow_at(hour: float) -> float:
    """Give the traffic flow at a time of day: 1.5 from 23 h to 5 h, 12 from 8 h to 18 h, and linear between.

    Parameters
    ----------
    hour : float
        The time of day, from 0 to 24.

    Returns
    -------
    float
        Vehicles a minute, over all lanes.

    Examples
    --------
    >>> flow_at(3), flow_at(12)
    (1.5, 12.0)
    """
    check_range("`hour=` of the day", hour, 0, 24)
    return float(np.interp(hour, list(_FLOW_BY_HOUR), list(_FLOW_BY_HOUR.values())))


def random_axles(seconds: float, flow: float, lanes: int, rng: np.random.Generator) -> Axles:
    """Two-axle vehicles that arrive as a Poisson process. Lanes alternate in direction, and a lone one takes both."""
    count = rng.poisson(flow * seconds / 60)
    lorry = rng.random(count) < _LORRIES

    def drawn(ranges: Sequence[tuple[float, float]]) -> Floats:
        low, high = np.array(ranges)[lorry.astype(int)].T
        return rng.uniform(low, high, count)

    arrival, lane, speed = rng.uniform(0, seconds, count), rng.integers(lanes, size=count), rng.uniform(*SPEEDS, count)
    backwards = lane % 2 if lanes > 1 else rng.integers(2, size=count)
    mass, front = drawn(_MASS), drawn(_FRONT_SHARE)
    bounce = drawn(_BOUNCE_HZ)
    hop = np.maximum(drawn(_HOP_HZ), _LEAST_HOP_OVER_BOUNCE * bounce)
    arrivals = np.concatenate([arrival, arrival + drawn(_WHEELBASE) / speed])
    order = np.argsort(arrivals)
    vehicle, masses = order % max(count, 1), np.concatenate([front * mass, (1 - front) * mass])[order]
    sprung, unsprung, spring, tyre = _quarter_cars(masses, bounce[vehicle], hop[vehicle])
    damper = 2 * drawn(_SUSPENSION_DAMPING)[vehicle] * np.sqrt(spring * sprung)
    velocity = np.where(backwards, -speed, speed)[vehicle]
    return Axles(arrivals[order], lane[vehicle], velocity, sprung, unsprung, spring, damper, tyre)


def _quarter_cars(masses: Floats, bounce: Floats, hop: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """The sprung and unsprung masses, springs and tyres that have these two undamped natural frequencies, in Hz."""
    low, high = (2 * np.pi * bounce) ** 2, (2 * np.pi * hop) ** 2
    least = 4 * low * high / (low + high) ** 2  # With a smaller share unsprung, no springs bring the two so close.
    share = np.maximum(_UNSPRUNG_SHARE, least)
    sprung, unsprung = (1 - share) * masses, share * masses
    spring_per_mass = share * (low + high) * (1 - np.sqrt(1 - least / share)) / 2
    return sprung, unsprung, spring_per_mass * sprung, low * high / spring_per_mass * unsprung
