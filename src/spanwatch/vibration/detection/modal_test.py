"""The evidence of the modes: a loss of stiffness at some place, modes that were replaced, or a common shift."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from spanwatch.record import Floats, Mask
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.modes import BaselineModes
from spanwatch.vibration.baseline.training_set import folds
from spanwatch.vibration.detection.band_test import GROSS_SHIFT
from spanwatch.vibration.detection.evidence import Evidence
from spanwatch.vibration.detection.localisation import ranked
from spanwatch.vibration.detection.modal_scatter import ModalScatter, Reference
from spanwatch.vibration.detection.shift_test import ShiftTest
from spanwatch.vibration.detection.thresholds import Limits, oddities
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.results import Location, ModalScore

_FEWEST_ROWS, _FEWEST_MODES = 7, 3  # for the test of places
_FEWEST_SHOWN, _LEAST_SHOWN = (
    2,
    0.25,
)  # modes, and of the baseline's. Fewer may be other modes that were taken for them.
_SHIFT_SHARE = 0.1  # of the false-alarm rate
_LOCAL_SHARE = 1.4 * (1 - _SHIFT_SHARE)  # The directions overlap, so they pass their limits less often than apart.
_REPLACED_SCATTER = 0.2  # the least that is assumed for one mode. Over more, mistakes of tracking average out.
_BETTER = 1.5
_OWN = 0.4  # the weight of a sensor's own score, in choosing between its pairs
_ONE_SIDED = 2.5  # times the score in shear
_DRIFT_WIDTH = 3.0  # standard deviations
_FEW_RECORDS = 4
_MOST_CREDITED = 2  # blocks. Those of one record share their weather.

Hints = dict[tuple[str, str], float]  # by place: what else speaks for it
Direction = tuple[int, int, int]  # two sensors, and the sign with which the second one's amplitude counts


@dataclass(frozen=True, eq=False)
class ModalChange:
    """From the baseline's modes to one record's."""

    shift: float  # in log frequency
    shift_precision: float  # one over its variance
    losses: Floats  # in each direction of damage, in standard deviations as the model of the scatter has them
    precisions: Floats  # those standard deviations in a loss of all the stiffness
    replaced: Floats  # by sensor

    @classmethod
    def mean_of(cls, blocks: Sequence[Self]) -> Self:
        shifts, *others = zip(*map(astuple, blocks), strict=True)
        precision, losses, precisions, replaced = (np.mean(each, axis=0) for each in others)
        shift, credit = np.average(shifts, weights=others[0]), math.sqrt(min(len(blocks), _MOST_CREDITED))
        return cls(float(shift), float(precision), losses * credit, precisions * credit, replaced)


class ModalTest:
    """Calibrated on held-out healthy records, for the sensors of this `layout`.

    A loss is looked for in several directions: at each sensor, and in bending and in shear between each pair.
    """

    def __init__(self, modes: BaselineModes, layout: Layout, cache: Cache) -> None:
        self._modes, self._layout, self._cache = modes, layout, cache
        healthy, records = modes.samples(layout.sensors), len(np.unique(modes.origins))
        self._known = np.isfinite(healthy.log_frequencies).sum(axis=0) > 0
        self._healthy = healthy.where(np.s_[:], self._known)
        self._reference = Reference.learn(self._healthy)
        self.shifts = ShiftTest(self._reference.residuals(self._healthy)[0], modes.conditions, records)
        rows, tracks = self._healthy.log_frequencies.shape
        self.localises = rows >= _FEWEST_ROWS and tracks >= _FEWEST_MODES
        self._directions: list[Direction] = [(sensor, sensor, 1) for sensor in layout.sensors]
        self._directions += [(*pair, sign) for pair in layout.pairs for sign in (1, -1)]
        # Blocks of a few records show only a part of how the structure varies from run to run.
        self._caution = math.hypot(1, _FEW_RECORDS / records)
        self._limits = lru_cache(64)(lambda rate: Limits.learn(self._held_out[0], rate * _LOCAL_SHARE))

    def change(self, found: BaselineModes) -> ModalChange:
        samples = found.samples(self._layout.sensors, self._modes).where(np.s_[:], self._known)
        replaced = self._reference.replaced(samples, found.untracked[:, self._layout.sensors])[0]
        if np.isfinite(samples.log_frequencies).sum() < max(_FEWEST_SHOWN, _LEAST_SHOWN * self._known.sum()):
            samples = replace(samples, variances=samples.variances * np.nan)
        shifts, _, weights = self._reference.residuals(samples)
        precision = float(np.sum(weights[0, :, 0] / self._reference.scatter[:, 0])) + 1e-9
        losses, precisions = self._scatter.losses(samples) if self.localises else np.empty((2, 1, 0))
        return ModalChange(float(shifts[0]), precision, losses[0], precisions[0], replaced)

    def threshold(self, rate: float) -> float:
        return self._limits(rate).width if self.localises else self._shift_width(rate)

    def weigh(self, change: ModalChange, conditions: Floats, rate: float, hints: Hints) -> Evidence:
        threshold, shift = self.threshold(rate), change.shift - self.shifts.expected(conditions)
        deviation = self.shifts.deviation(1 / change.shift_precision, conditions)
        overall = threshold + abs(shift) / deviation - self._shift_width(rate)
        found = Evidence(
            score=overall,
            threshold=threshold,
            overall=overall,
            places=(),
            severity=2 * abs(shift) * (overall > threshold),
            sensitivity=float(np.median(self._sensitivities(change.precisions, deviation, rate))),
            shift=shift if overall > threshold else None,
        )
        if not self.localises:
            return found
        scores, names = self._limits(rate).standardised(change.losses) / self._caution, self._layout.names
        listed = tuple(
            ModalScore((names[a], names[b]), "bending" if sign > 0 else "shear", round(score, 2), self._drift)
            for (a, b, sign), score in zip(self._directions, scores.tolist(), strict=True)
        )
        loss = float((change.losses / change.precisions)[scores.argmax()])
        usual, scatter = self._replaced
        gone = (change.replaced - usual) / scatter / self._caution
        # A loss that moves modes so far is no longer linear. Where its direction still fits, that places it better.
        if gone.max() > max(threshold, _BETTER * scores.max() * (scores.max() > threshold)):
            scores, loss = np.pad(gone, (0, len(scores) - len(gone))), float(change.replaced.max())
        return replace(
            found,
            score=max(overall, float(scores.max())),
            places=self._located(dict(zip(self._directions, scores.tolist(), strict=True)), threshold, hints),
            severity=max(loss, found.severity),
            shift=found.shift if scores.max() <= threshold else None,
            modal_scores=listed,
        )

    def sensitivities(self, rate: float) -> Floats:
        """By sensor, for a record like the baseline's."""
        precisions = np.median(self._held_out[1], axis=0) if self.localises else np.empty(0)
        return self._sensitivities(precisions, self.shifts.deviation(), rate)

    def held_out_alarms(self, rate: float) -> Mask:
        """By row of the baseline's modes."""
        alarms = self.localises and Limits.alarms(self._held_out[0], rate * _LOCAL_SHARE)
        return np.broadcast_to(alarms, len(self._modes.origins))

    def oddities(self) -> Floats:
        """By row of the baseline's modes."""
        return oddities(self._held_out[0]) if self.localises else np.zeros(len(self._modes.origins))

    def distances(self) -> Floats:
        """By row: how far its modes lie from the median ones. Odd rows cannot hide each other in that."""
        _, residuals, weights = self._reference.residuals(self._healthy)
        squares = self._reference.squares(residuals, weights) / self._reference.stated
        return np.asarray(np.log1p(squares).sum(axis=(1, 2)) / np.count_nonzero(weights, axis=(1, 2)).clip(min=1))

    def _sensitivities(self, precisions: Floats, deviation: float, rate: float) -> Floats:
        sensors, shift = len(self._layout.sensors), self._shift_width(rate) * deviation
        anywhere = min(2 * shift * sensors, 1) if shift < math.log(GROSS_SHIFT) else math.inf
        if not self.localises:
            return np.full(sensors, anywhere)
        limits = self._limits(rate)
        local = ((limits.upper - limits.centre) * self._caution / precisions)[:sensors]
        return np.minimum(np.where(local < 1, local, math.inf), anywhere)

    def _located(self, scores: dict[Direction, float], threshold: float, hints: Hints) -> tuple[Location, ...]:
        """A place scores the best of its directions. A large loss raises its mirror images too, so one is named."""

        def between(a: int, b: int, sign: int) -> float:
            return scores.get((a, b, sign), scores.get((b, a, sign), -math.inf))

        def shows_alone(end: int, inner: int) -> bool:
            return scores[end, end, 1] > max(between(end, inner, 1), _ONE_SIDED * between(end, inner, -1))

        places = self._layout.places
        best = np.array([max(scores[a, a, 1], scores[b, b, 1], between(a, b, 1), between(a, b, -1)) for a, b in places])
        if (top := max(scores.values())) > threshold and places:
            # Bending just outside a pair passes for shear within it, and two places share a sensor's own score.
            sensors = set(max(scores, key=scores.__getitem__)[:2])
            near = [at for at, place in enumerate(places) if sensors & set(place)]
            support = [between(a, b, 1) + _OWN * (scores[a, a, 1] + scores[b, b, 1]) for a, b in places]
            support = [support[at] + hints.get(self._layout.named_places[at], 0) for at in near]
            best = np.minimum(best, top - 1e-6)
            best[near[int(np.argmax(support))]] = top
        found = ranked(self._layout, best, threshold, shows_alone)
        return (*found[:1], *(replace(place, distinct=False) for place in found[1:]))

    def _shift_width(self, rate: float) -> float:
        return self.shifts.width(rate * (_SHIFT_SHARE if self.localises else 1))

    @cached_property
    def _drift(self) -> float:
        """From the error of the baseline's mean, and from what its held-out records share with the next one."""
        held_out = self._held_out[0] - self._held_out[0].mean(axis=0)
        shared = np.sum(held_out[1:] * held_out[:-1]) / (np.sum(held_out**2) + 1e-300) + 1 / len(held_out)
        return round(_DRIFT_WIDTH * math.sqrt(max(0.0, shared) + 1 / len(held_out)), 2)

    @cached_property
    def _replaced(self) -> tuple[Floats, Floats]:
        healthy = self._reference.replaced(self._healthy, self._modes.untracked[:, self._layout.sensors])
        modes = np.maximum(np.sum(self._reference.shapes**2, axis=0), 1)
        return healthy.mean(axis=0), np.hypot(healthy.std(axis=0), _REPLACED_SCATTER / np.sqrt(modes))

    @cached_property
    def _places(self) -> Floats:
        unit = np.eye(len(self._layout.names))[:, self._layout.sensors]
        return np.array([(unit[a] + sign * unit[b]) / 2 for a, b, sign in self._directions])

    @cached_property
    def _scatter(self) -> ModalScatter:
        return ModalScatter.learn(self._healthy, self._places)

    @cached_property
    def _held_out(self) -> Floats:
        """2 × rows × directions, as `ModalScatter.losses` gives them."""

        def hold_out() -> Floats:
            shown = np.isfinite(self._healthy.log_frequencies)
            found = np.empty((2, len(shown), len(self._directions)))
            for held in folds(self._modes.origins):
                known = shown[~held].sum(axis=0) > 0
                scatter = ModalScatter.learn(self._healthy.where(~held, known), self._places)
                found[:, held] = scatter.losses(self._healthy.where(held, known))
            return found

        return self._cache.get("held out", hold_out)
