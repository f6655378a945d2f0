"""The paper's damage indices (Eqs. 10 to 13). Leading axes, such as sensors, pass through."""

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.record import Floats

_LEAST_MEMBERSHIP = 1e-9  # Keeps r finite when the two states separate perfectly.


def centroid_distance(centroids: ArrayLike) -> Floats:
    """Give the distance between the clusters' centroids, l = ‖c₁ − c₂‖ (Eq. 10).

    Parameters
    ----------
    centroids : array_like, shape (..., clusters, order)
        As from `fuzzy_cmeans` on AR coefficients.

    Returns
    -------
    ndarray, shape (...)
        With more than two clusters, the largest distance.

    Examples
    --------
    >>> float(centroid_distance([[0, 0], [3, 4]]))
    5.0
    """
    points = np.asarray(centroids, dtype=float)
    distance: Floats = np.linalg.norm(points[..., None, :] - points[..., None, :, :], axis=-1).max(axis=(-2, -1))
    return distance


def membership_ratio(healthy: ArrayLike, tested: ArrayLike) -> Floats:
    """Give the damage index r: the mean tested membership over the mean healthy one (Eq. 11).

    Parameters
    ----------
    healthy, tested : array_like, shape (..., windows, clusters)
        The memberships of the healthy and the tested windows.

    Returns
    -------
    ndarray, shape (..., clusters)
        One r for each cluster. They are sorted, since the order of the clusters is an accident.

    Examples
    --------
    >>> membership_ratio([[0.2, 0.8]], [[0.6, 0.4]]).round(9).tolist()
    [0.5, 3.0]
    """
    before, after = (np.asarray(memberships, dtype=float).mean(axis=-2) for memberships in (healthy, tested))
    return np.sort(after / np.maximum(before, _LEAST_MEMBERSHIP))


def ratio_limits(healthy_ratios: ArrayLike, width: float = 3.0) -> Floats:
    """Give the control limits on r: mean ± width × standard deviation (Eq. 12).

    Parameters
    ----------
    healthy_ratios : array_like, shape (..., ratios)
        Values of r from the undamaged structure.
    width : float, optional
        In standard deviations.

    Returns
    -------
    ndarray, shape (..., 2)
        The lower and the upper limit.

    Examples
    --------
    >>> ratio_limits([0.9, 1.0, 1.1]).round(9).tolist()
    [0.7, 1.3]
    """
    ratios = np.asarray(healthy_ratios, dtype=float)
    spread = ratios.std(axis=-1, ddof=1, keepdims=True)
    limits: Floats = ratios.mean(axis=-1, keepdims=True) + np.array([-width, width]) * spread
    return limits


def dsf(healthy_variance: ArrayLike, tested_variance: ArrayLike, pairs: ArrayLike | None = None) -> Floats:
    """Give the damage-sensitive feature of each pair of sensors (i, j): |di uj − dj ui| / (di uj) (Eq. 13).

    Parameters
    ----------
    healthy_variance, tested_variance : array_like, shape (..., sensors)
        Each sensor's AR residual variance: u in the healthy state, and d in the tested one.
    pairs : array_like of int, shape (pairs, 2), optional
        The sensors' indices. By default each is paired with the next.

    Returns
    -------
    ndarray, shape (..., pairs)
        It has no unit, and is zero where both sensors change alike.

    Examples
    --------
    >>> dsf([1, 1, 1], [2, 1, 1]).tolist()
    [0.5, 0.0]
    """
    growth = np.asarray(tested_variance, dtype=float) / np.asarray(healthy_variance, dtype=float)
    chain = np.arange(growth.shape[-1] - 1)[:, None] + [0, 1]
    first, second = (chain if pairs is None else np.asarray(pairs, dtype=int).reshape(-1, 2)).T
    feature: Floats = np.abs(1 - growth[..., second] / growth[..., first])
    return feature
