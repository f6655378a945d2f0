"""Add up the blocks of a long record, without keeping their spectra."""

from dataclasses import dataclass, replace

import numpy as np

from spanwatch.numerics.windows import evenly
from spanwatch.vibration.detection.modal_test import ModalChange
from spanwatch.vibration.examination import Examination
from spanwatch.vibration.preprocessing.features import MOST_CLUSTERED_WINDOWS, Features

Faults = tuple[frozenset[int], tuple[tuple[int, str], ...]]  # the sensors not asked for, and those at fault

_MOST_SUMS = 6
_AVERAGED = ("residual_variance", "conditions")


@dataclass(frozen=True, eq=False)
class _Sum:
    features: Features
    power: float  # Σ level × segments
    square: float  # Σ level² × segments
    modal_changes: tuple[ModalChange, ...]

    def __add__(self, other: _Sum) -> _Sum:
        first, second, power = self.features, other.features, self.power + other.power
        means = {
            name: (self.power * getattr(first, name) + other.power * getattr(second, name)) / power
            for name in _AVERAGED
            if getattr(first, name).shape == getattr(second, name).shape
        }
        features = replace(
            first,
            segments=power**2 / (self.square + other.square),  # Loud blocks count for more, so they are worth fewer.
            bridged=first.bridged & second.bridged,
            spectra=first.spectra + second.spectra,
            coefficients=np.concatenate([first.coefficients, second.coefficients], axis=1),
            **{"conditions": np.empty(0)} | means,  # They may not have been measured throughout.
        )
        return _Sum(features, power, self.square + other.square, self.modal_changes + other.modal_changes)


class BlockSum:
    """Blocks are added to those in which the same sensors were at fault."""

    def __init__(self, blocks: int) -> None:
        self._windows = -(-MOST_CLUSTERED_WINDOWS // blocks)
        self._sums: dict[Faults, _Sum] = {}

    def add(self, block: Examination) -> None:
        if not (features := block.features):
            return
        key, power = (block.unasked, tuple(sorted(block.faults.items()))), features.level * features.segments
        changes = (block.modal_change,) if block.modal_change else ()
        own = _Sum(_thinned(features, self._windows), power, features.level * power, changes)
        self._sums[key] = self._sums[key] + own if key in self._sums else own
        if len(self._sums) > _MOST_SUMS:
            del self._sums[min(self._sums, key=self._size)]

    def largest(self) -> Examination | None:
        if not self._sums:
            return None
        unasked, faults = key = max(self._sums, key=self._size)
        features, changes = _thinned(self._sums[key].features, MOST_CLUSTERED_WINDOWS), self._sums[key].modal_changes
        return Examination(
            unasked, dict(faults), features, modal_change=ModalChange.mean_of(changes) if changes else None
        )

    def _size(self, faults: Faults) -> float:
        return self._sums[faults].features.segments


def _thinned(features: Features, windows: int) -> Features:
    return replace(features, coefficients=features.coefficients[:, evenly(features.coefficients.shape[1], windows)])
