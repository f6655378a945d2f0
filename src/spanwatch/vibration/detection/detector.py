"""The default method: the evidence of the ARX models and of the modes, under one false-alarm rate."""

import math
from dataclasses import replace

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.modes import BaselineModes
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.arx_test import ARXTest
from spanwatch.vibration.detection.evidence import Evidence
from spanwatch.vibration.detection.modal_test import ModalChange, ModalTest
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.results import Location
from spanwatch.vibration.settings import Settings

_CAUTION = 2  # Limits keep a rate on average over baselines. Aiming lower keeps it for most single ones.
_PREFERENCE = 4  # A test that sees half the loss gets 2⁴ times the share of the false-alarm rate.
_LEAST_SHARE = 0.02  # of the ARX test
_WORTH_IDENTIFYING = 0.05  # the least share for which the modes are looked for
_RELIABLE_HINT = 3  # Under steady excitation, the ARX models place damage better than the modes do.
_GROSS = 2.0  # times the threshold
_SHARP, _LOCAL = 1.4, 3.0  # times the score of the places beside it, and of the median place
_WEAK, _LEAST_WEAK = 2.5, 0.1  # times the usual sensitivity, and a share of stiffness


class Detector:
    """For the sensors of this `layout`. Held-out healthy records show how small a loss each test would find."""

    def __init__(
        self, healthy: TrainingSet, modes: BaselineModes, settings: Settings, rows: Rows, layout: Layout, cache: Cache
    ) -> None:
        self._healthy, self._modes, self._rate = healthy, modes, settings.false_alarm_rate / _CAUTION
        self._layout = layout
        self._arx = ARXTest(healthy, settings.band_lines, rows, layout, cache)
        self._modal = ModalTest(modes, layout, cache.within("modes")) if modes.can_be_tested else None
        self.fewest_segments, self.modal_share = self._arx.fewest_segments, 0.0
        if self._modal:
            arx, modal = np.clip(
                [np.median(test.sensitivities(self._rate)) for test in (self._arx, self._modal)], 1e-9, 2
            )
            share = round(float(1 / (1 + (modal / arx) ** _PREFERENCE)), 2)
            if not self._modal.localises:  # So few records cannot show that the ARX test will do alone.
                share = max(share, _WORTH_IDENTIFYING)
            self.modal_share = min(share, 1 - _LEAST_SHARE) * (share >= _WORTH_IDENTIFYING)

    def threshold(self) -> float:
        test, rate = self._tests()[0]
        return test.threshold(rate)

    def sensitivities(self) -> Floats:
        """Of the more sensitive test, for a record like the baseline's."""
        test, rate = self._tests()[0]
        return test.sensitivities(rate)

    def modal_change(self, found: BaselineModes | None) -> ModalChange | None:
        tested = self.modal_share and found and found.can_be_tested
        return self._modal.change(found) if self._modal and found and tested else None

    def expected_shift(self, conditions: Floats) -> float:
        return self._modal.shifts.expected(conditions) if self._modal else 0.0

    def weigh(
        self, record: Features, modes: ModalChange | None, sharing: int = 1, loud: bool = False
    ) -> Evidence | None:
        """None if the record is too short. It is one of so many that are `sharing` the false-alarm rate.

        It is `loud` if it was shaken harder than any in the baseline.
        """
        arx_rate, modal_rate = (self._rate / sharing * share for share in (1 - self.modal_share, self.modal_share))
        leeway = 2 * self._modal.shifts.deviation() if self._modal and len(record.conditions) else 0.0
        arx = self._arx.weigh(record, arx_rate, (self.expected_shift(record.conditions), leeway))
        if not (self._modal and modes):
            return arx
        if not arx:
            return self._modal.weigh(modes, record.conditions, modal_rate, {})
        # The ARX models fit whatever shapes the spectrum, and the modes belong to the structure alone.
        focused = not arx.changed or _is_focused(arx.places)
        reliable = (focused or arx.score > _GROSS * arx.threshold) and self._arx.unsteadiness <= 1 and not loud
        hints = {place.between: place.score * focused * (_RELIABLE_HINT if reliable else 1) for place in arx.places}
        modal = self._modal.weigh(modes, record.conditions, modal_rate, hints)
        if arx.changed and arx.shift is None and self._modal.localises and not (reliable or modal.changed):
            arx = replace(arx, contradicted=modal.sensitivity < 2 * arx.sensitivity * arx.score / arx.threshold)
        threshold = (modal if modal_rate > arx_rate else arx).threshold
        return _combined(_rescaled(arx, threshold), _rescaled(modal, threshold), modal_rate > arx_rate, focused)

    def weak_places(self) -> list[tuple[str, str]]:
        """Those at which far less would show than at the others, where the ARX test decides."""
        found, places = self._arx.sensitivities(self._rate), self._layout.named_places
        weak = (found > max(_WEAK * float(np.median(found)), _LEAST_WEAK)) & (self.modal_share < 0.5)
        return [place for place, is_weak in zip(places, weak, strict=False) if is_weak]

    def minority(self) -> list[int]:
        """The origins of the records whose modes stand apart from those of most, if some do."""
        if not self._modal or len(distances := self._modal.distances()) < 3:
            return []
        order, most = np.argsort(distances), len(distances) // 2 + 1
        gaps = np.diff(distances[order][most - 1 :])
        clear = gaps.max() > np.ptp(distances[order][:most])
        return np.unique(self._modes.origins[order[most + gaps.argmax() :]]).tolist() if clear else []

    def held_out_alarms(self) -> int:
        """How many of the baseline's blocks pass limits that they had no part in."""
        alarms = np.zeros(len(self._healthy.blocks), dtype=bool)
        for test, rate in self._tests():
            if isinstance(test, ModalTest):
                alarms |= np.isin(self._healthy.origins, self._modes.origins[test.held_out_alarms(rate)])
            else:
                alarms |= test.held_out_alarms(rate)
        return int(alarms.sum())

    def oddities(self) -> Floats:
        """By origin: how far each of the baseline's records lies from the others."""
        found = np.full(max(self._healthy.origins) + 1, -math.inf)
        for test, _ in self._tests():
            origins = self._modes.origins if isinstance(test, ModalTest) else np.array(self._healthy.origins)
            np.maximum.at(found, origins, test.oddities())
        return found

    def _tests(self) -> list[tuple[ARXTest | ModalTest, float]]:
        """Each with its false-alarm rate, the more trusted first."""
        tests: list[tuple[ARXTest | ModalTest, float]] = [(self._arx, self._rate * (1 - self.modal_share))]
        if self._modal and self.modal_share:
            tests.append((self._modal, self._rate * self.modal_share))
        return sorted(tests, key=lambda test: -test[1])


def _is_focused(places: tuple[Location, ...]) -> bool:
    """Whether one stands out of those beside it, or of most. With few modes, a large loss changes every ARX model."""
    if len(places) < 2:
        return True
    first = max(places, key=lambda place: place.score)
    others = [place for place in places if place.score < first.score] or [first]
    beside = max((other.score for other in others if set(other.between) & set(first.between)), default=0)
    return bool(first.score > min(_SHARP * beside, _LOCAL * np.median([other.score for other in others])))


def _combined(arx: Evidence, modal: Evidence, modal_first: bool, focused: bool) -> Evidence:
    """Where both see damage, the more trusted one leads, and an ARX test that is not `focused` never does."""
    found = [modal, arx] if modal_first or not focused else [arx, modal]
    leading = max(found, key=lambda each: (each.changed and each.shift is None, each.localised, each.changed))
    places = _confirmed(arx.places, modal.places) if leading is modal and focused else leading.places
    return replace(
        leading,
        score=max(arx.score, modal.score),
        overall=max(arx.overall, modal.overall),
        places=places or arx.places or modal.places,
        severity=max(each.severity for each in found if each.changed or each is found[0]),
        sensitivity=min(arx.sensitivity, modal.sensitivity),
        modal_scores=modal.modal_scores,
    )


def _confirmed(arx: tuple[Location, ...], modal: tuple[Location, ...]) -> tuple[Location, ...]:
    """The ARX test is finer, and can name several places. Its list holds if the modes point to one of those."""
    sensors = {name for place in modal if place.distinct for name in place.between}
    confirmed = [place for place in arx if place.distinct and sensors.intersection(place.between)]
    return (*confirmed, *(place for place in arx if place not in confirmed)) if confirmed else modal


def _rescaled(evidence: Evidence, threshold: float) -> Evidence:
    more = threshold - evidence.threshold
    places = tuple(replace(place, score=place.score + more) for place in evidence.places)
    return replace(
        evidence, score=evidence.score + more, threshold=threshold, overall=evidence.overall + more, places=places
    )
