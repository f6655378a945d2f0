"""The paper's damage indices (Eqs. 10 to 13). Leading axes, such as sensors, pass through."""

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.record import Floats

_LEAST_MEMBERSHIP = 1e-9  # Keeps r finite when the two states separate perfectly.


def centroid_distance(centroids: ArrayLike) -> Floats:
    """l = ‖c₁ − c₂‖ (Eq. 10), from ... × clusters × order. With more clusters, the largest such distance.

    >>> float(centroid_distance([[0, 0], [3, 4]]))
    5.0
    """
    points = np.asarray(centroids, dtype=float)
    distance: Floats = np.linalg.norm(points[..., None, :] - points[..., None, :, :], axis=-1).max(axis=(-2, -1))
    return distance


def membership_ratio(healthy: ArrayLike, tested: ArrayLike) -> Floats:
    """r = mean tested membership / mean healthy membership (Eq. 11), from two ... × windows × clusters.

    There is one r per cluster. They are sorted, since which cluster comes first is an accident.

    >>> membership_ratio([[0.2, 0.8]], [[0.6, 0.4]]).round(9).tolist()
    [0.5, 3.0]
    """
    before, after = (np.asarray(memberships, dtype=float).mean(axis=-2) for memberships in (healthy, tested))
    return np.sort(after / np.maximum(before, _LEAST_MEMBERSHIP))


def ratio_limits(healthy_ratios: ArrayLike, width: float = 3.0) -> Floats:
    """mean ± width × standard deviation (Eq. 12) of the healthy r along the last axis, as ... × 2.

    >>> ratio_limits([0.9, 1.0, 1.1]).round(9).tolist()
    [0.7, 1.3]
    """
    ratios = np.asarray(healthy_ratios, dtype=float)
    spread = ratios.std(axis=-1, ddof=1, keepdims=True)
    limits: Floats = ratios.mean(axis=-1, keepdims=True) + np.array([-width, width]) * spread
    return limits


def dsf(healthy_variance: ArrayLike, tested_variance: ArrayLike, pairs: ArrayLike | None = None) -> Floats:
    """|di uj − dj ui| / (di uj) (Eq. 13) for each pair (i, j) of sensors, by default those of a chain.

    u and d are each sensor's residual variance in the healthy and the tested state.

    >>> dsf([1, 1, 1], [2, 1, 1]).tolist()
    [0.5, 0.0]
    """
    growth = np.asarray(tested_variance, dtype=float) / np.asarray(healthy_variance, dtype=float)
    chain = np.arange(growth.shape[-1] - 1)[:, None] + [0, 1]
    first, second = (chain if pairs is None else np.asarray(pairs, dtype=int).reshape(-1, 2)).T
    feature: Floats = np.abs(1 - growth[..., second] / growth[..., first])
    return feature
