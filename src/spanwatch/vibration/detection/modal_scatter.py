"""How the identified modes of the undamaged structure scatter, and how a local loss of stiffness would move them.

A local loss lowers the stiffness matrix by about one outer product. With one entry of c for each mode,

    δ log f_m = −c_m² / 2        δ φ_m = Σ_n φ_n c_n c_m f_n f_m / (f_n² − f_m²)

In bending, c is about the modes' amplitude at the damage. So the baseline's own shapes give the direction in
which a loss at each place moves all the modes together, and the test has one unknown for each place.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.record import Floats, Integers, Mask

_DOF = 12  # of Student's t, for each frequency and each shape. A mode that was taken for another then counts little.
_PRIOR_RECORDS = 10  # that a shape's expected scatter is worth
_STEADY_SHARE = 0.5  # of the usual stated variance: what even the best record keeps
_LEAST_SCATTER = np.array([5e-4, 1e-3]) ** 2  # of a log frequency, and of an entry of a unit shape
_TWINS = 0.02  # Modes closer than this mix no further.
_COMMON_PATTERN = 4.0  # the variance from which a pattern over all the modes, such as weather's, is discounted
_FAR = 0.015  # in log frequency
_SWEEPS = 3


@dataclass(frozen=True, eq=False)
class ModalSamples:
    """Each begins with the axes records × modes, and is NaN where a record does not show a mode."""

    log_frequencies: Floats
    shapes: Floats  # × sensors, of unit length, with each sensor in units of its own RMS
    variances: Floats  # × 2: as identification states them, for the log frequency and for an entry of the shape

    def where(self, records: Mask | slice, modes: Mask | Integers) -> Self:
        return type(self)(*(values[records][:, modes] for values in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Reference:
    """The usual modes, and the residuals of records from them."""

    log_frequencies: Floats
    shapes: Floats
    stated: Floats  # modes × 2: the usual stated variances
    scatter: Floats  # modes × 2: the variances that were seen

    @classmethod
    def learn(cls, healthy: ModalSamples) -> Self:
        stated = np.nanmedian(healthy.variances, axis=0) + _LEAST_SCATTER / 100
        shapes = unit(np.nanmedian(healthy.shapes, axis=0))
        found = cls(np.nanmedian(healthy.log_frequencies, axis=0), shapes, stated, stated + _LEAST_SCATTER)
        for _ in range(2):
            _, residuals, weights = found.residuals(healthy)
            squares = cls.squares(residuals, weights)
            seen = np.nanmedian(np.where(weights > 0, squares, np.nan), axis=0) / [0.45, 0.7]  # medians of χ²
            counts = np.sum(weights > 0, axis=0) - 1
            scatter = (counts * seen + 3 * stated) / (counts + 3) + _LEAST_SCATTER
            weights = _by_entry(weights / (4 + squares / scatter), shapes.shape[1])
            move = np.sum(weights * residuals, axis=0) / weights.sum(axis=0)
            found = cls(found.log_frequencies + move[:, 0], unit(found.shapes + move[:, 1:]), stated, scatter)
        return found

    @staticmethod
    def squares(residuals: Floats, weights: Floats) -> Floats:
        """Like the weights: the weighted square of each frequency's residual, and the mean one of each shape."""
        return np.stack([residuals[..., 0] ** 2, np.mean(residuals[..., 1:] ** 2, axis=-1)], axis=-1) * weights

    def residuals(self, samples: ModalSamples) -> tuple[Floats, Floats, Floats]:
        """Each record's common shift; what it and the sensors' gains leave; and each residual's precision.

        Residuals are records × modes × (1 + sensors), and precisions records × modes × 2, relative to the usual.
        """
        weights = np.nan_to_num((1 + _STEADY_SHARE) / (samples.variances / self.stated + _STEADY_SHARE))
        by_frequency, by_shape = np.moveaxis(weights / self.scatter + 1e-30, -1, 0)
        changes, shapes = samples.log_frequencies - self.log_frequencies, np.nan_to_num(samples.shapes)
        shift = np.nanmedian(np.where(np.isnan(changes).all(axis=1, keepdims=True), 0, changes), axis=1, keepdims=True)
        changes = np.nan_to_num(changes)
        for _ in range(_SWEEPS):
            trust = by_frequency / (4 + by_frequency * (changes - shift) ** 2)
            shift = np.sum(trust * changes, axis=1, keepdims=True) / trust.sum(axis=1, keepdims=True)
            trust = (by_shape / (4 + by_shape * np.mean((shapes - self.shapes) ** 2, axis=-1)))[..., None]
            gains = np.sum(trust * shapes * self.shapes, axis=1) / (np.sum(trust * self.shapes**2, axis=1) + 1e-300)
            shapes = unit(shapes / gains.clip(0.5, 2)[:, None])
        across = shapes - self.shapes * np.sum(shapes * self.shapes, axis=-1, keepdims=True)
        return shift[:, 0], np.concatenate([(changes - shift)[..., None], across], axis=-1), weights

    def replaced(self, samples: ModalSamples, untracked: Floats) -> Floats:
        """Records × sensors: the share of each one's usual modes that are gone, as far as others have come.

        Weak excitation hides modes, but only a change of the structure puts others in their place. A mode that
        lies far from its track is both. `untracked` holds each sensor's shares of a record's other modes.
        """
        shifts, residuals, weights = self.residuals(samples)
        moves, shares = np.abs(residuals[..., 0]), self.shapes**2
        far = (moves > _FAR + np.abs(shifts[:, None]) / 2) & (moves**2 * weights[..., 0] > 25 * self.scatter[:, 0])
        replaced = far @ shares + np.minimum((weights[..., 0] == 0) @ shares, untracked)
        return np.asarray(replaced / np.maximum(shares.sum(axis=0), 1))


@dataclass(frozen=True, eq=False)
class ModalScatter:
    """Arrays that end in modes × (1 + sensors) are whitened."""

    reference: Reference
    whiteners: Floats  # modes × (1 + sensors) × (1 + sensors)
    harmless: Floats  # a common shift, and each sensor's gain
    damage: Floats  # for a loss of all the stiffness at each place, to first order
    patterns: Floats  # patterns × all residuals. Taking off the projection on them discounts each as it deserves.

    @classmethod
    def learn(cls, healthy: ModalSamples, places: Floats) -> Self:
        """A row of `places` mixes the sensors' amplitudes into c."""
        reference = Reference.learn(healthy)
        shapes, (modes, sensors) = reference.shapes, reference.shapes.shape
        _, residuals, weights = reference.residuals(healthy)
        gaps = 2 * np.sinh(reference.log_frequencies - reference.log_frequencies[:, None])
        across = np.eye(sensors) - shapes[:, :, None] * shapes[:, None]
        mixing = across @ shapes.T * (gaps / (gaps**2 + _TWINS**2))[:, None]  # modes × sensors × modes

        whiteners = np.zeros((modes, 1 + sensors, 1 + sensors))
        whiteners[:, 0, 0] = reference.scatter[:, 0] ** -0.5
        whiteners[:, 1:, 1:] = _shape_whiteners(residuals[..., 1:], weights[..., 1], mixing, reference.scatter[:, 1])
        harmless = np.zeros((1 + sensors, modes, 1 + sensors))
        harmless[0, :, 0], harmless[1:, :, 1:] = 1, (across * shapes[:, None]).transpose(2, 0, 1)
        strains = (places @ shapes.T)[..., None]
        damage = np.concatenate([-(strains**2) / 2, strains * (mixing @ strains[..., 0].T).transpose(2, 0, 1)], axis=-1)

        white = whitened(whiteners, residuals)
        levelled = (white * robust(white, weights)).reshape(len(white), -1)
        _, sizes, patterns = np.linalg.svd(levelled / np.sqrt(len(white)), full_matrices=False)
        patterns *= np.sqrt(1 - (1 + sizes**2 / _COMMON_PATTERN) ** -0.5)[:, None]
        return cls(reference, whiteners, whitened(whiteners, harmless), whitened(whiteners, damage), patterns)

    def losses(self, samples: ModalSamples) -> tuple[Floats, Floats]:
        """Records × places: the likeliest loss at each place alone in standard deviations, and their inverse."""
        _, residuals, weights = self.reference.residuals(samples)
        found = np.empty((2, len(residuals), len(self.damage)))
        for index, (white, weight) in enumerate(zip(whitened(self.whiteners, residuals), weights, strict=True)):
            rows = np.concatenate([white[None], self.damage, self.harmless]) * robust(white, weight)
            rows = rows.reshape(len(rows), -1)
            rows -= rows @ self.patterns.T @ self.patterns
            rows, harmless = np.split(rows, [1 + len(self.damage)])
            products = harmless @ harmless.T + 1e-3 * np.eye(len(harmless))
            rows -= np.linalg.solve(products, harmless @ rows.T).T @ harmless
            sizes = np.linalg.norm(rows[1:], axis=1) + 1e-9
            found[:, index] = rows[1:] @ rows[0] / sizes, sizes
        return found[0], found[1]


def _shape_whiteners(residuals: Floats, weights: Floats, mixing: Floats, scatter: Floats) -> Floats:
    """Each shape has a full covariance. Half of it is expected to lie along the neighbouring modes."""
    sensors, along = residuals.shape[-1], mixing @ mixing.mT
    along /= np.einsum("mii->m", along)[:, None, None] / sensors + 1e-30
    covariances = expected = (along + np.eye(sensors)) / 2 * scatter[:, None, None]
    levelled = (residuals * np.sqrt(weights[..., None])).swapaxes(0, 1)
    counts = np.sum(weights > 0, axis=0)[:, None, None]
    for _ in range(_SWEEPS):
        distances = np.sum(levelled @ np.linalg.inv(covariances) * levelled, axis=-1, keepdims=True)
        seen = (levelled * (_DOF + sensors - 1) / (_DOF + distances)).mT @ levelled
        covariances = (seen + _PRIOR_RECORDS * expected) / (counts + _PRIOR_RECORDS)
    return np.linalg.inv(np.linalg.cholesky(covariances))


def robust(white: Floats, weights: Floats) -> Floats:
    """The factors on whitened residuals that their precision and Student's t give."""
    sensors = white.shape[-1] - 1
    squares = np.stack([white[..., 0] ** 2, np.sum(white[..., 1:] ** 2, axis=-1)], axis=-1) * weights
    return np.sqrt(_by_entry(weights * (_DOF + np.array([1, sensors - 1])) / (_DOF + squares), sensors))


def whitened(whiteners: Floats, values: Floats) -> Floats:
    return (whiteners @ values.transpose(1, 2, 0)).transpose(2, 0, 1)


def _by_entry(pairs: Floats, sensors: int) -> Floats:
    return np.repeat(pairs, [1, sensors], axis=-1)


def unit(shapes: Floats) -> Floats:
    unit: Floats = shapes / (np.linalg.norm(shapes, axis=-1, keepdims=True) + 1e-300)
    return unit
