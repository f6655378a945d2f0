"""In one band: the ARX test to detect and localise damage, and the AR test of overall change."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from math import ceil, inf

import numpy as np

from spanwatch.numerics.threads import threaded_map
from spanwatch.record import Floats, Integers, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.environment import EnvironmentalVariability
from spanwatch.vibration.detection.sensor_groups import SAMPLES_PER_COEFFICIENT, SensorGroups
from spanwatch.vibration.detection.thresholds import Expectation, Limits, excess, growth, oddities
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.preprocessing.features import Features

# Change allowed for the variation between runs that one record cannot show. It fades as records are added.
UNSEEN_CHANGE = 0.03
# Times the baseline's records. A longer one would show slow variation that chance hid in those, and seem changed.
_MOST_CREDITED = 4
_ONE_SIDED = 6  # times a neighbour's change
_UNSEEN_SHARE = 0.08
GROSS_SHIFT, _SLIGHT_SHIFT = 4 / 3, 1.01  # of every frequency
_MOST_FELT = 2.0  # Where weather has taught the baseline such a shift, the susceptibility is only noise.
_FEWEST_TO_DISCOUNT = 6  # sensors
_LOSSES = np.array([0.02, 0.08, 0.3])  # of all the stiffness: those whose change is worked out


@dataclass(frozen=True, eq=False)
class BandScores:
    overall: float
    places: Floats  # in the order of the layout's
    changes: Floats  # per sensor, beyond what is expected
    severity: float

    @property
    def highest(self) -> float:
        return float(self.places.max(initial=self.overall))

    def shows_alone(self, sensor: int, neighbour: int) -> bool:
        return bool(self.changes[sensor] > _ONE_SIDED * self.changes[neighbour])


class BandTest:
    """The band is the first `lines` of the spectra.

    Each sensor has an AR model, and each with neighbours also an ARX model. Arrays over
    regressions hold the AR models first. A sensor with no neighbours is a place of its own.
    """

    def __init__(self, healthy: TrainingSet, lines: int, rows: Rows, layout: Layout, cache: Cache) -> None:
        sensors = layout.sensors
        self._healthy, self._alone, self._channels = healthy, len(sensors), len(layout.names)
        self._samples_per_segment = lines - 1  # Half-overlapping segments bring half their length each.
        linked = [(sensor, *layout.neighbours[sensor]) for sensor in sensors if layout.neighbours[sensor]]
        regressions = [(sensor,) for sensor in sensors] + sorted(linked, key=len)
        self._groups = [
            SensorGroups(list(members), rows, healthy, lines, cache.within(size))
            for size, members in groupby(regressions, key=len)
        ]
        self._own = {members[0]: index for index, members in enumerate(regressions)}  # its ARX model, if it has one
        self._places = np.array([[self._own[a], self._own[b]] for a, b in layout.places], dtype=int).reshape(-1, 2)
        self._coefficients = np.concatenate([group.coefficients for group in self._groups])
        self._chance_terms = np.concatenate([group.chance_terms for group in self._groups])
        self._variability = EnvironmentalVariability(self._groups, healthy, np.zeros(len(healthy.blocks), dtype=bool))
        changes, chances = cache.get("held out", self._hold_out)
        self._expectation = Expectation.learn(changes, chances)
        self._held_out = self._families(excess(changes, self._expectation.of(chances)))
        self._limits = lru_cache(64)(lambda rate: [Limits.learn(f, rate / len(self._held_out)) for f in self._held_out])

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

    def held_out_alarms(self, rate: float) -> Mask:
        """By healthy block."""
        return np.asarray(np.any([Limits.alarms(tests, rate / len(self._held_out)) for tests in self._held_out], 0))

    def oddities(self) -> Floats:
        """By healthy block."""
        return np.asarray(np.max([oddities(tests) for tests in self._held_out], axis=0))

    def threshold(self, rate: float) -> float:
        return self._limits(rate)[-1].width

    @cached_property
    def change_over_chance(self) -> float:
        """In held-out healthy blocks, at a typical sensor."""
        return float(np.median(self._expectation.level[list(self._own.values())]))

    @property
    def fewest_segments(self) -> int:
        """What a record needs for its refit to mean anything."""
        return ceil(SAMPLES_PER_COEFFICIENT * int(self._coefficients.max()) / self._samples_per_segment)

    def change(self, record: Features, with_patterns: bool = True) -> Floats:
        refits = [group.refit(record) for group in self._groups]
        return self._variability.change(refits, record.conditions, with_patterns)

    def added_change(self, twin: Features, with_patterns: bool = True) -> Floats:
        """What has been done to the baseline's typical record brings so much."""
        return np.maximum(self.change(twin, with_patterns) - self._typical_change, 0)

    def scores(self, change: Floats, allowed: Floats | float, segments: float, rate: float) -> BandScores:
        """`allowed` is the change that something harmless is known to bring."""
        expected = self._expected(segments) + allowed
        overall, *local = (
            self.threshold(rate) + limits.margin(tests)
            for limits, tests in zip(
                self._limits(rate), self._families(excess(change, expected + self._unseen)), strict=True
            )
        )
        beyond, by_sensor = change - expected, np.zeros(self._channels)
        by_sensor[list(self._own)] = np.maximum(beyond[list(self._own.values())], 0)
        nearest = self._places[local[0].argmax()] if local else slice(self._alone)
        severity = float(np.sqrt(max(0.0, float(np.mean(beyond[nearest])))))
        return BandScores(float(overall[0]), local[0] if local else np.empty(0), by_sensor, severity)

    def discounted(self, change: Floats, segments: float) -> Floats:
        """For localisation. Some models, as of a sensor beside a shaker, respond to a change anywhere.

        Each is discounted by as much of its susceptibility as the most susceptible ones all show.
        """
        if len(change) - self._alone < _FEWEST_TO_DISCOUNT:
            return change
        expected, susceptibility = self._expected(segments), self._susceptibility + 1e-12
        telltales = self._alone + np.argsort(-(susceptibility / expected)[self._alone :])[:3]
        felt = np.clip(np.min(((change - expected) / susceptibility)[telltales]), 0, _MOST_FELT)
        discounts = 1 + felt * susceptibility / expected
        return np.asarray(change / discounts * discounts[self._alone :].min())

    def sensitivities(self, twin: Features | None, allowed: Floats | float, segments: float, rate: float) -> Floats:
        """By place: the loss of stiffness there that would reach the threshold. `twin` is healthy, but as noisy."""
        dilution = np.minimum(self._usual_residuals / self._residuals(twin), 1) if twin else 1.0
        if self.scores(self._gross_change * dilution, allowed, segments, rate).highest <= self.threshold(rate):
            return np.full(max(1, len(self._places)), inf)
        expected, curves = self._expected(segments), self._softened * dilution

        def loss(regressions: Integers, limits: Limits) -> Floats:
            """The even one at which these regressions change enough. It grows with the root of the change."""
            needed = (expected + allowed + self._unseen)[regressions] * growth(limits.upper)[:, None]
            needed = np.maximum(needed - expected[regressions], 1e-12)
            reached = np.sqrt(np.median(curves[:, regressions] / needed, axis=-1)).T + 1e-12
            return np.array([np.interp(1, [0, *own], [0, *_LOSSES], right=_LOSSES[-1] / own[-1]) for own in reached])

        # One place holds a share of the whole structure's stiffness, and half of that around each of two sensors.
        overall, *local = self._limits(rate)
        anywhere = np.minimum(loss(np.arange(self._alone)[None], overall) * self._alone, 1)
        sides = 1 + (self._places[:, 0] != self._places[:, 1])
        return np.minimum(sides * loss(self._places, local[0]), anywhere) if local else anywhere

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
        return self.change(self._healthy.longest_record.with_frequencies_scaled(GROSS_SHIFT))

    @cached_property
    def _typical_change(self) -> Floats:
        return self.change(self._healthy.typical)

    @cached_property
    def _susceptibility(self) -> Floats:
        """The change that a slight shift of every frequency brings."""
        shifted = map(self._healthy.typical.with_frequencies_scaled, (_SLIGHT_SHIFT, 1 / _SLIGHT_SHIFT))
        return np.asarray(np.mean(list(map(self.added_change, shifted)), axis=0))

    @cached_property
    def _softened(self) -> Floats:
        """The change after each of the `_LOSSES`. Weather's patterns would take an even one, but not a local one."""
        softened = map(self._healthy.typical.with_frequencies_scaled, np.sqrt(1 - _LOSSES))
        return np.maximum.accumulate([self.added_change(each, with_patterns=False) for each in softened])

    @cached_property
    def _usual_residuals(self) -> Floats:
        return self._residuals(self._healthy.typical)

    def _residuals(self, record: Features) -> Floats:
        return np.concatenate([group.refit(record).power for group in self._groups])

    def _expected(self, segments: float) -> Floats:
        segments = min(segments, _MOST_CREDITED * self._healthy.longest_record.segments)
        return self._expectation.of(self._chance(segments) + self._chance(self._healthy.segments))

    def _families(self, excesses: Floats) -> list[Floats]:
        """The tests, along the last axis: overall change, and then each place."""
        families = [excesses[..., : self._alone].mean(axis=-1, keepdims=True)]
        if len(self._places):
            families.append(excesses[..., self._places].mean(axis=-1))
        return families

    def _chance(self, segments: float) -> Floats:
        """The change that sampling error alone brings to a fit to so many segments."""
        chance: Floats = self._chance_terms / (segments * self._samples_per_segment - self._coefficients)
        return chance
