"""All that is kept of a stretch of record. Its size does not grow with the stretch's length."""

from dataclasses import dataclass

import numpy as np

from spanwatch.numerics.spectra import Spectra, cross_spectra
from spanwatch.record import Floats
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.screening import Screening
from spanwatch.vibration.settings import Settings, evenly

FEWEST_WINDOWS = 3  # in a record, and in a stretch
MOST_CLUSTERED_WINDOWS = 64


@dataclass(frozen=True, eq=False)
class Features:
    segments: int
    spectra: Spectra  # the layout's measured pairs × frequencies, summed over the segments
    coefficients: Floats  # channels × evenly chosen windows × order
    residual_variance: Floats  # channels: the mean over the windows


def extract(screening: Screening, settings: Settings, layout: Layout) -> Features:
    """The features of a stretch in which screening has kept at least one window."""
    sound = ~np.isin(np.arange(screening.samples.shape[1]), list(screening.faults))
    spectra, segments = cross_spectra(screening.samples, layout.measured_pairs, settings.segment, sound)
    fit, kept = screening.fit, screening.kept
    return Features(
        segments=segments,
        spectra=spectra,
        coefficients=fit.coefficients[:, kept[evenly(len(kept), MOST_CLUSTERED_WINDOWS)]],
        residual_variance=fit.residual_variance[:, kept].mean(axis=1),
    )
