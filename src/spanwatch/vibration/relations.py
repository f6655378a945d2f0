"""How well does the baseline's way of predicting a sensor still work?

A sensor is regressed on its own past and on its neighbours' present and past. Between neighbours that
relation is set by the stiffness and mass there, so damage breaks it locally. With no neighbours it is
an AR model, which feels a change anywhere. docs/method.md gives the reason for each step.

A filter is the vector (1, −coefficients) that turns the lagged members of a neighbourhood into the
residual. The sensor itself is the first member.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.numerics.spectra import Spectra, covariance_matrix
from spanwatch.record import Floats

_DRIFT, _DRIFT_CORNER = 0.1, 0.02  # A random walk that meets the noise floor a tenth of the way up the band.
_COEFFICIENTS_PER_DIRECTION = 4
_RIDGE = 1e-11  # Keeps copied channels and noise-free simulations solvable.


@dataclass(frozen=True, eq=False)
class Relations:
    """The healthy filters, and the ways in which harmless change moves them."""

    filters: Floats  # neighbourhoods × members × lags
    harmless: Floats  # neighbourhoods × directions × members × lags

    @classmethod
    def learn(cls, spectra: Spectra, order: int) -> Self:
        count, members, _, frequencies = spectra.shape
        covariances = covariance_matrix(spectra, order)
        angles = np.linspace(0, np.pi, frequencies)
        floors = np.einsum("niif->nif", spectra.real).min(axis=-1)[..., None, None] * np.eye(members)[..., None]
        white = covariance_matrix(floors + 0 * angles, order)
        drift = covariance_matrix(floors * _DRIFT / (_DRIFT_CORNER**2 + angles**2), order)

        def coloured(term: int) -> Floats:
            return covariance_matrix(spectra * np.exp(np.cos(term * angles) / 2), order)

        # In order of importance: a filter with few coefficients can spare few directions.
        variants = [covariances, covariances + white, coloured(1), covariances + 8 * white, covariances + drift]
        variants += [coloured(2), covariances - white / 2, coloured(3)]
        variants = variants[: 1 + members * order // _COEFFICIENTS_PER_DIRECTION]
        filters = np.stack([_regress(variant)[0] for variant in variants], axis=1)
        filters = filters.reshape(count, len(variants), members, order + 1)
        return cls(filters[:, 0], filters[:, 1:] - filters[:, :1])

    def change(self, spectra: Spectra) -> Floats:
        """The residual power that only a full refit removes, over the power that the refit leaves.

        Before that, each member may take a new gain, and the filter may move in the harmless directions.
        """
        count, members, lags = self.filters.shape
        covariances = covariance_matrix(spectra, lags - 1)
        harmless = (self.harmless * self._gains(covariances)[:, None, :, None]).reshape(
            count, len(self.harmless[0]), members * lags
        )
        allowed = np.concatenate([self._per_member, harmless], axis=1)
        filters = (_regress(allowed @ covariances @ allowed.mT)[0][:, None] @ allowed)[:, 0]
        return np.maximum(_power(filters, covariances) / _regress(covariances)[1] - 1, 0)

    def gains(self, spectra: Spectra) -> Floats:
        """neighbourhoods × members: the factors on the members with which the filters fit best."""
        return self._gains(covariance_matrix(spectra, self.filters.shape[2] - 1))

    def _gains(self, covariances: Floats) -> Floats:
        return _regress(self._per_member @ covariances @ self._per_member.mT)[0]

    @cached_property
    def _per_member(self) -> Floats:
        """Each filter as one filter per member, which is zero on the others."""
        count, members, _ = self.filters.shape
        return (np.eye(members)[..., None] * self.filters[:, None]).reshape(count, members, -1)


def residual_power(spectra: Spectra, order: int) -> Floats:
    """What the best filter of this order leaves in each neighbourhood."""
    return _regress(covariance_matrix(spectra, order))[1]


def _regress(covariances: Floats) -> tuple[Floats, Floats]:
    """The filters that regress the first variable on the others, and the power that they leave."""
    regressors = covariances[:, 1:, 1:].copy()
    diagonal = np.einsum("nii->ni", regressors)
    diagonal += _RIDGE * diagonal + np.finfo(float).tiny
    filters = np.ones(covariances.shape[:2])
    filters[:, 1:] = -np.linalg.solve(regressors, covariances[:, 1:, :1])[..., 0]
    return filters, _power(filters, covariances)


def _power(filters: Floats, covariances: Floats) -> Floats:
    floor = _RIDGE * np.einsum("ni,nii->n", filters**2, covariances)
    power: Floats = (filters[:, None] @ covariances @ filters[..., None])[:, 0, 0] + floor
    return power
