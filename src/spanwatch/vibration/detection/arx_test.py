"""The evidence of the ARX models in every band, once noise and a common shift of frequency are allowed for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.band_test import BandScores, BandTest
from spanwatch.vibration.detection.evidence import Evidence
from spanwatch.vibration.detection.localisation import ranked
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.nuisance.noise import NoiseLevels
from spanwatch.vibration.nuisance.shift import common_shift
from spanwatch.vibration.preprocessing.features import Features

_STEADY = 2.0  # times the change that chance brings
_LARGE = 3  # times the threshold: a change that models far from it feel too
_LEAST_SHIFT, _ALWAYS_LARGE = 0.25, 0.005  # of the sensitivity, and in log frequency
_BEYOND = 0.25  # of the range of a condition
_IMPRECISION = 0.1  # of the change that undoing a shift removes
_LEFT_OVER = 0.7  # of the severity. If a shift leaves more, it is no explanation.


class ARXTest:
    """Calibrated on held-out healthy blocks, for the sensors of this `layout`."""

    def __init__(self, healthy: TrainingSet, band_lines: Sequence[int], rows: Rows, layout: Layout, cache: Cache):
        self._healthy, self._layout, self._rows, self._band_lines = healthy, layout, rows, band_lines
        self._bands = [BandTest(healthy, lines, rows, layout, cache.within(lines)) for lines in band_lines]
        self.fewest_segments = min(band.fewest_segments for band in self._bands)

    @property
    def unsteadiness(self) -> float:
        """Over 1 where healthy records change far more than by chance. The excitation then drives the test."""
        return self._bands[0].change_over_chance / _STEADY

    def threshold(self, rate: float) -> float:
        return self._bands[0].threshold(self._band_rate(rate))  # All have the same: it follows from counts.

    def weigh(self, record: Features, rate: float, expected: tuple[float, float] = (0.0, 0.0)) -> Evidence | None:
        """None if the record is too short. Its conditions may make a common shift `expected`, give or take so much."""
        if not (bands := self._usable(record.segments)):
            return None
        threshold, segments, each_rate = self.threshold(rate), record.segments, self._band_rate(rate)
        record = replace(record, conditions=record.conditions.clip(*self._reach))
        # What is harmless is done to a healthy twin as well, and the change that this brings is allowed.
        record, twin = self._noise.made_up(record)
        twin = (twin or self._healthy.typical).bridging(record.bridged) if record.bridged else twin
        changes = [(band, band.change(record), band.added_change(twin) if twin else np.zeros(1)) for band in bands]

        def scores(parts: Iterable[tuple[BandTest, Floats, Floats]]) -> BandScores:
            return _strongest([band.scores(change, allowed, segments, each_rate) for band, change, allowed in parts])

        sensitivities = [band.sensitivities(twin, allowed, segments, each_rate) for band, _, allowed in changes]
        sensitivity = float(np.median(np.min(sensitivities, axis=0)))
        plain = placing = scores(changes)
        shift = None
        if plain.highest > threshold:
            typical = self._healthy.typical
            fitted = common_shift(typical, record, self._layout.sensors, self._band_lines[-1])
            undone = replace(record.with_frequencies_scaled(math.exp(-fitted)), conditions=typical.conditions)
            rests = ((band, np.minimum(was, band.change(undone)), was, allowed) for band, was, allowed in changes)
            left = scores((band, rest, allowed + _IMPRECISION * (was - rest)) for band, rest, was, allowed in rests)
            # Interpolation blurs a spectrum and so dulls any change. The shift must be one that would itself show.
            large = abs(fitted) > min(_LEAST_SHIFT * sensitivity, _ALWAYS_LARGE)
            if large and left.highest <= threshold and left.severity <= _LEFT_OVER * plain.severity:
                placing, shift = left, fitted - expected[0]
                plain, shift = (left, None) if abs(shift) < expected[1] else (plain, shift)
            elif plain.places.max(initial=0) > _LARGE * threshold:
                placing = scores(
                    (band, band.discounted(change, segments), allowed) for band, change, allowed in changes
                )
        return Evidence(
            score=plain.highest,
            threshold=threshold,
            overall=plain.overall,
            places=ranked(self._layout, placing.places, threshold, placing.shows_alone),
            severity=plain.severity,
            sensitivity=sensitivity,
            shift=shift,
        )

    def sensitivities(self, rate: float) -> Floats:
        """By place, for a record like the baseline's."""
        segments = float(np.median([record.segments for _, record in self._healthy.whole_records()]))
        found = [band.sensitivities(None, 0, segments, self._band_rate(rate)) for band in self._usable(segments)]
        return np.asarray(np.min(found or [np.array([math.inf])], axis=0))

    def held_out_alarms(self, rate: float) -> Mask:
        return np.asarray(np.any([band.held_out_alarms(self._band_rate(rate)) for band in self._bands], axis=0))

    def oddities(self) -> Floats:
        return np.asarray(np.max([band.oddities() for band in self._bands], axis=0))

    def _band_rate(self, rate: float) -> float:
        """What the excitation does has heavier tails than the limits assume."""
        return rate / len(self._bands) / max(1, self.unsteadiness) ** 4

    @cached_property
    def _reach(self) -> tuple[Floats, Floats]:
        """Of the regression on the conditions. Far beyond the baseline's range, it would make a change of its own."""
        lowest, highest = np.quantile([block.conditions for block in self._healthy.blocks], [0, 1], axis=0)
        return lowest - _BEYOND * (highest - lowest), highest + _BEYOND * (highest - lowest)

    @cached_property
    def _noise(self) -> NoiseLevels:
        return NoiseLevels(self._healthy, self._layout, self._rows, self._band_lines[0])

    def _usable(self, segments: float) -> list[BandTest]:
        return [band for band in self._bands if segments >= band.fewest_segments]


def _strongest(bands: Sequence[BandScores]) -> BandScores:
    overall, places = max(band.overall for band in bands), np.array([band.places for band in bands]).max(axis=0)
    return replace(max(bands, key=lambda band: band.highest), overall=overall, places=places)
