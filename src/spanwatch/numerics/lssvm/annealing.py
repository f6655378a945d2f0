"""Coupled simulated annealing with variance control (Xavier-de-Souza, Suykens, Vandewalle and Bollé, 2010)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import SettingError
from spanwatch.record import Floats

_VARIANCE_SHARE = 0.99  # Of the most that the acceptance probabilities can have.
_TEMPERATURE_STEP = 0.05


def anneal(
    cost: Callable[[Floats], float],
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    chains: int = 5,
    steps: int = 20,
    seed: int = 0,
) -> tuple[Floats, float]:
    """The best point met in a box, and its cost, after chains × (steps + 1) evaluations.

    Each chain takes a Cauchy step whose scale falls as 1 / step. It always moves downhill, and uphill with
    probability exp(E / T) / Σ exp(E / T), summed over the chains' costs E. So the worst chain roams while the
    others descend, and T is steered to keep it so. A cost of NaN or infinity rules a point out.

    >>> point, _ = anneal(lambda x: (x[0] - 3) ** 2, [-10], [10], steps=100)
    >>> round(float(point[0]))
    3
    """
    low, high = np.asarray(lower, dtype=np.float64), np.asarray(upper, dtype=np.float64)
    if low.ndim != 1 or low.shape != high.shape or not (np.isfinite([low, high]).all() and (low < high).all()):
        raise SettingError(f"Cannot anneal from {low} to {high}. Give each axis finite bounds, the lower one first.")
    if chains < 2 or steps < 0:
        raise SettingError(f"Cannot anneal {chains} chains for {steps} steps. Give 2 or more, and 0 or more.")

    def evaluate(shares: Floats) -> Floats:
        costs = np.array([cost(low + share * (high - low)) for share in shares], dtype=np.float64)
        return np.where(np.isfinite(costs), costs, np.inf)

    rng = np.random.default_rng(seed)
    points = rng.random((chains, len(low)))
    costs = evaluate(points)
    best, least = points[costs.argmin()].copy(), float(costs.min())
    finite = costs[np.isfinite(costs)]
    temperature = (float(finite.std()) if len(finite) else 0.0) or 1.0
    wanted_variance = _VARIANCE_SHARE * (chains - 1) / chains**2
    for step in range(1, steps + 1):
        leaps = rng.standard_cauchy(points.shape) / (2 * step)
        probes = np.abs((points + leaps + 1) % 2 - 1)  # Reflected, since clipping would crowd the walls.
        probed = evaluate(probes)
        if probed.min() < least:
            best, least = probes[probed.argmin()].copy(), float(probed.min())
        chances = _acceptance(costs, temperature)
        moves = (probed <= costs) | (np.isfinite(probed) & (rng.random(chains) < chances))
        points[moves], costs[moves] = probes[moves], probed[moves]
        temperature *= 1 - _TEMPERATURE_STEP if chances.var() < wanted_variance else 1 + _TEMPERATURE_STEP
    return low + best * (high - low), least


def _acceptance(costs: Floats, temperature: float) -> Floats:
    ruled_out = np.isinf(costs)
    shares = ruled_out * 1.0 if ruled_out.any() else np.exp((costs - costs.max()) / temperature)
    return np.asarray(shares / shares.sum())
