"""Excitation: force histories, as patterns × samples of about unit size."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import scipy.fft

from spanwatch.record import Floats

LoadKind = Literal["white", "coloured", "moving", "hammer"]

_CROSSING_SECONDS = (15, 35)
_HEADWAY_SECONDS = 12
_BOUNCE = 0.1  # of a vehicle's weight
_HIT_SECONDS = 2.0


def white(patterns: int, samples: int, rate: float, rng: np.random.Generator) -> Floats:
    return rng.standard_normal((patterns, samples))


def coloured(patterns: int, samples: int, rate: float, rng: np.random.Generator) -> Floats:
    """Like wind: it falls away above a corner that differs from record to record."""
    gains = 1 / np.hypot(1, scipy.fft.rfftfreq(samples) / rng.uniform(0.03, 0.1))
    noise = scipy.fft.rfft(white(patterns, samples, rate, rng))
    histories: Floats = scipy.fft.irfft(noise * gains / np.sqrt(np.mean(gains**2)), samples)
    return histories


def moving(patterns: int, samples: int, rate: float, rng: np.random.Generator) -> Floats:
    """Bouncing vehicles that cross the patterns in order, either way, each shared between two at a time."""
    histories = np.zeros((patterns + 2, samples))  # The first and last are off the structure.
    for _ in range(1 + rng.poisson(samples / rate / _HEADWAY_SECONDS)):
        steps = max(2, min(samples, round(rng.uniform(*_CROSSING_SECONDS) * rate)))
        times = (rng.integers(samples) + np.arange(steps)) % samples
        places = np.linspace(0, patterns + 1, steps, endpoint=False)[:: rng.choice([-1, 1])]
        force = rng.lognormal(0, 0.6) * (1 / _BOUNCE + rng.standard_normal(steps))
        behind = places.astype(int)
        histories[behind, times] += force * (1 - places % 1)
        histories[behind + 1, times] += force * (places % 1)
    return histories[1:-1]


def hammer(patterns: int, samples: int, rate: float, rng: np.random.Generator) -> Floats:
    """Short blows of uneven strength on the first pattern, at uneven times."""
    histories, pause = np.zeros((patterns, samples)), min(_HIT_SECONDS * rate, samples / 4)
    times = (pause * (np.arange(samples // pause - 1) + rng.uniform(0.2, 0.8, int(samples // pause - 1)))).astype(int)
    for offset, share in enumerate((0.5, 1, 0.5)):
        histories[0, times + offset] += share
    histories[0] *= np.repeat(rng.uniform(5, 15, len(times) + 2), int(pause) + 1)[:samples]
    return histories


LOADS: dict[LoadKind, Callable[[int, int, float, np.random.Generator], Floats]] = {
    "white": white,
    "coloured": coloured,
    "moving": moving,
    "hammer": hammer,
}
