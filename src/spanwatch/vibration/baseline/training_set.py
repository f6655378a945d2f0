"""The blocks of undamaged record that a baseline is trained on, and their folds for cross-validation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from spanwatch.numerics.windows import evenly
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.preprocessing.features import Features

ENOUGH_RECORDS = 5  # Fewer say little of how a structure varies from run to run.
FEWEST_BLOCKS = 5
_FOLDS = 10


@dataclass(frozen=True, eq=False)
class TrainingSet:
    blocks: tuple[Features, ...]
    origins: tuple[int, ...]  # the record that each came from, counted from 0
    pairs: Integers  # of channels, whose spectra the blocks hold

    @property
    def records(self) -> int:
        return len(set(self.origins))

    @cached_property
    def segments(self) -> float:
        return sum(block.segments for block in self.blocks)

    @cached_property
    def residual_variance(self) -> Floats:
        variances = [block.residual_variance for block in self.blocks]
        mean: Floats = np.average(variances, axis=0, weights=[block.segments for block in self.blocks])
        return mean

    @cached_property
    def pooled(self) -> Features:
        """The blocks' spectra added up, as one record."""
        first, *others = self.blocks
        spectra = sum((other.spectra for other in others), start=first.spectra)
        conditions = np.mean([block.conditions for block in self.blocks], axis=0)
        return replace(first, spectra=spectra, segments=self.segments, conditions=conditions)

    @cached_property
    def typical(self) -> Features:
        """As `pooled`, but with every record's channels at one level, whatever their gains."""
        levelled = (
            each.spectra / each.amplitudes[self.pairs].prod(axis=1)[:, None] for _, each in self.whole_records()
        )
        return replace(self.pooled, spectra=sum(levelled, np.zeros(1, dtype=complex)))

    def whole_records(self) -> Iterator[tuple[Mask, Features]]:
        """Which blocks make up each record, and the record."""
        for origin in sorted(set(self.origins)):
            chosen = np.array(self.origins) == origin
            yield chosen, self.where(chosen).pooled

    @cached_property
    def longest_record(self) -> Features:
        segments = np.bincount(self.origins, [block.segments for block in self.blocks])
        return self.where(np.array(self.origins) == segments.argmax()).pooled

    def coefficients(self, count: int) -> Floats:
        """The AR coefficients of so many windows from all over the blocks: channels × count × order."""
        models = [(block, window) for block in self.blocks for window in range(block.coefficients.shape[1])]
        chosen = (models[index] for index in evenly(len(models), count))
        return np.stack([block.coefficients[:, window] for block, window in chosen], axis=1)

    def folds(self) -> Iterator[Mask]:
        return folds(np.array(self.origins))

    def where(self, chosen: Mask) -> Self:
        return type(self)(tuple(compress(self.blocks, chosen)), tuple(compress(self.origins, chosen)), self.pairs)


def folds(origins: Integers) -> Iterator[Mask]:
    """Which blocks to hold out: whole records, a run at a time, or a lone record's one by one."""
    labels = origins if np.ptp(origins) else np.arange(len(origins))
    distinct = np.unique(labels)
    for fold in np.array_split(distinct, min(_FOLDS, len(distinct))):
        yield np.isin(labels, fold)
