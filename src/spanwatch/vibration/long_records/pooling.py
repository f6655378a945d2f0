"""Add up the blocks of a long record, in constant memory."""

from dataclasses import dataclass, replace

import numpy as np

from spanwatch.numerics.windows import evenly
from spanwatch.vibration.preprocessing.features import MOST_CLUSTERED_WINDOWS, Features

_MOST_SUMS = 6
_AVERAGED = ("residual_variance", "clipped", "spikes", "unsteadiness", "conditions")


@dataclass(frozen=True, eq=False)
class _Sum:
    features: Features
    power: float  # Σ level × segments
    square: float  # Σ level² × segments

    def __add__(self, other: "_Sum") -> "_Sum":
        first, second, power, square = (
            self.features,
            other.features,
            self.power + other.power,
            self.square + other.square,
        )
        means = {
            name: (self.power * getattr(first, name) + other.power * getattr(second, name)) / power
            for name in _AVERAGED
            if getattr(first, name).shape == getattr(second, name).shape
        }
        means.setdefault("conditions", np.empty(0))  # They were not measured throughout.
        coefficients = np.concatenate([first.coefficients, second.coefficients], axis=1)
        # Loud blocks count for more, so the sum is worth fewer segments than it has.
        return _Sum(Features(power**2 / square, first.spectra + second.spectra, coefficients, **means), power, square)


class BlockSum:
    """Blocks are added to those in which the same sensors were at fault."""

    def __init__(self, blocks: int) -> None:
        self._windows = -(-MOST_CLUSTERED_WINDOWS // blocks)
        self._sums: dict[tuple[tuple[int, str], ...], _Sum] = {}

    def add(self, block: Features, faults: dict[int, str]) -> None:
        key, power = tuple(sorted(faults.items())), block.level * block.segments
        own = _Sum(_thinned(block, self._windows), power, block.level * power)
        self._sums[key] = self._sums[key] + own if key in self._sums else own
        if len(self._sums) > _MOST_SUMS:
            del self._sums[min(self._sums, key=self._size)]

    def largest(self) -> tuple[Features, dict[int, str]] | None:
        if not self._sums:
            return None
        faults = max(self._sums, key=self._size)
        return _thinned(self._sums[faults].features, MOST_CLUSTERED_WINDOWS), dict(faults)

    def _size(self, faults: tuple[tuple[int, str], ...]) -> float:
        return self._sums[faults].features.segments


def _thinned(features: Features, windows: int) -> Features:
    return replace(features, coefficients=features.coefficients[:, evenly(features.coefficients.shape[1], windows)])
