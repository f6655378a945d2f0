"""Automatic reading of the stabilisation diagram: cluster the poles, and keep the clusters that are physical."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from spanwatch.modal.shapes import complexity, mac
from spanwatch.modal.ssi import Poles
from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Integers

_LEAST_SHARE = 0.6  # of the orders, in which a physical pole shows
_WEAKEST, _SURELY_STRONG = 0.2, 0.5  # correlations of a mode's past with its future
_SAME_SHAPE = 0.8  # MAC
_UNDAMPED, _LIGHTLY_DAMPED = 5e-4, 5e-3
_FORCED = 0.2  # complexity


@dataclass(frozen=True, eq=False)
class Cluster:
    """The mean of one pole over the orders. Its errors are by block of time."""

    value: complex  # in radians a second
    shape: Spectra
    value_errors: Spectra
    shape_errors: Spectra
    shares: Floats
    strength: float
    stability: float  # the share of the orders that have it

    @classmethod
    def of(cls, poles: Poles, members: Integers, orders: int, restoration: Floats) -> Self:
        weights = poles.strengths[members] ** 2 / np.sum(poles.strengths[members] ** 2)
        shapes = poles.shapes[members]
        aligned = weights / (shapes @ shapes[weights.argmax()].conj())
        aligned /= np.linalg.norm(aligned @ shapes)
        return cls(
            value=complex(weights @ poles.values[members]),
            shape=aligned @ shapes @ restoration,
            value_errors=weights @ poles.value_errors[members],
            shape_errors=np.einsum("p,pbc->bc", aligned, poles.shape_errors[members]) @ restoration,
            shares=weights @ poles.shares[members],
            strength=float(np.median(poles.strengths[members])),
            stability=min(1.0, len(members) / orders),
        )

    @property
    def frequency(self) -> float:
        return abs(self.value) / (2 * np.pi)

    @property
    def damping(self) -> float:
        return -self.value.real / abs(self.value)

    @property
    def frequency_sd(self) -> float:
        return float(standard_deviation(self.value_errors.imag)) / (2 * np.pi)

    @property
    def damping_sd(self) -> float:
        return float(standard_deviation(self.value_errors.real)) / abs(self.value)

    def is_tone(self, seconds: float) -> bool:
        """Machinery hardly decays. If its speed wanders it seems to, but it stays as loud, or has a forced shape."""
        if self.damping < min(self.damping_sd, _UNDAMPED) or self.damping + self.damping_sd < _UNDAMPED:
            return True
        lives = -self.value.real * seconds / len(self.shares)  # of the mode, in one block
        steady = np.median(np.abs(self.shares / np.median(self.shares) - 1)) < 0.2 / np.sqrt(1 + lives)
        return self.damping < _LIGHTLY_DAMPED and bool((steady and lives > 0.3) or complexity(self.shape) > _FORCED)


def standard_deviation(errors: Floats) -> Floats:
    """Of a sum over blocks, from what each adds to it."""
    deviation: Floats = np.sqrt(len(errors) * errors.var(axis=0, ddof=1))
    return deviation


def physical_clusters(poles: Poles, orders: int, chance: float, restoration: Floats) -> list[Cluster]:
    """Those that show in most orders, and are stronger than noise makes a pole. The values are in radians a second."""
    if len(poles.values) < 2:
        return []
    reach = 0.01 * np.abs(poles.values) + np.abs(poles.values.real) / 2
    distances = np.abs(poles.values[:, None] - poles.values) / np.minimum(reach[:, None], reach)
    distances += (1 - mac(poles.shapes, poles.shapes)) / 0.3 + 5 * (poles.orders[:, None] == poles.orders)
    labels = fcluster(linkage(distances[np.triu_indices(len(distances), 1)], "average"), 1.0, "distance")
    groups = (np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > _LEAST_SHARE * orders))
    weakest = np.clip(chance, _WEAKEST, _SURELY_STRONG)
    strong = (members for members in groups if np.median(poles.strengths[members]) > weakest)
    return [Cluster.of(poles, members, orders, restoration) for members in strong]


def distinct(clusters: list[Cluster]) -> list[Cluster]:
    """In rising frequency, less any that lies within the peak of a clearer one and has its shape."""
    kept: list[Cluster] = []
    for each in sorted(clusters, key=lambda cluster: -cluster.stability * cluster.strength):
        near = [o for o in kept if abs(each.frequency / o.frequency - 1) < max(each.damping, o.damping) + 0.002]
        if not near or mac(each.shape[None], np.array([other.shape for other in near])).max() < _SAME_SHAPE:
            kept.append(each)
    return sorted(kept, key=lambda cluster: cluster.frequency)
