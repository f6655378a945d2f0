"""Equally large groups of a sensor and its neighbours in one band, and their ARX fits to the training set."""

from collections.abc import Sequence

import numpy as np

from spanwatch.numerics.spectra import Spectra, covariance_matrix
from spanwatch.numerics.threads import threaded_map
from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.arx import ARXModels, Refit, chance_terms
from spanwatch.vibration.layout import Rows
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

SAMPLES_PER_COEFFICIENT = 4

_ORDERS = (2, 3, 4, 6, 8, 12, 16, 20, 30, 40)
_MOST_COEFFICIENTS = 64


class SensorGroups:
    """Each row of `members` is a sensor and then its neighbours. The band is the first `lines` of the spectra."""

    def __init__(
        self,
        members: Sequence[Sequence[int]],
        rows: Rows,
        healthy: TrainingSet,
        lines: int,
        cache: Cache,
    ) -> None:
        self._rows = np.array([[[rows[a, b] for b in group] for a in group] for group in members])
        self._conjugate = np.sign(np.array(members)[:, None] - np.array(members)[..., None])[..., None]
        self._blocks, self._lines, self.linked = healthy.blocks, lines, len(members[0]) > 1

        self.order = int(cache.get("order", lambda: self._choose_order(healthy)))
        self.coefficients = np.full(len(members), len(members[0]) * (self.order + 1) - 1)
        self.chance_terms = np.full(len(members), chance_terms(len(members[0]), self.order))
        every = range(len(self._blocks))
        self._scales = cache.get("scales", lambda: self._alignment(healthy))
        self._total = cache.get("total", lambda: self._aligned_sum(np.ones(len(every), dtype=bool)))
        self.healthy_filters = cache.get(
            "filters", lambda: np.stack([refit.filters for refit in threaded_map(self.healthy_refit, every)], axis=1)
        )

    def arx_models(self, held_out: Mask) -> ARXModels:
        return ARXModels.learn(self._total - self._aligned_sum(held_out), self.order)

    def refit(self, record: Features) -> Refit:
        return Refit.of(_unit_power(self._local(record)), self.order)

    def healthy_refit(self, index: int) -> Refit:
        return Refit.of(self._aligned(index), self.order)

    def _local(self, block: Features) -> Spectra:
        """groups × members × members × frequencies in the band."""
        local = block.spectra[self._rows, : self._lines]
        local.imag *= self._conjugate
        local[..., :DRIFT_LINES] = local[..., DRIFT_LINES, None].real
        return local

    def _alignment(self, healthy: TrainingSet) -> Floats:
        """Records may differ in gain or unit, channel by channel. Added up as they are, they would blur."""
        first_fit = ARXModels.learn(_unit_power(self._local(healthy.longest_record)), self.order)
        scales = np.empty((len(self._blocks), *self._rows.shape[:2]))
        for chosen, record in healthy.whole_records():
            spectra = self._local(record)
            gains = first_fit.gains(covariance_matrix(_unit_power(spectra), self.order)) if self.linked else 1.0
            scales[chosen] = np.clip(np.abs(gains), 0.5, 2) * np.sqrt(record.segments / _powers(spectra))
        return scales

    def _aligned(self, index: int) -> Spectra:
        return _scaled(self._local(self._blocks[index]), self._scales[index])

    def _aligned_sum(self, chosen: Mask) -> Spectra:
        return sum(map(self._aligned, np.flatnonzero(chosen).tolist()), start=np.zeros(1, dtype=complex))

    def _choose_order(self, healthy: TrainingSet) -> int:
        """By AIC for a typical block, among the orders that the shortest one can support."""
        spectra = _unit_power(self._local(healthy.longest_record))
        members = spectra.shape[1]
        samples = np.array([block.segments for block in self._blocks]) * (self._lines - 1)
        coefficients = min(samples.min() / SAMPLES_PER_COEFFICIENT, _MOST_COEFFICIENTS)
        highest = min(coefficients / members - 1, self._lines / 3)

        def aic(order: int) -> float:
            return float(np.median(samples) * np.log(Refit.of(spectra, order).power).mean() + 2 * members * order)

        return min((order for order in _ORDERS if order <= highest), key=aic, default=1)


def _powers(spectra: Spectra) -> Floats:
    powers: Floats = np.einsum("niif->ni", spectra.real)
    return powers


def _scaled(spectra: Spectra, scales: Floats) -> Spectra:
    return spectra * (scales[:, None] * scales[..., None])[..., None]


def _unit_power(spectra: Spectra) -> Spectra:
    return _scaled(spectra, _powers(spectra) ** -0.5)
