"""The least-squares support vector machine (Eqs. 9 to 13), for many outputs at once.

Eq. 10 makes the weights sum to zero, so a constant added to the kernel changes nothing. Everything here uses
K − 1, which keeps the digits that a wide kernel would spend on its leading 1. Penalties past 1e12 need them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import lapack
from scipy.spatial.distance import cdist

from spanwatch.errors import SettingError
from spanwatch.record import Floats

FOLDS = 10
_BLOCK_VALUES = 1 << 22  # Kernel values held at once when rows are streamed.
_FEW_FEATURES = 32  # Up to here, differences cost no more than a matrix product, and round less.
_EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class LSSVM:
    """f(x) = Σ a[i] exp(−‖z − z[i]‖² / (2σ²)) + b, where z is x z-scored (Eqs. 12 and 13)."""

    mean: Floats  # features
    gain: Floats  # features: 1 / standard deviation, or 0 for a constant feature
    support: Floats  # support vectors × features, z-scored
    weights: Floats  # support vectors × outputs; each output's sum to 0
    bias: Floats  # outputs
    penalty: Floats  # outputs
    sigma_squared: Floats  # outputs

    def predict(self, inputs: ArrayLike) -> Floats:
        """samples × features to samples × outputs."""
        values = as_table(inputs, "inputs")
        if values.shape[1] != len(self.mean):
            raise SettingError(
                f"The LS-SVM was fitted to {len(self.mean)} features, but inputs has {values.shape[1]}. "
                "Give the columns that it was fitted to."
            )
        outputs = np.empty((len(values), len(self.bias)))
        for rows in _blocks(len(values), len(self.support)):
            distances = squared_distances((values[rows] - self.mean) * self.gain, self.support)
            for width in np.unique(self.sigma_squared):
                which = self.sigma_squared == width
                outputs[rows, which] = shifted_kernel(distances, width) @ self.weights[:, which]
        return outputs + self.bias


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Eq. 10 at one kernel width, diagonalised, so that every penalty and output shares one factorisation.

    The block of its inverse that maps targets to weights is V diag(1 / (values + 1 / γ)) Vᵀ.
    """

    values: Floats  # samples, rising
    vectors: Floats  # samples × samples: V, with the constant projected out
    kernel_means: Floats  # samples

    @classmethod
    def of(cls, distances: Floats, sigma_squared: float) -> Self:
        kernel, means = _centred_kernel(distances, sigma_squared)
        values, vectors = np.linalg.eigh(kernel)
        vectors -= vectors.mean(axis=0)
        return cls(values.clip(min=0), vectors, means)

    @property
    def rounding(self) -> float:
        """Eigenvalues below this are round-off, so a penalty past its reciprocal acts as that reciprocal."""
        return _EPSILON * (float(self.values[-1]) or 1.0)

    def solve(self, targets: Floats, penalties: Floats) -> tuple[Floats, Floats]:
        """Weights (samples × outputs) and biases, with a penalty for each output."""
        level = targets.mean(axis=0)
        damped = self.values[:, None] + np.maximum(1 / penalties, self.rounding)
        weights = self.vectors @ (self.vectors.T @ (targets - level) / damped)
        return weights, level - self.kernel_means @ weights

    def fold_residuals(self, targets: Floats, penalties: Floats) -> Iterator[Floats]:
        """For each penalty in turn, the samples × outputs residuals of cross-validation."""
        projected = self.vectors.T @ (targets - targets.mean(axis=0))
        for penalty in penalties:
            scale = (self.values + max(1 / penalty, self.rounding)) ** -0.5
            yield _held_out(self.vectors * scale, projected * scale[:, None])


def fold_residuals(distances: Floats, targets: Floats, penalty: float, sigma_squared: float) -> Floats | None:
    """Cross-validation at one pair, by Cholesky: several times cheaper than a `Spectrum`. None if singular."""
    system, _ = _centred_kernel(distances, sigma_squared)
    system[np.diag_indices_from(system)] += 1 / penalty
    factor, failed = lapack.dpotrf(np.asarray(system.T, np.float64), overwrite_a=True)
    if failed:
        return None
    root, _ = lapack.dtrtri(factor, overwrite_c=True)
    root -= root.mean(axis=0)
    return _held_out(root, root.T @ (targets - targets.mean(axis=0)))


def solve_fixed_size(
    points: Floats, targets: Floats, support: Floats, penalties: Floats, sigma_squared: float
) -> tuple[Floats, Floats]:
    """Weights on `support` alone, and biases, from Eq. 9 over all `points` with Nyström's features for φ.

    Memory grows with the square of the support, and not with the points.
    """
    spectrum = Spectrum.of(squared_distances(support, support), sigma_squared)
    kept = spectrum.values > spectrum.rounding
    basis, means = spectrum.vectors[:, kept] / np.sqrt(spectrum.values[kept]), spectrum.kernel_means
    del spectrum
    level, size = targets.mean(axis=0), basis.shape[1]
    gram, moments, centre = np.zeros((size, size)), np.zeros((size, len(level))), np.zeros(size)
    for rows in _blocks(len(points), len(support)):
        features = (shifted_kernel(squared_distances(points[rows], support), sigma_squared) - means) @ basis
        gram += features.T @ features
        moments += features.T @ (targets[rows] - level)
        centre += features.sum(axis=0) / len(points)
    gram -= np.outer(len(points) * centre, centre)
    values, vectors = np.linalg.eigh(gram)
    damped = values.clip(min=0)[:, None] + np.maximum(1 / penalties, _EPSILON * values.max(initial=0))
    primal = vectors @ (vectors.T @ moments / damped)
    weights = basis @ primal
    return weights, level - centre @ primal - means @ weights


def as_table(array: ArrayLike, name: str) -> Floats:
    values = np.asarray(array, dtype=np.float64)
    if values.ndim != 2 or not values.shape[1]:
        raise SettingError(f"{name} has the shape {values.shape}. Give a 2-D array, with a row for each sample.")
    if not np.isfinite(values).all():
        raise SettingError(f"{name} holds NaN or infinity. Drop those samples, or fill them in.")
    return values


def squared_distances(first: Floats, second: Floats) -> Floats:
    if first.shape[1] <= _FEW_FEATURES:
        return cdist(first, second, "sqeuclidean")
    distances = first @ second.T
    distances *= -2
    distances += np.einsum("ij,ij->i", first, first)[:, None]
    distances += np.einsum("ij,ij->i", second, second)
    return distances.clip(min=0, out=distances)


def shifted_kernel(distances: Floats, sigma_squared: float) -> Floats:
    """Eq. 13, less one."""
    exponents = distances * (-0.5 / sigma_squared)
    kernel: Floats = np.expm1(exponents, out=exponents)
    return kernel


def _centred_kernel(distances: Floats, sigma_squared: float) -> tuple[Floats, Floats]:
    """The kernel with the bias eliminated, and its column means from before.

    Centring leaves the constant with an eigenvalue of zero. It gets the mean one, and callers project it out.
    """
    kernel = shifted_kernel(distances, sigma_squared)
    means = kernel.mean(axis=0)
    kernel -= means
    kernel -= (means - means.mean() * (1 - 1 / len(means)))[:, None]
    return kernel, means


def _held_out(root: Floats, projected: Floats) -> Floats:
    """Residuals C[f, f]⁻¹ a[f] of each run f of rows, where C = root rootᵀ and the weights a = root projected."""
    weights, folds = root @ projected, min(FOLDS, len(root))
    pairs = zip(np.array_split(root, folds), np.array_split(weights, folds), strict=True)
    return np.concatenate([np.linalg.solve(rows @ rows.T, held) for rows, held in pairs])


def _blocks(rows: int, columns: int) -> list[slice]:
    size = max(1, _BLOCK_VALUES // columns)
    return [slice(start, start + size) for start in range(0, rows, size)]
