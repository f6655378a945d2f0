"""Automatic reading of the stabilisation diagram: cluster the poles, and keep the clusters that are physical."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy  # Its modules load on first use.

from spanwatch.modal.correlations import Correlations
from spanwatch.modal.model_size import ModelSize
from spanwatch.modal.shapes import complexity, mac
from spanwatch.modal.ssi import Poles
from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Integers

_LEAST_SHARE = 0.6  # of the orders, in which a physical pole shows
_WEAKEST, _STRONG, _CLEAR, _VERY_STRONG = 0.2, 0.5, 0.6, 0.85  # correlations of a mode's past with its future
_SAME_SHAPE = 0.8  # MAC
_UNDAMPED, _LIGHTLY_DAMPED = 2e-4, 5e-3
_STEADY = 0.15  # A mode's power typically strays from its median by 0.7 of that.
_FORCED = 0.2  # complexity


@dataclass(frozen=True, eq=False)
class Cluster:
    """The mean of one pole over the orders. Its errors are by block of time."""

    value: complex  # in radians a second
    shape: Spectra
    value_errors: Spectra
    shape_errors: Spectra
    spread: complex  # of the value between the orders, which shows the error of the model
    powers: Floats
    block_seconds: float
    strength: float
    chance: float  # the strength that noise can reach
    stability: float  # the share of the orders that have it

    @classmethod
    def of(cls, poles: Poles, members: Integers, orders: int, size: ModelSize, sums: Correlations) -> Self:
        weights = poles.strengths[members] ** 2 / np.sum(poles.strengths[members] ** 2)
        values, shapes, restoration = poles.values[members], poles.shapes[members], size.restoration
        aligned = weights / (shapes @ shapes[weights.argmax()].conj())
        aligned /= np.linalg.norm(aligned @ shapes)
        return cls(
            value=complex(weights @ values),
            shape=aligned @ shapes @ restoration,
            value_errors=weights @ poles.value_errors[members],
            shape_errors=np.einsum("p,pbc->bc", aligned, poles.shape_errors[members]) @ restoration,
            spread=complex(values.real.std(), values.imag.std()),
            powers=weights @ poles.shares[members] / sums.weights,
            block_seconds=sums.samples / size.band.rate / len(sums.weights),
            strength=_strength(poles.strengths[members]),
            chance=size.chance(sums.samples),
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
        return float(np.hypot(standard_deviation(self.value_errors.imag), self.spread.imag)) / (2 * np.pi)

    @property
    def damping_sd(self) -> float:
        return float(np.hypot(standard_deviation(self.value_errors.real), self.spread.real)) / abs(self.value)

    @property
    def widest(self) -> float:
        """The most that its peak may reach to either side, as a share of its frequency.

        With one or two channels, a like shape is no sign of the same mode. So doubt does not widen it then.
        """
        return abs(self.damping) + 3 * self.damping_sd * (len(self.shape) > 2) + 0.001

    @property
    def is_mode(self) -> bool:
        """The weaker it is, the better its damping must be known, and the more nearly real its shape must be."""
        if self._seems_forced or self.damping <= 0:
            return False
        known = (
            self.damping_sd < self.strength * self.damping and self.strength * (1 - complexity(self.shape)) > _WEAKEST
        )
        return bool(known or self.strength > np.clip(self.chance + 0.1, _CLEAR, _VERY_STRONG))

    @property
    def is_tone(self) -> bool:
        """Noise too makes poles that seem forced, but only weak ones."""
        return self._seems_forced and self.strength > min(1.5 * self.chance, _VERY_STRONG)

    @property
    def _seems_forced(self) -> bool:
        """Machinery does not decay. If its speed wanders it seems to, but it stays as loud, or has a forced shape."""
        if abs(self.damping) + 2 * self.damping_sd < _UNDAMPED:
            return True
        usual = np.median(self.powers)
        lives = abs(self.value.real) * self.block_seconds  # A mode's power scatters less in a block of many lives.
        steady = np.median(np.abs(self.powers - usual)) < _STEADY * usual / np.sqrt(1 + lives)
        return self.damping < _LIGHTLY_DAMPED and bool(steady or complexity(self.shape) > _FORCED)


def standard_deviation(errors: Floats) -> Floats:
    """Of a sum over blocks, from what each adds to it."""
    deviation: Floats = np.sqrt(len(errors) * errors.var(axis=0, ddof=1))
    return deviation


def physical_clusters(poles: Poles, orders: int, size: ModelSize, sums: Correlations) -> list[Cluster]:
    """The poles' values are in radians a second."""
    if len(poles.values) < 2:
        return []
    reach = 0.01 * np.abs(poles.values) + np.abs(poles.values.real) / 2
    distances = np.abs(poles.values[:, None] - poles.values) / np.minimum(reach[:, None], reach)
    distances += (1 - mac(poles.shapes, poles.shapes)) / 0.3 + 5 * (poles.orders[:, None] == poles.orders)
    tree = scipy.cluster.hierarchy.linkage(distances[np.triu_indices(len(distances), 1)], "average")
    labels = scipy.cluster.hierarchy.fcluster(tree, 1.0, "distance")
    groups, chance = (np.flatnonzero(labels == label) for label in np.unique(labels)), size.chance(sums.samples)
    physical = (members for members in groups if _is_physical(poles.strengths[members], orders, chance))
    return [Cluster.of(poles, members, orders, size, sums) for members in physical]


def _strength(strengths: Floats) -> float:
    """Of its best three orders. In higher ones, spare poles take a part of it."""
    return float(np.sort(strengths)[-3:].mean())


def _is_physical(strengths: Floats, orders: int, chance: float) -> bool:
    """It shows in most orders, and is stronger than noise makes a pole.

    Two orders will do for a very strong one. Higher ones split such a pole, if it moves with the amplitude.
    """
    if len(strengths) > _LEAST_SHARE * orders and _strength(strengths) > np.clip(chance, _WEAKEST, _STRONG):
        return True
    return bool(np.sum(strengths > max(_VERY_STRONG, chance + 0.2)) >= 2)


def distinct(clusters: list[Cluster]) -> list[Cluster]:
    """In rising frequency, less any that lies within the peak of a clearer one and has its shape."""
    kept: list[Cluster] = []
    for each in sorted(clusters, key=lambda cluster: -cluster.stability * cluster.strength):
        near = [o for o in kept if abs(each.frequency / o.frequency - 1) < each.widest + o.widest]
        if not near or mac(each.shape[None], np.array([other.shape for other in near])).max() < _SAME_SHAPE:
            kept.append(each)
    return sorted(kept, key=lambda cluster: cluster.frequency)
