"""Interpolate between the scenarios of a table, with a Gaussian process whose kernel knows some mechanics.

A loss d in one member moves any reading by a sum of terms d / (1 − h d), with h between 0 and 1. The kernel
κ spans those, and members combine as k = 1 + (∏(1 + ε κ) − 1) / ε. So effects add up, and the
`coupling` ε says how much more they do together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
import scipy.linalg

from spanwatch.record import Floats, Integers
from spanwatch.updating.causes import to_amplitude

_DETERMINACIES = np.array([0.0, 0.5, 0.75, 0.9, 0.97, 1.0])
_WEIGHTS = np.array([0.5, 0.5, 0.4, 0.3, 0.2, 0.2])
_COUPLINGS = 10.0 ** np.arange(-5, 0.1, 0.5)
_NUGGETS = 10.0 ** np.arange(-11, 1)  # the table's own rounding or noise


@dataclass(frozen=True, eq=False)
class Surrogate:
    losses: Floats  # scenarios × members
    readings: Floats  # scenarios × readings
    coupling: float
    nugget: float

    @classmethod
    def fit(cls, losses: Floats, readings: Floats) -> Self:
        """With the coupling and the nugget under which the table is likeliest."""

        # A table that hardly combines losses cannot show that they do not interact.
        least = 0 if combines(losses) else len(_COUPLINGS) - 1

        @cache
        def cost(coupling: int, nugget: int) -> float:
            if not (least <= coupling < len(_COUPLINGS) and 0 <= nugget < len(_NUGGETS)):
                return np.inf
            return cls(losses, readings, _COUPLINGS[coupling], _NUGGETS[nugget])._cost()

        best = (max(6, least), 4)
        for stride in (2, 1):
            while (nearest := min(_around(best, stride), key=lambda point: cost(*point))) != best:
                best = nearest
        return cls(losses, readings, float(_COUPLINGS[best[0]]), float(_NUGGETS[best[1]]))

    def predict(self, losses: Floats) -> Floats:
        """scenarios × readings."""
        readings: Floats = self._origin + self._kernel(losses, self.losses) @ self._weights
        return readings

    def slopes(self, losses: Floats) -> Floats:
        """readings × members: the derivative by each loss."""
        factors = 1 + self.coupling * np.einsum("mh,nmh->nm", _terms(losses), self._terms)
        rises = np.einsum("mh,nmh->nm", _WEIGHTS / (1 - _DETERMINACIES * losses[:, None]) ** 2, self._terms)
        slopes: Floats = self._weights.T @ (rises * factors.prod(axis=1, keepdims=True) / factors)
        return slopes

    def doubt(self, losses: Floats) -> float:
        """The covariance of the error at these losses, as a multiple of that of `scatter`."""
        state = losses[None]
        explained = scipy.linalg.solve_triangular(
            self._lower, self._kernel(state, self.losses)[0], lower=True, check_finite=False
        )
        return max(0.0, float(self._kernel(state, state)[0, 0] - explained @ explained))

    @cached_property
    def errors(self) -> Floats:
        """scenarios × readings: each scenario's error when it is left out, for unit doubt."""
        inverse = scipy.linalg.lapack.dtrtri(np.asarray(self._lower, np.float64), lower=1)[0]
        errors: Floats = self._weights / np.linalg.norm(inverse, axis=0)[:, None]
        return errors

    @cached_property
    def scatter(self) -> Floats:
        """readings × independent errors, which vary together as those do."""
        scatter: Floats = np.transpose(np.linalg.qr(self.errors, mode="r")) / np.sqrt(len(self.errors))
        return scatter

    @cached_property
    def variances(self) -> Floats:
        variances: Floats = np.mean(self.errors**2, axis=0)
        return variances

    def _cost(self) -> float:
        """−2 log likelihood per reading, with each reading's size fitted."""
        try:
            whitened = scipy.linalg.solve_triangular(self._lower, self.readings - self._origin, lower=True)
        except np.linalg.LinAlgError:
            return np.inf
        sizes = np.sum(whitened**2, axis=0)
        return float(len(whitened) * np.log(sizes[sizes > 0]).mean() + 2 * np.log(np.diag(self._lower)).sum())

    def _kernel(self, left: Floats, right: Floats) -> Floats:
        """Most members are undamaged in most scenarios, and those pairs of rows cost nothing."""
        excess = np.zeros((len(left), len(right)))
        for first, second in zip(left.T, right.T, strict=True):
            rows: Integers = np.flatnonzero(first)
            columns: Integers = np.flatnonzero(second)
            block = np.ix_(rows, columns)
            excess[block] += (1 + self.coupling * excess[block]) * (_terms(first[rows]) @ _terms(second[columns]).T)
        excess += 1
        return excess

    @cached_property
    def _lower(self) -> Floats:
        kernel = self._kernel(self.losses, self.losses)
        kernel[np.diag_indices(len(kernel))] *= 1 + self.nugget
        return scipy.linalg.cholesky(kernel.T, lower=True, overwrite_a=True)

    @cached_property
    def _weights(self) -> Floats:
        weights: Floats = scipy.linalg.cho_solve((self._lower, True), self.readings - self._origin)
        return weights

    @cached_property
    def _origin(self) -> Floats:
        soundest: Floats = self.readings[np.abs(self.losses).sum(axis=1).argmin()]
        return soundest

    @cached_property
    def _terms(self) -> Floats:
        return _terms(self.losses)


def combines(losses: Floats) -> bool:
    """Whether enough scenarios damage several members to show how losses combine."""
    return bool(np.sum(np.count_nonzero(losses, axis=1) > 1) >= 2 * (losses.shape[1] - 1))


def _terms(losses: Floats) -> Floats:
    terms: Floats = _WEIGHTS * to_amplitude(losses[..., None], _DETERMINACIES)
    return terms


def _around(point: tuple[int, int], stride: int) -> Iterator[tuple[int, int]]:
    yield point
    for step in (stride, -stride):
        yield from ((point[0] + step, point[1]), (point[0], point[1] + step))
