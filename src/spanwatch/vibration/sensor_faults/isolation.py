"""Fault isolation: the swapped pair, or the one sensor, that accounts for a change."""

from itertools import combinations

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.confounders import LEFT_OVER
from spanwatch.vibration.preprocessing.features import FEWEST_WINDOWS, Features, extract
from spanwatch.vibration.preprocessing.screening import screen
from spanwatch.vibration.results import Evidence

GROSS = 0.3  # in severity
_CLEARLY = 3.0
_SWAP_CANDIDATES = 6
_SWAP_SEGMENTS = 40


def exchanged(samples: Floats, first: int, second: int) -> Floats:
    order = np.arange(samples.shape[1])
    order[[first, second]] = second, first
    return samples.take(order, axis=1)


def swapped_pair(
    baseline: Baseline, without: frozenset[int], samples: Floats, conditions: Floats
) -> tuple[int, int] | None:
    """The two sensors whose exchange removes a gross change, judged on the start of the record."""
    settings, detector = baseline.settings, baseline.detector(without)
    excerpt = samples[: max(_SWAP_SEGMENTS * settings.segment, FEWEST_WINDOWS * settings.window)]

    def changes(first: int, second: int) -> Floats:
        features = extract(screen(exchanged(excerpt, first, second), settings), settings, baseline.layout, conditions)
        evidence = features and detector.score(features)
        return evidence.changes if evidence else np.full(samples.shape[1], np.inf)

    as_wired = changes(0, 0)
    candidates = sorted(set(np.argsort(-as_wired)[:_SWAP_CANDIDATES].tolist()) - without)
    left = {pair: changes(*pair) for pair in combinations(candidates, 2)}
    best = min(left, key=lambda pair: left[pair].sum(), default=None)
    if best is None or not left[best].sum() < LEFT_OVER * as_wired.sum() < np.inf:
        return None
    return best if np.all(left[best] < 2 * as_wired + GROSS**2 / 2) else None  # It must not upset other sensors.


def odd_sensor(baseline: Baseline, without: frozenset[int], record: Features, evidence: Evidence) -> dict[int, str]:
    """The sensor without which nothing has changed, and its fault, if there is one.

    Slight damage, or damage by the last sensor, can also vanish with one sensor. So the sensor must
    look suspect itself, or else have neighbours on both sides and a gross change.
    """
    neighbours, suspects = baseline.layout.without(without).neighbours, baseline.sensor_checks.suspicions(record)
    beside_gap = {other for sensor in without for other in baseline.layout.neighbours[sensor]}
    most_changed = [
        sensor for sensor in np.argsort(-evidence.changes).tolist() if sensor not in {*without, *beside_gap}
    ]
    inner = [sensor for sensor in most_changed[:3] if evidence.severity >= GROSS and len(neighbours[sensor]) > 1]
    for sensor in [s for s in most_changed if s in suspects][:2] + inner if len(neighbours) - len(without) >= 3 else ():
        # Calibrating without it is slow, and cannot clear a pair that it has no part in.
        apart = [{sensor, *neighbours[sensor]}.isdisjoint(pair) for pair in baseline.layout.without(without).pairs]
        if (evidence.pair_scores[np.array(apart, dtype=bool)] > _CLEARLY * evidence.threshold).any():
            continue
        rest = baseline.detector(without | {sensor}).score(record) or evidence
        if rest.score < rest.threshold and (sensor in suspects or rest.severity < LEFT_OVER * evidence.severity):
            return {sensor: suspects.get(sensor, "unlike its neighbours")}
    return {}
