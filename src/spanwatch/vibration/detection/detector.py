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
from spanwatch.vibration.settings import Settings

_CAUTION = 2  # Limits keep a rate on average over baselines. Aiming lower keeps it for most single ones.
_PREFERENCE = 4  # A test that sees half the loss gets 2⁴ times the share of the false-alarm rate.
_LEAST_SHARE = 0.02  # of the ARX test
_WORTH_IDENTIFYING = 0.05  # the least share for which the modes are looked for
_STEADY_HINT = 3  # Under steady excitation, the ARX models place damage better than the modes do.


class Detector:
    """For the sensors of this `layout`. Held-out healthy records show how small a loss each test would find."""

    def __init__(
        self, healthy: TrainingSet, modes: BaselineModes, settings: Settings, rows: Rows, layout: Layout, cache: Cache
    ) -> None:
        self._healthy, self._modes, self._rate = healthy, modes, settings.false_alarm_rate / _CAUTION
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

    def weigh(self, record: Features, modes: ModalChange | None, sharing: int = 1) -> Evidence | None:
        """None if the record is too short. It is one of so many that are `sharing` the false-alarm rate."""
        arx_rate, modal_rate = (self._rate / sharing * share for share in (1 - self.modal_share, self.modal_share))
        expected, steady = (0.0, 0.0), self._arx.unsteadiness <= 1
        if self._modal and len(record.conditions):
            expected = self._modal.shifts.expected(record.conditions), 2 * self._modal.shifts.deviation()
        arx, modal = self._arx.weigh(record, arx_rate, expected), None
        if self._modal and modes:
            weight = _STEADY_HINT if steady else 1
            hints = {place.between: weight * place.score for place in (arx.places if arx else ())}
            modal = self._modal.weigh(modes, record.conditions, modal_rate, hints)
            # The ARX models fit whatever shapes the spectrum, and the modes belong to the structure alone.
            if arx and arx.changed and arx.shift is None and not (steady or modal.changed):
                arx = replace(arx, contradicted=self._modal.localises and modal.sensitivity < 2 * arx.sensitivity)
        found = list(filter(None, [modal, arx] if modal_rate > arx_rate else [arx, modal]))
        return _combined(found, arx if steady and arx and arx.localised else None) if found else None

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


def _combined(found: list[Evidence], placing: Evidence | None) -> Evidence:
    """On the scale of the first, which is the more trusted. Unless one is `placing` damage, the clearest does."""
    placing = placing and _rescaled(placing, found[0].threshold)
    found = [_rescaled(each, found[0].threshold) for each in found]
    leading = placing or max(
        found, key=lambda each: (each.changed and each.shift is None, each.localised, each.changed * each.score)
    )
    return replace(
        leading,
        score=max(each.score for each in found),
        overall=max(each.overall for each in found),
        places=leading.places or next((each.places for each in found if each.places), ()),
        severity=max(each.severity for each in found if each.changed or each is found[0]),
        sensitivity=min(each.sensitivity for each in found),
        modal_scores=max((each.modal_scores for each in found), key=len),
    )


def _rescaled(evidence: Evidence, threshold: float) -> Evidence:
    more = threshold - evidence.threshold
    places = tuple(replace(place, score=place.score + more) for place in evidence.places)
    return replace(
        evidence, score=evidence.score + more, threshold=threshold, overall=evidence.overall + more, places=places
    )
