"""The sensors' own noise, whose share of a record rises at night and falls in a storm."""

from dataclasses import replace

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features

_BEYOND = 1.5  # times the range of the baseline's blocks
_BANDS = 24
_MOST = 0.95  # of a channel's power


class NoiseLevels:
    """Noise is white, and drift a random walk. Both are what no neighbour shares, as a share of the mean PSD."""

    def __init__(self, healthy: TrainingSet, layout: Layout, rows: Rows, lines: int) -> None:
        self._typical, self._layout, self._rows, self._lines = healthy.typical, layout, rows, lines
        self._sensors = layout.sensors
        shares = np.array([self._shares(block) for block in healthy.blocks])
        self._least, self._usual, self._most = np.quantile(shares, [0, 0.5, 1], axis=0)

    def made_up(self, record: Features) -> tuple[Features, Features | None]:
        """The record, with noise added if it has less than any healthy one. If it has more, a healthy one as noisy.

        Noise cannot be taken out, so the cleaner of the two gets the difference.
        """
        shares = self._shares(record)
        if np.median(self._least[0] / shares[0]) > _BEYOND:
            record = self._with(record, (self._least - shares) * [[1], [0]])
        if not (shares > _BEYOND * self._most).any():
            return record, None
        return record, self._with(self._typical, (shares - self._usual) / (1 - np.minimum(shares[0], _MOST)))

    def _shares(self, record: Features) -> Floats:
        """2 × sensors: noise, and drift at the lowest lines."""
        band = np.s_[self._sensors, DRIFT_LINES : self._lines]
        own = record.unshared(self._layout, self._rows)[band] / record.densities[band].mean(axis=1, keepdims=True)
        bands = np.array([part.mean(axis=1) for part in np.array_split(own, min(_BANDS, own.shape[1] // 3), axis=1)])
        return np.array([np.sort(bands, axis=0)[1], own[:, :DRIFT_LINES].mean(axis=1)])

    def _with(self, record: Features, shares: Floats) -> Features:
        noise, drift = np.maximum(shares, 0)[..., None]
        walk = (DRIFT_LINES / np.arange(record.spectra.shape[1]).clip(min=DRIFT_LINES)) ** 2
        means = record.densities[self._sensors, DRIFT_LINES : self._lines].mean(axis=1, keepdims=True)
        spectra = record.spectra.copy()
        spectra[self._sensors] += means * (noise + np.maximum(drift - noise, 0) * walk)
        return replace(record, spectra=spectra)
