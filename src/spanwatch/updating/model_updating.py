"""Finite-element model updating: the undamaged model with its stated error, or as reference readings correct it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg

from spanwatch.record import Floats, Integers
from spanwatch.updating.forward_model import ForwardModel, Tangent

# Before a reference test, as standard deviations of log stiffness: of each element, and of all together.
_OWN_ERROR = 0.15
_COMMON_ERROR = 0.5
# Shares of each reading that no stiffness explains, such as a wrong support or gauge factor. The data choose.
_DISCREPANCIES = (0.0, 0.01, 0.03, 0.1, 0.3)
_DRIFT = 0.5  # of the stated error in stiffness: how far an undamaged member may move between tests
_STEPS = 15


@dataclass(frozen=True, eq=False)
class UpdatedModel:
    """A reading is the model's, at `log_stiffness`, plus `offset`, plus errors that are jointly normal."""

    log_stiffness: Floats
    offset: Floats
    own_error: float
    common_error: float
    discrepancy: Floats  # each reading's variance, shared by the reference and every later test
    # The reference's readings, once whitened, are correlated with the elements' and the readings' errors.
    with_elements: Floats  # reference readings × elements
    with_readings: Floats  # reference readings × readings
    misfit: float = 0.0  # χ² of the reference
    cost: float = 0.0  # −2 log evidence of the reference, relative to its noise

    @classmethod
    def stated(cls, model: ForwardModel) -> Self:
        readings, elements = model.undamaged.sensitivity.shape
        none = np.zeros(readings)
        error = model.stiffness_error
        return cls(np.zeros(elements), none, error, 0.0, none, np.empty((0, elements)), np.empty((0, readings)))

    @classmethod
    def from_reference(cls, model: ForwardModel, tests: Floats) -> Self:
        """Gauss-Newton on every element's stiffness. `tests` is tests × readings, NaN where not taken."""
        counts = np.isfinite(tests).sum(axis=0)
        taken = np.flatnonzero(counts)
        measured = np.nansum(tests, axis=0) / np.maximum(counts, 1)
        own = max(_OWN_ERROR, model.stiffness_error)
        log_stiffness = np.zeros(model.incidence.shape[1])
        for _ in range(_STEPS):
            tangent = model.at(np.zeros(len(model.suspects)), log_stiffness)
            scatter = model.covariance(tangent, measured, taken) / np.sqrt(np.outer(counts[taken], counts[taken]))
            noise = np.sqrt(np.diag(scatter))
            spread = _by_element(tangent.sensitivity[taken], own, _COMMON_ERROR)
            residual = (measured - tangent.readings + tangent.sensitivity @ log_stiffness)[taken]
            size = np.hypot(tangent.readings, 0.2 * np.linalg.norm(tangent.sensitivity, axis=1))
            known = spread @ tangent.sensitivity[taken].T + scatter
            trials = [_Trial.of(known, (share * size) ** 2, taken, residual, noise) for share in _DISCREPANCIES]
            best = min(trials, key=lambda trial: trial.cost)
            with_elements = scipy.linalg.solve_triangular(best.lower, spread, lower=True)
            step = best.whitened @ with_elements - log_stiffness
            log_stiffness += step / max(1.0, 2 * np.abs(step).max())
            if np.abs(step).max() < 1e-3:
                break
        with_readings = scipy.linalg.solve_triangular(best.lower, np.diag(best.discrepancy)[taken], lower=True)
        offset, misfit = best.whitened @ with_readings, float(best.whitened @ best.whitened)
        errors = np.hypot(own, _DRIFT * model.stiffness_error), _COMMON_ERROR, best.discrepancy
        return cls(log_stiffness, offset, *errors, with_elements, with_readings, misfit, best.cost)

    def covariance(self, tangent: Tangent, taken: Integers) -> Floats:
        """Of the model's error in the readings `taken`, given the reference."""
        sensitivity = tangent.sensitivity[taken]
        explained = self.with_elements @ sensitivity.T + self.with_readings[:, taken]
        before = _by_element(sensitivity, self.own_error, self.common_error) @ sensitivity.T
        covariance: Floats = before + np.diag(self.discrepancy[taken]) - explained.T @ explained
        return covariance


@dataclass(frozen=True, eq=False)
class _Trial:
    discrepancy: Floats
    lower: Floats
    whitened: Floats
    cost: float

    @classmethod
    def of(cls, known: Floats, discrepancy: Floats, taken: Integers, residual: Floats, noise: Floats) -> Self:
        lower = scipy.linalg.cholesky(known + np.diag(discrepancy[taken]), lower=True)
        whitened = scipy.linalg.solve_triangular(lower, residual, lower=True)
        return cls(discrepancy, lower, whitened, float(whitened @ whitened + 2 * np.log(np.diag(lower) / noise).sum()))


def _by_element(sensitivity: Floats, own: float, common: float) -> Floats:
    """The covariance of readings with the elements' log stiffness."""
    covariance: Floats = own**2 * sensitivity + common**2 * sensitivity.sum(axis=1, keepdims=True)
    return covariance
