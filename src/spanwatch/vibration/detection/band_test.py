"""In one band: the ARX test to detect and localise damage, and the AR test of overall change."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from math import ceil

import numpy as np

from spanwatch.numerics.threads import threaded_map
from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.environment import EnvironmentalVariability
from spanwatch.vibration.detection.sensor_groups import SAMPLES_PER_COEFFICIENT, SensorGroups
from spanwatch.vibration.detection.thresholds import Expectation, Limits, excess
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.results import Evidence

# Change allowed for the variation between runs that one record cannot show. It fades as records are added.
UNSEEN_CHANGE = 0.03
# Times the baseline's records. A longer one would show slow variation that chance hid in those, and seem changed.
_MOST_CREDITED = 4
_NORMAL_MAD = 0.6745  # the median absolute deviation of a standard normal
_UNSEEN_SHARE = 0.08
_GROSS_SHIFT, _SLIGHT_SHIFT = 4 / 3, 1.01  # of every frequency
_MOST_FELT = 2.0  # Where weather has taught the baseline such a shift, the susceptibility is only noise.
_FEWEST_TO_DISCOUNT = 6  # sensors


class BandTest:
    """The band is the first `lines` of the spectra.

    Each sensor has an AR model, and each with neighbours also an ARX model. Arrays over
    regressions hold the AR models first.
    """

    def __init__(
        self,
        healthy: TrainingSet,
        lines: int,
        false_alarm_rate: float,
        rows: Rows,
        layout: Layout,
        sensors: Sequence[int],
        cache: Cache,
    ) -> None:
        self._healthy, self._alone, self._sensors = healthy, len(sensors), len(layout.names)
        self._samples_per_segment = lines - 1  # Half-overlapping segments bring half their length each.
        linked = sorted(
            ((sensor, *layout.neighbours[sensor]) for sensor in sensors if layout.neighbours[sensor]), key=len
        )
        self._groups = [
            SensorGroups(list(members), rows, healthy, lines, cache.within(size))
            for size, members in groupby([(sensor,) for sensor in sensors] + linked, key=len)
        ]
        place = {members[0]: self._alone + index for index, members in enumerate(linked)}
        self._linked_sensors = [members[0] for members in linked]
        self._pairs = np.array([[place[a], place[b]] for a, b in layout.pairs], dtype=int).reshape(-1, 2)
        self._coefficients = np.concatenate([group.coefficients for group in self._groups])
        self._chance_terms = np.concatenate([group.chance_terms for group in self._groups])
        self._variability = EnvironmentalVariability(self._groups, healthy, np.zeros(len(healthy.blocks), dtype=bool))
        changes, chances = cache.get("held out", self._hold_out)
        self._expectation = Expectation.learn(changes, chances)
        families = self._families(excess(changes, self._expectation.of(chances)))
        self._limits = [Limits.learn(tests, false_alarm_rate / len(families)) for tests in families]
        self._held_out, self._family_rate = families, false_alarm_rate / len(families)

    def _hold_out(self) -> Floats:
        """2 × blocks × regressions: the change that each healthy block shows, and that due to chance."""
        healthy = self._healthy
        found = np.empty((2, len(healthy.blocks), len(self._coefficients)))

        def fill(held: Mask) -> None:
            variability, learned = EnvironmentalVariability(self._groups, healthy, held), healthy.where(~held).segments
            for index in np.flatnonzero(held).tolist():
                block, refits = healthy.blocks[index], [group.healthy_refit(index) for group in self._groups]
                found[0, index] = variability.change(refits, block.conditions)
                found[1, index] = self._chance(block.segments) + self._chance(learned)

        list(threaded_map(fill, list(healthy.folds())))
        return found

    def held_out_scores(self) -> Floats:
        """Each healthy block's score, against models and limits that it had no part in."""
        margins = [
            [
                Limits.learn(np.delete(tests, index, axis=0), self._family_rate).margin(row).max()
                for index, row in enumerate(tests)
            ]
            for tests in self._held_out
        ]
        scores: Floats = self.threshold + np.max(margins, axis=0)
        return scores

    def oddities(self) -> Floats:
        """Like the held-out scores, but from medians, so that several odd blocks cannot hide each other."""
        offsets = [tests - np.median(tests, axis=0) for tests in self._held_out]
        spreads = [
            np.maximum(np.median(np.abs(each), axis=0), np.median(np.abs(each))) / _NORMAL_MAD + 1e-9
            for each in offsets
        ]
        oddities: Floats = np.hstack([each / spread for each, spread in zip(offsets, spreads, strict=True)]).max(axis=1)
        return oddities

    @property
    def threshold(self) -> float:
        return self._limits[-1].width

    @property
    def fewest_segments(self) -> int:
        """What a record needs for its refit to mean anything."""
        return ceil(SAMPLES_PER_COEFFICIENT * int(self._coefficients.max()) / self._samples_per_segment)

    def score(self, record: Features) -> Evidence:
        change = self._change(record)
        evidence = self._evidence(change, record.segments)
        if not evidence.localised or len(self._linked_sensors) < _FEWEST_TO_DISCOUNT:
            return evidence
        # Some models, as of a sensor beside a shaker, respond to a change anywhere. For localisation, each
        # is discounted by as much of its susceptibility as the most susceptible ones all show.
        expected = self._expected(record.segments)
        telltales = self._alone + np.argsort(-(self._susceptibility / expected)[self._alone :])[:3]
        felt = np.clip(
            np.min((change - expected)[telltales] / (self._susceptibility[telltales] + 1e-12)), 0, _MOST_FELT
        )
        discounts = 1 + felt * self._susceptibility / expected
        discounted = self._evidence(change / discounts * discounts[self._alone :].min(), record.segments)
        return replace(evidence, pair_scores=discounted.pair_scores)

    def sees_gross_change(self, segments: float) -> bool:
        return self._evidence(self._gross_change, segments).score > self.threshold

    def noise_beyond(self, record: Features) -> float:
        """In dB: how far the share of its power that no refit explains lies above or below the healthy range."""
        noise = self._noise(record)
        return noise - float(np.clip(noise, *self._noise_range))

    def _noise(self, record: Features) -> float:
        groups = [group for group in self._groups if group.linked] or self._groups
        return float(10 * np.log10(np.median(np.concatenate([group.refit(record).power for group in groups]))))

    @cached_property
    def _noise_range(self) -> tuple[float, float]:
        healthy = list(map(self._noise, self._healthy.blocks))
        return min(healthy), max(healthy)

    @cached_property
    def _unseen(self) -> Floats:
        """A regression that hardly feels a gross change will not feel the variation between runs either."""
        usual = UNSEEN_CHANGE * self._chance_terms / self._coefficients
        felt = np.minimum(usual, _UNSEEN_SHARE * self._gross_change)
        # A few seconds of baseline have not even seen how one run varies.
        unseen: Floats = np.maximum(felt, 1.25 * self._chance(self._healthy.segments)) / self._healthy.records**1.5
        return unseen

    @cached_property
    def _gross_change(self) -> Floats:
        return self._change(self._healthy.longest_record.with_frequencies_scaled(_GROSS_SHIFT))

    @cached_property
    def _susceptibility(self) -> Floats:
        """The change that a slight shift of every frequency brings."""
        pooled = self._healthy.pooled
        shifted = [
            self._change(pooled.with_frequencies_scaled(factor)) for factor in (_SLIGHT_SHIFT, 1 / _SLIGHT_SHIFT)
        ]
        susceptibility: Floats = np.mean(shifted, axis=0)
        return susceptibility

    def _expected(self, segments: float) -> Floats:
        segments = min(segments, _MOST_CREDITED * self._healthy.longest_record.segments)
        return self._expectation.of(self._chance(segments) + self._chance(self._healthy.segments))

    def _change(self, record: Features) -> Floats:
        return self._variability.change([group.refit(record) for group in self._groups], record.conditions)

    def _evidence(self, change: Floats, segments: float) -> Evidence:
        expected = self._expected(segments)
        families = self._families(excess(change, expected + self._unseen))
        overall, *local = (
            self.threshold + limits.margin(tests) for limits, tests in zip(self._limits, families, strict=True)
        )
        scores = local[0] if local else np.empty(0)
        nearest = self._pairs[scores.argmax()] if local else slice(self._alone)
        by_sensor = np.zeros(self._sensors)
        by_sensor[self._linked_sensors] = np.maximum(change - expected, 0)[self._alone :]
        return Evidence(
            score=float(scores.max(initial=overall[0])),
            threshold=self.threshold,
            pair_scores=scores,
            severity=float(np.sqrt(max(0.0, float(np.mean((change - expected)[nearest]))))),
            overall=float(overall[0]),
            localised=bool((scores > self.threshold).any()),
            changes=by_sensor,
        )

    def _families(self, excesses: Floats) -> list[Floats]:
        """The tests, along the last axis: overall change, and then each pair."""
        families = [excesses[..., : self._alone].mean(axis=-1, keepdims=True)]
        if len(self._pairs):
            families.append(excesses[..., self._pairs].mean(axis=-1))
        return families

    def _chance(self, segments: float) -> Floats:
        """The change that sampling error alone brings to a fit to so many segments."""
        chance: Floats = self._chance_terms / (segments * self._samples_per_segment - self._coefficients)
        return chance
