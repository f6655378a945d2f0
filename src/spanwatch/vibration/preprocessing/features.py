"""All that is kept of a block of record. Its size does not grow with the block's length."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.numerics.spectra import Spectra, at_lines, cross_spectra
from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats
from spanwatch.vibration.layout import Layout, Rows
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
    peaks: Floats  # channels
    crests: Floats  # channels
    delays: Floats  # channels: the clock offsets that were taken out of the spectra, in samples
    conditions: Floats  # the baseline's measured conditions, or none
    bridged: frozenset[int] = frozenset()  # the lines that were interpolated over

    @property
    def segment(self) -> int:
        """The samples in each."""
        return 2 * (len(self.spectra[0]) - 1)

    @property
    def densities(self) -> Floats:
        """The PSDs: channels × frequencies."""
        return self.spectra[: len(self.clipped)].real

    @property
    def amplitudes(self) -> Floats:
        """In proportion to each channel's RMS, without its drift. One that is absent has 1."""
        power = self.densities[:, DRIFT_LINES:].sum(axis=1) / self.segments
        return np.sqrt(np.where(power > 0, power, 1))

    @property
    def level(self) -> float:
        """The level of excitation: the geometric mean of the sensors' power, without their drift."""
        power = self.densities[:, DRIFT_LINES:].sum(axis=1) / self.segments
        return float(np.exp(np.log(power[power > 0]).mean()))

    def unshared(self, layout: Layout, rows: Rows) -> Floats:
        """The part of each PSD that its most coherent neighbour does not share."""
        power, pairs = self.densities + np.finfo(float).tiny, np.array(layout.pairs, dtype=int).reshape(-1, 2)
        cross = np.abs(self.spectra[[rows[pair] for pair in layout.pairs]])
        with np.errstate(invalid="ignore", over="ignore"):
            coherence = np.nan_to_num(cross / power[pairs[:, 0]] * cross / power[pairs[:, 1]])
        shares = np.ones_like(power)
        for pair, apart in zip(pairs, (1 - coherence) / max(1 - 1 / self.segments, 0.5), strict=True):
            shares[pair] = np.minimum(shares[pair], apart)
        return np.maximum(shares, 1e-12) * power

    def mean_spectrum(self, sensors: Sequence[int]) -> Floats:
        """The mean PSD, in which each sensor counts alike whatever its gain. It sums to 1."""
        power = self.spectra[list(sensors)].real
        spectrum: Floats = np.mean(power / power[:, DRIFT_LINES:].sum(axis=1, keepdims=True), axis=0)
        return spectrum

    def bridging(self, lines: Collection[int]) -> Self:
        every = np.arange(self.spectra.shape[1])
        kept = np.setdiff1d(every, list(lines))
        spectra = at_lines(self.spectra[:, kept], np.interp(every, kept, np.arange(len(kept))))
        return replace(self, spectra=spectra, bridged=frozenset(lines))

    def with_frequencies_scaled(self, factor: float) -> Self:
        """As if every stiffness were factor² times as large."""
        return replace(self, spectra=at_lines(self.spectra, np.arange(self.spectra.shape[1]) / factor))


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
        peaks=screening.peaks,
        crests=screening.crests,
        delays=np.zeros(len(layout.names)),
        conditions=conditions,
    )
