"""The paper's method: cluster healthy and tested AR coefficients to detect, compare residuals to place."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from spanwatch.numerics.cmeans import fuzzy_cmeans
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.arx import Refit
from spanwatch.vibration.detection.evidence import Evidence
from spanwatch.vibration.fuzzy.indices import centroid_distance, dsf, membership_ratio, ratio_limits
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.results import FuzzyIndices, Location, SensorIndices
from spanwatch.vibration.settings import Settings

_PAPER_WIDTH = 3.0
_TOLERANCE = 1e-5
_LOSSES = (0.02, 0.05, 0.1, 0.2, 0.4)  # of all the stiffness
# Where the two centroids merge, every healthy r is 1 and its spread is only the iteration's tolerance.
_LEAST_SPREAD = 0.05
_LEAST_VARIANCE = 1e-30  # A pure tone leaves no residual to divide by.


class FuzzyRules:
    """The paper's indices and limits, for the sensors of this `layout`.

    A record may be one of several that are `sharing` the false-alarm rate.
    """

    def __init__(self, healthy: TrainingSet, settings: Settings, layout: Layout, cache: Cache) -> None:
        self._healthy, self._settings, self._layout, self._sensors = healthy, settings, layout, layout.sensors
        self._typical_count = int(np.median([block.coefficients.shape[1] for block in healthy.blocks]))
        self._reference = lru_cache(None)(healthy.coefficients)
        self._cache = cache
        self._limits = lru_cache(256)(lambda count, sharing: self._limits_of(self._ratios(count), sharing))

    def threshold(self, sharing: int = 1) -> float:
        """Three standard deviations, or more if all sensors together would pass the false-alarm rate."""
        tail = self._settings.false_alarm_rate / sharing / (2 * len(self._sensors))
        return max(_PAPER_WIDTH, -float(stdtrit(len(self._healthy.blocks) - 1, tail)))

    def indices(self, record: Features, sharing: int = 1) -> FuzzyIndices:
        count = record.coefficients.shape[1]
        ratios, distances, memberships = self._cluster(self._reference(count), record.coefficients)
        own = memberships[:, -count:].mean(axis=1).argmax(axis=1)
        limits = self._limits(min(count, self._typical_count), sharing)
        before, after = np.maximum([self._healthy.residual_variance, record.residual_variance], _LEAST_VARIANCE)
        rows = zip(self._sensors, ratios.tolist(), limits.tolist(), distances.tolist(), strict=True)
        return FuzzyIndices(
            sensors={
                self._layout.names[sensor]: SensorIndices(tuple(r), tuple(limit), distance)
                for sensor, r, limit, distance in rows
            },
            dsf=dict(zip(self._layout.named_pairs, dsf(before, after, self._layout.pairs).tolist(), strict=True)),
            memberships=memberships[np.arange(len(own)), :, own],
            healthy_windows=memberships.shape[1] - count,
        )

    def weigh(self, indices: FuzzyIndices, record: Features, sharing: int = 1) -> Evidence:
        """The score passes the threshold exactly when some r leaves its limits."""
        ratios = np.array([sensor.r for sensor in indices.sensors.values()])
        limits = np.array([sensor.limits for sensor in indices.sensors.values()])
        threshold, by_dsf = self.threshold(sharing), sorted(indices.dsf.items(), key=lambda pair: -pair[1])
        return Evidence(
            score=threshold * _reach(ratios, limits),
            overall=threshold * _reach(ratios, limits),
            threshold=threshold,
            places=tuple(Location(pair, value, not rank) for rank, (pair, value) in enumerate(by_dsf)),
            severity=max(sensor.centroid_distance for sensor in indices.sensors.values()),
            sensitivity=self.sensitivity(record.coefficients.shape[1], sharing),
        )

    def sensitivity(self, windows: int = 0, sharing: int = 1) -> float:
        """The least of a few losses whose AR models would take some r beyond its limits."""
        count = min(windows or self._typical_count, self._typical_count)
        softened = self._cache.get(f"ratios of {count}, softened", lambda: [self._softened(count, x) for x in _LOSSES])
        seen = (loss for loss, r in zip(_LOSSES, softened, strict=True) if _reach(r, self._limits(count, sharing)) > 1)
        even = next(seen, math.inf)
        return min(even * len(self._sensors), 1) if even < math.inf else even

    def _softened(self, count: int, loss: float) -> Floats:
        """The r of healthy windows, once they are moved as an even loss of stiffness moves the baseline's AR models."""
        typical, order = self._healthy.typical, self._settings.order
        before, after = (
            Refit.of(each.densities[self._sensors, None, None].astype(complex), order).filters[:, None, 1:]
            for each in (typical, typical.with_frequencies_scaled(math.sqrt(1 - loss)))
        )
        tested = self._reference(2 * count)[:, ::2].copy()
        tested[self._sensors] += before - after
        return self._cluster(self._reference(count), tested)[0]

    def _cluster(self, healthy: Floats, tested: Floats) -> tuple[Floats, Floats, Floats]:
        points = np.concatenate([healthy, tested], axis=1)[self._sensors]
        found = fuzzy_cmeans(points, seed=self._settings.seed, tolerance=_TOLERANCE)
        ratios = membership_ratio(*np.split(found.memberships, [healthy.shape[1]], axis=1))
        return ratios, centroid_distance(found.centroids), found.memberships

    def held_out_alarms(self) -> int:
        """How many of the baseline's blocks pass limits that they had no part in."""
        ratios = self._ratios(self._typical_count)
        return sum(_reach(own, self._limits_of(np.delete(ratios, i, axis=0), 1)) > 1 for i, own in enumerate(ratios))

    def _ratios(self, count: int) -> Floats:
        return self._cache.get(f"ratios of {count}", lambda: self._held_out_ratios(count))

    def _held_out_ratios(self, count: int) -> Floats:
        """blocks × sensors × 2, from whole held-out blocks cut down to `count` windows."""
        ratios = []
        for held in self._healthy.folds():
            reference = self._healthy.where(~held).coefficients(count)
            for block in self._healthy.where(held).blocks:
                tested = block.coefficients[:, evenly(block.coefficients.shape[1], count)]
                ratios.append(self._cluster(reference, tested)[0])
        return np.array(ratios)

    def _limits_of(self, ratios: Floats, sharing: int) -> Floats:
        lower, upper = ratio_limits(np.hstack(list(ratios)), width := self.threshold(sharing)).T
        half_width = np.maximum((upper - lower) / 2, width * _LEAST_SPREAD)
        limits: Floats = (lower + upper)[:, None] / 2 + half_width[:, None] * [-1, 1]
        return limits


def clusters_merged(indices: FuzzyIndices) -> bool:
    """Whether the two centroids have run together at every sensor, as they do at high orders. Each r is then 1."""
    return all(abs(r - 1) < _LEAST_SPREAD for sensor in indices.sensors.values() for r in sensor.r)


def _reach(ratios: Floats, limits: Floats) -> float:
    """How far the farthest r lies from the middle of its limits, where 1 is on them."""
    lower, upper = limits.T[..., None]
    return float(np.max(np.abs(2 * ratios - lower - upper) / (upper - lower)))
