"""All that is kept of a block of record. Its size does not grow with the block's length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.numerics.spectra import Spectra, cross_spectra
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.screening import Screening
from spanwatch.vibration.settings import Settings

DRIFT_LINES = 2  # The lowest lines hold the sensors' drift, and are filled from the next one.
FEWEST_WINDOWS = 3  # in a record, and in a block
MOST_CLUSTERED_WINDOWS = 64


@dataclass(frozen=True, eq=False)
class Features:
    segments: float
    spectra: Spectra  # PSDs and cross-spectra: the layout's measured pairs × frequencies, summed over the segments
    coefficients: Floats  # channels × evenly chosen windows × order
    residual_variance: Floats  # channels: the mean over the windows
    clipped: Floats  # channels
    spikes: Floats  # channels
    unsteadiness: Floats  # channels
    conditions: Floats  # the baseline's measured conditions, or none

    @property
    def level(self) -> float:
        """The level of excitation: the geometric mean of the sensors' power, without their drift."""
        power = self.spectra[: len(self.clipped), DRIFT_LINES:].real.sum(axis=1) / self.segments
        return float(np.exp(np.log(power[power > 0]).mean()))

    def mean_spectrum(self, sensors: Sequence[int]) -> Floats:
        """The mean PSD, in which each sensor counts alike whatever its gain. It sums to 1."""
        power = self.spectra[list(sensors)].real
        spectrum: Floats = np.mean(power / power[:, DRIFT_LINES:].sum(axis=1, keepdims=True), axis=0)
        return spectrum

    def with_white_noise(self, densities: Floats) -> Self:
        """Independent in each channel."""
        spectra = self.spectra.copy()
        spectra[: len(densities)] += densities[:, None]
        return replace(self, spectra=spectra)

    def with_frequencies_scaled(self, factor: float) -> Self:
        """As if every stiffness were factor² times as large."""
        last = self.spectra.shape[1] - 1
        sources = np.minimum(np.arange(last + 1) / factor, last)
        below, share = np.minimum(sources.astype(int), last - 1), sources - np.minimum(sources.astype(int), last - 1)
        return replace(self, spectra=self.spectra[:, below] * (1 - share) + self.spectra[:, below + 1] * share)


def extract(screening: Screening | None, settings: Settings, layout: Layout, conditions: Floats) -> Features | None:
    """None if too little of the block can be used."""
    if screening is None or len(screening.kept) < FEWEST_WINDOWS or not screening.segments:
        return None
    fit, kept = screening.fit, screening.kept
    return Features(
        segments=screening.segments,
        spectra=cross_spectra(screening.samples, layout.measured_pairs, settings.segment, screening.weights),
        coefficients=fit.coefficients[:, kept[evenly(len(kept), MOST_CLUSTERED_WINDOWS)]],
        residual_variance=fit.residual_variance[:, kept].mean(axis=1),
        clipped=screening.clipped,
        spikes=screening.spikes,
        unsteadiness=screening.unsteadiness,
        conditions=conditions,
    )
