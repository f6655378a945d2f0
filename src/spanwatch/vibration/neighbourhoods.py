"""Fit the relations of equally large neighbourhoods to healthy stretches, and try them on held-out ones."""

from collections.abc import Sequence

import numpy as np

from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.features import Features
from spanwatch.vibration.healthy import HealthyStretches
from spanwatch.vibration.relations import Relations, residual_power

SAMPLES_PER_COEFFICIENT = 4
_ORDERS = (2, 3, 4, 6, 8, 12, 16, 20, 30, 40)
_MOST_COEFFICIENTS = 64
_DRIFT_LINES = 2  # The lowest lines hold the sensors' drift, and are filled from the next one.
_GROSS_SHIFT = 4 / 3  # of every frequency


class Neighbourhoods:
    """Each row of `members` is a sensor and then its neighbours."""

    def __init__(
        self, members: Sequence[Sequence[int]], measured_pairs: Integers, healthy: HealthyStretches, lines: int
    ) -> None:
        row_of = {(first, second): row for row, (first, second) in enumerate(measured_pairs.tolist())}
        self._rows = np.array([[[row_of[min(a, b), max(a, b)] for b in group] for a in group] for group in members])
        self._conjugate = np.sign(np.array(members)[:, None] - np.array(members)[..., None])[..., None]
        self._healthy, self._lines = healthy, lines

        origins = np.array(healthy.origins)
        records = [origins == origin for origin in np.unique(origins)]
        longest = max(records, key=lambda record: healthy.where(record).segments)
        reference = _unit_power(self._raw_sum(longest))
        self.order = self._choose_order(reference)
        self.coefficients = np.full(len(members), len(members[0]) * (self.order + 1) - 1)

        # Records may differ in gain or unit, channel by channel. Added up as they are, they would blur.
        first_fit = Relations.learn(reference, self.order)
        self._scales = np.empty((len(origins), *np.shape(members)))
        for record in records:
            spectra = self._raw_sum(record)
            gains = np.clip(np.abs(first_fit.gains(_unit_power(spectra))), 0.5, 2)
            self._scales[record] = gains * np.sqrt(healthy.where(record).segments / _powers(spectra))

        total = self._aligned_sum(np.ones(len(origins), dtype=bool))
        self._relations = Relations.learn(total, self.order)
        shifted = total[..., np.round(np.arange(lines) / _GROSS_SHIFT).astype(int)]
        self.gross_change = self._relations.change(_unit_power(shifted))
        self.held_out_changes = np.empty((len(origins), len(members)))
        for held in healthy.folds():
            relations = Relations.learn(total - self._aligned_sum(held), self.order)
            for index in np.flatnonzero(held):
                self.held_out_changes[index] = relations.change(_unit_power(self._local(healthy.stretches[index])))

    def change(self, record: Features) -> Floats:
        return self._relations.change(_unit_power(self._local(record)))

    def _local(self, stretch: Features) -> Spectra:
        """neighbourhoods × members × members × frequencies in the band."""
        local = stretch.spectra[self._rows, : self._lines]
        local.imag *= self._conjugate
        local[..., :_DRIFT_LINES] = local[..., _DRIFT_LINES, None].real
        return local

    def _raw_sum(self, chosen: Mask) -> Spectra:
        total: Spectra = np.sum([self._local(stretch) for stretch in self._healthy.where(chosen).stretches], axis=0)
        return total

    def _aligned_sum(self, chosen: Mask) -> Spectra:
        parts = (_scaled(self._local(self._healthy.stretches[i]), self._scales[i]) for i in np.flatnonzero(chosen))
        return sum(parts, start=next(parts))

    def _choose_order(self, spectra: Spectra) -> int:
        """By AIC for a typical stretch, among the orders that the shortest one can support."""
        members = spectra.shape[1]
        samples = np.array([stretch.segments for stretch in self._healthy.stretches]) * (self._lines - 1)
        coefficients = min(samples.min() / SAMPLES_PER_COEFFICIENT, _MOST_COEFFICIENTS)
        highest = min(coefficients / members - 1, self._lines / 3)

        def aic(order: int) -> float:
            return float(np.median(samples) * np.log(residual_power(spectra, order)).mean() + 2 * members * order)

        return min((order for order in _ORDERS if order <= highest), key=aic, default=1)


def _powers(spectra: Spectra) -> Floats:
    powers: Floats = np.einsum("niif->ni", spectra.real)
    return powers


def _scaled(spectra: Spectra, scales: Floats) -> Spectra:
    return spectra * (scales[:, None] * scales[..., None])[..., None]


def _unit_power(spectra: Spectra) -> Spectra:
    return _scaled(spectra, _powers(spectra) ** -0.5)
