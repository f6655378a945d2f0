"""ARX models (autoregressive with exogenous inputs), and the damage statistic that their residuals give.

A sensor is regressed on its own past and on its neighbours' present and past. That model is set by the
stiffness and mass between them, so damage changes it locally. With no neighbours it is an AR model,
which responds to a change anywhere. docs/method.md gives the reason for each step.

A filter is the vector (1, −coefficients) that turns the lagged members of a sensor group into the
residual. The sensor itself is the first member. Arrays begin with an axis over the groups.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.numerics.spectra import Spectra, covariance_matrix
from spanwatch.record import Floats

_DRIFT, _DRIFT_CORNER = 0.1, 0.02  # A random walk that meets the noise floor a tenth of the way up the band.
_COEFFICIENTS_PER_DIRECTION = 4
# Stiffness alters a model smoothly over frequency, which is in its short lags. The rest is mostly chance.
_SHORT_LAGS, _LONG_LAG_WEIGHT = 4, 0.3
_RIDGE = 1e-11  # Keeps copied channels and noise-free simulations solvable.


@dataclass(frozen=True, eq=False)
class Refit:
    """A block's lagged covariances, its own best filters, and the power that those leave."""

    covariances: Floats
    filters: Floats
    power: Floats

    @classmethod
    def of(cls, spectra: Spectra, order: int) -> Self:
        covariances = covariance_matrix(spectra, order)
        filters = _regress(covariances)
        floor = _RIDGE * np.einsum("ni,nii->n", filters**2, covariances)
        return cls(covariances, filters, _products(filters[:, None], covariances)[:, 0, 0] + floor)


@dataclass(frozen=True, eq=False)
class ARXModels:
    """The healthy filters, and the ways in which harmless change moves each of them by itself."""

    pooled: Refit
    harmless: Floats  # groups × directions × (members × lags)
    members: int

    @classmethod
    def learn(cls, spectra: Spectra, order: int) -> Self:
        members, frequencies = spectra.shape[2:]
        pooled, angles = Refit.of(spectra, order), np.linspace(0, np.pi, frequencies)
        floors = np.einsum("niif->nif", spectra.real).min(axis=-1)[..., None, None] * np.eye(members)[..., None]
        white = covariance_matrix(floors + 0 * angles, order)
        drift = covariance_matrix(floors * _DRIFT / (_DRIFT_CORNER**2 + angles**2), order)

        def coloured(term: int) -> Floats:
            return covariance_matrix(spectra * np.exp(np.cos(term * angles) / 2), order) - pooled.covariances

        # In order of importance: a filter with few coefficients can spare few directions.
        additions = [white, coloured(1), 8 * white, drift, coloured(2), -white / 2, coloured(3)]
        additions += [3 * white * only for only in np.eye(members).repeat(order + 1, axis=1)[1:]]
        moved = [
            _regress(pooled.covariances + added)
            for added in additions[: members * order // _COEFFICIENTS_PER_DIRECTION]
        ]
        return cls(pooled, np.stack([pooled.filters, *moved], axis=1)[:, 1:] - pooled.filters[:, None], members)

    def gains(self, covariances: Floats) -> Floats:
        """groups × members: the factors on the members with which the filters fit best."""
        return _regress(_products(self._per_member, covariances))

    def change(self, refit: Refit, shared: Floats) -> Floats:
        """Q such that, for v = (1, amounts of the `shared` directions), vᵀ Q v is the change.

        That is the residual power which only a refit removes, over the power that the refit leaves. Before
        that, each member may take a new gain, and the filter may move in its harmless directions.
        """
        gains = self.gains(refit.covariances).repeat(self._lags, axis=1)[:, None]
        fixed, harmless = np.concatenate([self._per_member[:, :1], shared * gains], axis=1), self.harmless * gains
        before = self._after_harmless(fixed, harmless, refit)
        refitted = np.zeros(before.shape[1:])
        refitted[0, 0] = 1
        if self.members == 1:
            return before - refitted
        short = np.eye(self.members * self._lags)[np.tile(np.arange(self._lags), self.members) < _SHORT_LAGS][1:]
        after_short = self._after_harmless(
            fixed, np.concatenate([harmless, np.tile(short, (len(fixed), 1, 1))], axis=1), refit
        )
        return before - after_short + _LONG_LAG_WEIGHT * (after_short - refitted)

    def likeness(self, moves: Floats) -> Floats:
        """moves × moves: products of moves of the filters, as they alter the residuals, less all that is harmless."""
        products: Floats = self._after_harmless(moves, self.harmless, self.pooled).sum(axis=0)
        return products

    def _after_harmless(self, filters: Floats, harmless: Floats, refit: Refit) -> Floats:
        count = filters.shape[1]
        products = _products(np.concatenate([filters, self._per_member[:, 1:], harmless], axis=1), refit.covariances)
        absorbed = products[:, :count, count:] @ _solve(products[:, count:, count:], products[:, count:, :count])
        left: Floats = (products[:, :count, :count] - absorbed) / refit.power[:, None, None]
        return left

    @property
    def _lags(self) -> int:
        return len(self.pooled.filters[0]) // self.members

    @cached_property
    def _per_member(self) -> Floats:
        """Each filter as one filter per member, which is zero on the others."""
        masks = np.eye(self.members).repeat(self._lags, axis=1)
        split: Floats = masks * self.pooled.filters[:, None]
        return split


def chance_terms(members: int, order: int) -> float:
    """The change that chance alone brings, times the number of samples."""
    short = order if members == 1 else members * min(order + 1, _SHORT_LAGS) - 1
    return short + _LONG_LAG_WEIGHT * (members * (order + 1) - 1 - short)


def _regress(covariances: Floats) -> Floats:
    """The filters that regress the first variable on the others."""
    filters = np.ones(covariances.shape[:2])
    filters[:, 1:] = -_solve(covariances[:, 1:, 1:], covariances[:, 1:, :1])[..., 0]
    return filters


def _solve(products: Floats, targets: Floats) -> Floats:
    steadied = products.copy()
    diagonal = np.einsum("nii->ni", steadied)
    diagonal += _RIDGE * np.abs(diagonal) + np.finfo(float).tiny
    return np.linalg.solve(steadied, targets)


def _products(filters: Floats, covariances: Floats) -> Floats:
    return filters @ covariances @ filters.mT
