"""Frequency domain decomposition (FDD): the singular values of the cross-spectral matrix, as a check on the modes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.modal.bands import Band, Transform
from spanwatch.numerics.spectra import Spectra
from spanwatch.record import Floats

_POINTS = 100  # in each band
_FEWEST_LINES = 3  # that are averaged in one point
_MOST_CHANNELS, _SHOWN = 16, 3


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Of the channels, each on its own scale. Of many, only the strongest principal components are kept."""

    frequencies: Floats  # in Hz, closer together where they are low
    matrices: Spectra  # frequencies × channels × channels, summed over the pieces

    @classmethod
    def of(cls, transform: Transform, bands: Sequence[Band], restorations: Sequence[Floats]) -> Self:
        frequencies, matrices = [], []
        for band, restoration in zip(bands, restorations, strict=True):
            lines = transform.between(band.low, band.high)
            if len(lines) > _MOST_CHANNELS:
                lines = np.linalg.qr(restoration[:_MOST_CHANNELS].T)[0].T.astype(np.float32) @ lines
            size = max(_FEWEST_LINES, lines.shape[1] // _POINTS)
            points = lines[:, : lines.shape[1] // size * size].reshape(len(lines), -1, size).swapaxes(0, 1)
            matrices.append(points @ points.conj().mT / size)
            frequencies.append(band.low + (np.arange(len(points)) * size + (size - 1) / 2) * transform.spacing)
        return cls(np.concatenate(frequencies), np.concatenate(matrices))

    def __add__(self, other: Self) -> Self:
        return replace(self, matrices=self.matrices + other.matrices)

    @cached_property
    def singular_values(self) -> Floats:
        """frequencies × up to three values, largest first, as shares of the largest of all."""
        values = np.linalg.eigvalsh(self.matrices)[:, ::-1][:, :_SHOWN].astype(float)
        shares: Floats = np.maximum(values / max(values.max(), 1e-300), 1e-12)
        return shares
