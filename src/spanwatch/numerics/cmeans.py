"""Fuzzy c-means (Eqs. 6 to 9, with Bezdek's updates), for one cloud of points or a batch of them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spanwatch.errors import SettingError
from spanwatch.numerics.compiled import kernel
from spanwatch.numerics.threads import on_all_cores
from spanwatch.record import Floats
from spanwatch.tabular import Columns, Tabular, by_row, numbered

_TASK_VALUES = 1 << 14  # Smaller batches are not worth a thread.
_TINY = 1e-300  # Keeps a point that sits on a centroid from dividing by zero.


@dataclass(frozen=True, eq=False, repr=False)
class Clustering(Tabular):
    centroids: Floats  # ... × clusters × dimensions
    memberships: Floats  # ... × points × clusters; each point's sum to 1

    def _headline(self) -> str:
        return "{} point(s) in {} cluster(s)".format(*self.memberships.shape[-2:])

    def _columns(self) -> Columns:
        clouds = self.memberships.reshape(-1, *self.memberships.shape[-2:])
        return by_row(clouds, "cloud", "point") | numbered("cluster", clouds)


def fuzzy_cmeans(
    points: ArrayLike,
    clusters: int = 2,
    fuzziness: float = 2.0,
    *,
    start: ArrayLike | None = None,
    seed: int = 0,
    tolerance: float = 1e-6,
    max_iterations: int = 1000,
) -> Clustering:
    """Cluster points by fuzzy c-means (Eqs. 6 to 9).

    It minimises Σ u^m ‖x − c‖², by alternating c = Σ u^m x / Σ u^m and u ∝ ‖x − c‖^(−2 / (m − 1)).

    Parameters
    ----------
    points : array_like, shape (..., points, dimensions)
        One cloud of points, or a batch of them.
    clusters : int, optional
        The number of clusters.
    fuzziness : float, optional
        The exponent m, above 1.
    start : array_like, shape (..., points, clusters), optional
        The memberships u to begin with. By default they are random.
    seed : int, optional
        The seed of those.
    tolerance : float, optional
        It stops once no membership moves by this much.
    max_iterations : int, optional
        It stops after so many in any case.

    Returns
    -------
    Clustering
        Its `centroids` have the shape (..., clusters, dimensions), and its `memberships` (..., points, clusters).

    Examples
    --------
    >>> found = fuzzy_cmeans([[0.0], [0.0], [4.0], [4.0]])
    >>> sorted(found.centroids.round(6).ravel().tolist())
    [0.0, 4.0]
    """
    clouds = np.asarray(points, dtype=np.float64)
    if clouds.ndim < 2 or not clouds.size or not np.isfinite(clouds).all():
        raise SettingError("c-means needs a points × dimensions array of finite numbers. Drop any with NaN.")
    *batch, count, dimensions = clouds.shape
    if not (1 <= clusters <= count and fuzziness > 1 and max_iterations >= 1):
        raise SettingError(
            f"c-means cannot run with {clusters} clusters, fuzziness {fuzziness} and {max_iterations} "
            f"iterations. Give 1 to {count} clusters, a fuzziness above 1 and at least one iteration."
        )
    first = np.random.default_rng(seed).random((count, clusters)) if start is None else np.asarray(start)
    if first.shape[-2:] != (count, clusters) or not ((first >= 0).all() and first.sum(axis=-1).all()):
        raise SettingError(f"start must be {count} × {clusters} memberships, none negative, no row all zero.")
    first = np.broadcast_to(first / first.sum(axis=-1, keepdims=True), (*batch, count, clusters))

    # Points run along the last axis, where the kernel's loops vectorise.
    coordinates = np.array(clouds.reshape(-1, count, dimensions).mT, order="C")
    memberships = np.array(first.reshape(-1, count, clusters).mT, dtype=np.float64, order="C")
    centroids = np.empty((len(coordinates), clusters, dimensions))
    size = max(1, _TASK_VALUES // (count * dimensions))
    settings = float(fuzziness), float(tolerance), max_iterations
    on_all_cores(
        lambda share: _cluster_each(coordinates[share], memberships[share], centroids[share], *settings),
        [slice(index, index + size) for index in range(0, len(coordinates), size)],
    )
    return Clustering(centroids.reshape(*batch, clusters, dimensions), memberships.mT.reshape(*batch, count, clusters))


@kernel
def _cluster_each(
    coordinates: Floats, memberships: Floats, centroids: Floats, fuzziness: float, tolerance: float, most: int
) -> None:
    work, per_point = np.empty(memberships.shape[1:]), np.empty(memberships.shape[2])
    for cloud in range(len(coordinates)):
        for _ in range(most):
            _move_centroids(coordinates[cloud], memberships[cloud], fuzziness, per_point, centroids[cloud])
            _squared_distances(coordinates[cloud], centroids[cloud], work)
            if not _move_memberships(work, fuzziness, tolerance, per_point, memberships[cloud]):
                break


@kernel
def _move_centroids(
    coordinates: Floats, memberships: Floats, fuzziness: float, weights: Floats, centroids: Floats
) -> None:
    for cluster in range(len(centroids)):
        total = _TINY
        for point in range(len(weights)):
            weights[point] = memberships[cluster, point]
        _raise(weights, fuzziness)
        for point in range(len(weights)):
            total += weights[point]
        for axis in range(len(coordinates)):
            moment = 0.0
            for point in range(len(weights)):
                moment += weights[point] * coordinates[axis, point]
            centroids[cluster, axis] = moment / total


@kernel
def _squared_distances(coordinates: Floats, centroids: Floats, distances: Floats) -> None:
    distances.fill(_TINY)
    for cluster in range(len(centroids)):
        for axis in range(len(coordinates)):
            centre = centroids[cluster, axis]
            for point in range(coordinates.shape[1]):
                distances[cluster, point] += (coordinates[axis, point] - centre) ** 2


@kernel
def _move_memberships(distances: Floats, fuzziness: float, tolerance: float, scale: Floats, memberships: Floats) -> int:
    """Return how many memberships moved by `tolerance` or more. `distances` is used up."""
    clusters, points = distances.shape
    scale.fill(np.inf)
    for cluster in range(clusters):
        for point in range(points):
            scale[point] = min(scale[point], distances[cluster, point])
    for cluster in range(clusters):
        for point in range(points):  # Relative to the nearest centroid, so that no power overflows.
            distances[cluster, point] = scale[point] / distances[cluster, point]
        _raise(distances[cluster], 1 / (fuzziness - 1))
    scale.fill(0.0)
    for cluster in range(clusters):
        for point in range(points):
            scale[point] += distances[cluster, point]
    moved = 0
    for cluster in range(clusters):
        for point in range(points):
            membership = distances[cluster, point] / scale[point]
            moved += abs(membership - memberships[cluster, point]) >= tolerance
            memberships[cluster, point] = membership
    return moved


@kernel
def _raise(values: Floats, power: float) -> None:
    """The usual fuzziness of 2 needs only the powers 1 and 2, which are far cheaper than the rest."""
    if power == 2:
        for index in range(len(values)):
            values[index] *= values[index]
    elif power != 1:
        for index in range(len(values)):
            values[index] **= power
