"""The paper's method: cluster healthy and tested AR coefficients to detect, compare residuals to place."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from spanwatch.numerics.cmeans import fuzzy_cmeans
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.fuzzy.indices import centroid_distance, dsf, membership_ratio, ratio_limits
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.results import Evidence, FuzzyIndices, SensorIndices
from spanwatch.vibration.settings import Settings

_PAPER_WIDTH = 3.0
_TOLERANCE = 1e-5
# Where the two centroids merge, every healthy r is 1 and its spread is only the iteration's tolerance.
_LEAST_SPREAD = 0.05
_LEAST_VARIANCE = 1e-30  # A pure tone leaves no residual to divide by.


class FuzzyRules:
    """The paper's indices and limits, for the `sensors` in use and their `layout`."""

    def __init__(
        self, healthy: TrainingSet, settings: Settings, layout: Layout, sensors: Sequence[int], cache: Cache
    ) -> None:
        self._healthy, self._seed, self._layout, self._sensors = healthy, settings.seed, layout, list(sensors)
        self._typical_count = int(np.median([block.coefficients.shape[1] for block in healthy.blocks]))
        self._reference = lru_cache(None)(healthy.coefficients)
        self._cache = cache
        self._limits = lru_cache(None)(lambda count: self._limits_of(self._ratios(count)))
        # Three standard deviations, or more if all sensors together would pass the false-alarm rate.
        tail = settings.false_alarm_rate / (2 * len(sensors))
        self.threshold = max(_PAPER_WIDTH, -float(stdtrit(len(healthy.blocks) - 1, tail)))

    def indices(self, record: Features) -> FuzzyIndices:
        count = record.coefficients.shape[1]
        ratios, distances, memberships = self._cluster(self._reference(count), record.coefficients)
        own = memberships[:, -count:].mean(axis=1).argmax(axis=1)
        limits = self._limits(min(count, self._typical_count))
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

    def score(self, indices: FuzzyIndices) -> Evidence:
        """The score passes the threshold exactly when some r leaves its limits."""
        ratios = np.array([sensor.r for sensor in indices.sensors.values()])
        limits = np.array([sensor.limits for sensor in indices.sensors.values()])
        return Evidence(
            score=self._score(ratios, limits),
            overall=self._score(ratios, limits),
            threshold=self.threshold,
            pair_scores=np.array(list(indices.dsf.values())),
            severity=max(sensor.centroid_distance for sensor in indices.sensors.values()),
            localised=bool(indices.dsf),
            changes=np.zeros(len(self._layout.names)),
        )

    def _cluster(self, healthy: Floats, tested: Floats) -> tuple[Floats, Floats, Floats]:
        points = np.concatenate([healthy, tested], axis=1)[self._sensors]
        found = fuzzy_cmeans(points, seed=self._seed, tolerance=_TOLERANCE)
        ratios = membership_ratio(*np.split(found.memberships, [healthy.shape[1]], axis=1))
        return ratios, centroid_distance(found.centroids), found.memberships

    @property
    def held_out_scores(self) -> Floats:
        """Each healthy block's score, against limits that it had no part in."""
        ratios = self._ratios(self._typical_count)
        return np.array(
            [self._score(own, self._limits_of(np.delete(ratios, i, axis=0))) for i, own in enumerate(ratios)]
        )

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

    def _limits_of(self, ratios: Floats) -> Floats:
        lower, upper = ratio_limits(np.hstack(list(ratios)), self.threshold).T
        half_width = np.maximum((upper - lower) / 2, self.threshold * _LEAST_SPREAD)
        limits: Floats = (lower + upper)[:, None] / 2 + half_width[:, None] * [-1, 1]
        return limits

    def _score(self, ratios: Floats, limits: Floats) -> float:
        lower, upper = limits.T[..., None]
        return float(self.threshold * np.max(np.abs(2 * ratios - lower - upper) / (upper - lower)))
