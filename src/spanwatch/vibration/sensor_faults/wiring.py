"""Faults that show in how sensors agree with each other: a swap, a copy, or a loss of contact.

All compare the coherency of pairs, the cross-spectrum over the root of both PSDs, with the baseline's.
"""

from collections.abc import Collection
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwatch.numerics.spectra import Spectra, cross_spectra
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.preprocessing.features import DRIFT_LINES, Features
from spanwatch.vibration.preprocessing.screening import Screening

_LEFT_OVER = 0.25  # of the disagreement, after a swap is undone
_DISTINCT = 0.99  # coherence
_SWAP_CANDIDATES = 6
_REMNANT, _COHERENT = 0.1, 0.1  # of the baseline's coherence; the least from which a loss can be told


class Wiring:
    def __init__(self, healthy: TrainingSet, layout: Layout, lines: int, cache: Cache) -> None:
        self._sensors, self._lines, blocks = len(layout.names), slice(DRIFT_LINES, lines), healthy.blocks
        self._pairs = layout.measured_pairs[self._sensors :]
        self._usual = cache.get("coherency", lambda: sum(map(self._coherency, blocks), np.zeros(1)) / len(blocks))
        self._distance = cache.get("distances", lambda: np.median(list(map(self._distances, blocks)), axis=0))
        self._segments = float(np.median([block.segments for block in blocks]))
        self._coherence = np.mean(np.abs(self._usual) ** 2, axis=1) - 1 / healthy.segments

    def swapped(self, record: Features, screening: Screening, absent: Collection[int]) -> tuple[int, int] | None:
        """The two sensors whose exchange removes most of the disagreement with the baseline."""
        used = self._between_present(absent)
        usual = self._distance * max(1, self._segments / record.segments) + 1e-9
        before = np.where(used, self._distances(record) / usual - 1, 0)
        if not (before > 1).any():
            return None
        counts = np.bincount(self._pairs[used].ravel(), minlength=self._sensors)
        blame = np.bincount(self._pairs.ravel(), before.repeat(2), self._sensors) / counts.clip(min=1)
        suspects = [each for each in np.argsort(-blame)[:_SWAP_CANDIDATES].tolist() if each not in absent]
        trials = {}
        for pair in combinations(sorted(suspects), 2):
            if len(affected := np.flatnonzero(used & np.isin(self._pairs, pair).any(axis=1))):
                trials[pair] = affected, exchanged(np.arange(self._sensors), *pair)[self._pairs[affected]]
        if not trials:
            return None
        wanted, rows = np.unique(np.vstack([pairs for _, pairs in trials.values()]), axis=0, return_inverse=True)
        spectra = cross_spectra(screening.samples, wanted, record.segment, screening.weights)
        coherencies = np.split(
            self._normalised(spectra, wanted, record)[rows.ravel()],
            np.cumsum([len(affected) for affected, _ in trials.values()])[:-1],
        )
        gains = {}
        for (pair, (affected, _)), now in zip(trials.items(), coherencies, strict=True):
            was, left = before[affected], _distance(now, self._usual[affected]) / usual[affected] - 1
            gains[pair] = (was - left).sum() * (was.mean() > 1 and left.sum() < _LEFT_OVER * was.sum())
        return max(gains, key=gains.__getitem__) if max(gains.values()) > 0 else None

    def faults(self, record: Features, absent: Collection[int]) -> dict[int, str]:
        """The sensors that have become copies, or stopped following all others while those follow each other."""
        telling = self._between_present(absent) & (self._coherence > max(_COHERENT, 1 / record.segments))
        coherence = np.mean(np.abs(self._coherency(record)) ** 2, axis=1) - 1 / record.segments
        kept = coherence / np.maximum(self._coherence, _COHERENT)
        lost = telling & (kept < _REMNANT * min(1, kept.max(initial=0, where=telling)))
        copies = (coherence + 1 / record.segments > 1 - 1e-6) & (self._coherence < _DISTINCT) & (record.segments > 2)
        detached = np.setdiff1d(self._pairs[lost], self._pairs[telling & ~lost]).tolist()
        return dict.fromkeys(detached, "noise only") | dict.fromkeys(self._pairs[copies].ravel().tolist(), "duplicate")

    def products(self, record: Features, rows: Integers) -> Spectra:
        """Of these measured pairs: the coherency times the conjugate of the baseline's."""
        now = self._normalised(record.spectra[rows], self._pairs[rows - self._sensors], record)
        return np.asarray(now * self._usual[rows - self._sensors].conj())

    def _distances(self, record: Features) -> Floats:
        return _distance(self._coherency(record), self._usual)

    def _coherency(self, record: Features) -> Spectra:
        return self._normalised(record.spectra[self._sensors :], self._pairs, record)

    def _normalised(self, spectra: Spectra, pairs: Integers, record: Features) -> Spectra:
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):  # Absent sensors have no spectra.
            scales = np.nan_to_num(record.densities[:, self._lines] ** -0.5, posinf=0)
            coherency: Spectra = spectra[:, self._lines] * scales[pairs[:, 0]] * scales[pairs[:, 1]]
        return np.where(np.isfinite(coherency), coherency, 0)

    def _between_present(self, absent: Collection[int]) -> Mask:
        return np.asarray(~np.isin(self._pairs, list(absent)).any(axis=1))


def exchanged(values: NDArray[Any], first: int, second: int) -> NDArray[Any]:
    """Along the last axis."""
    order = np.arange(values.shape[-1])
    order[[first, second]] = second, first
    return values.take(order, axis=-1)


def _distance(now: Spectra, usual: Spectra) -> Floats:
    """By pair, whatever its sign."""
    likeness = np.abs(np.sum(now * usual.conj(), axis=1).real)
    distance: Floats = np.sum(np.abs(now) ** 2 + np.abs(usual) ** 2, axis=1) - 2 * likeness
    return distance
