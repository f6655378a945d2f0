"""Choose a band's reference channels, block rows and model orders from the data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spanwatch.modal.bands import Band
from spanwatch.modal.correlations import BLOCKS
from spanwatch.record import Floats

_MOST_OUTPUTS, _MOST_REFERENCES = 40, 20
_ABOVE_NOISE = 3.0  # times the weakest component
_USUAL_SIZE, _ENOUGH_ROWS = 96, 12  # block rows × references; block rows
_FEWEST_ROWS, _SAMPLES_PER_COLUMN = 6, 12
_ORDERS, _HIGHEST_ORDER = 5, 80
_FEWEST_BLOCKS = 8


@dataclass(frozen=True, eq=False)
class ModelSize:
    """The outputs are the band's principal components, and the references are those that stand above its noise."""

    band: Band
    projection: Floats  # channels × outputs
    restoration: Floats  # outputs × channels
    references: int
    rows: int
    blocks: int  # of time, in one piece

    @classmethod
    def of(cls, band: Band, covariance: Floats, samples: int, pieces: int) -> Self:
        """`samples` is the length of one piece at the band's rate."""
        scales = np.sqrt(np.diag(covariance)) + 1e-30
        powers, components = np.linalg.eigh(covariance / np.outer(scales, scales))
        outputs = components[:, ::-1][:, :_MOST_OUTPUTS]
        # With many channels or few samples, chance spreads the noise's components too.
        floor = max(
            powers[max(0, len(powers) - samples // 4)], np.quantile(powers, 0.5 * (len(powers) > _MOST_OUTPUTS))
        )
        affordable = samples * pieces / _SAMPLES_PER_COLUMN
        references = min(
            int(np.sum(powers > _ABOVE_NOISE * floor)) + 2, _MOST_REFERENCES, max(2, affordable // _FEWEST_ROWS)
        )
        references = int(min(references, len(powers)))
        wanted = max(_USUAL_SIZE // references, _ENOUGH_ROWS)
        rows = int(min(max(_FEWEST_ROWS, min(wanted, affordable // max(references, 3))), samples // 6))
        blocks = -(-int(np.clip(samples * pieces // (4 * rows), _FEWEST_BLOCKS, BLOCKS)) // pieces)
        return cls(band, outputs * (samples / scales[:, None]), outputs.T * scales, references, rows, blocks)

    def chance(self, samples: float) -> float:
        """The largest canonical correlation that so many samples of white noise show."""
        return float(2 * np.sqrt(self.rows * self.references / samples))

    def orders(self, strengths: Floats, samples: float) -> list[int]:
        """A few, from the number of canonical correlations that are beyond chance. None if no mode can be there."""
        highest = min((self.rows - 1) * self.references, _HIGHEST_ORDER) // 2
        modes = (int(np.sum(strengths > min(self.chance(samples), 0.9))) + 1) // 2
        if not modes:
            return []
        first, last = min(modes, highest - _ORDERS + 1), min(highest, modes + max(1, modes / 8) * (_ORDERS - 1))
        return sorted({2 * round(each) for each in np.linspace(max(1, first), last, _ORDERS).tolist()})
