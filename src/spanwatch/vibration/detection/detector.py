"""The default method: the tests of every band, under one false-alarm rate."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.baseline.cache import Cache
from spanwatch.vibration.baseline.training_set import TrainingSet
from spanwatch.vibration.detection.band_test import BandTest
from spanwatch.vibration.layout import Layout, Rows
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.results import Evidence
from spanwatch.vibration.settings import Settings

_CAUTION = 2  # Limits keep a rate on average over baselines. Aiming lower keeps it for most single ones.


class Detector:
    """Calibrated on held-out healthy blocks, for the `sensors` in use and their `layout`."""

    def __init__(
        self,
        healthy: TrainingSet,
        settings: Settings,
        rows: Rows,
        layout: Layout,
        sensors: Sequence[int],
        cache: Cache,
    ) -> None:
        rate = settings.false_alarm_rate / _CAUTION / len(settings.bands)
        self._tests = [
            BandTest(healthy, lines, rate, rows, layout, sensors, cache.within(lines)) for lines in settings.band_lines
        ]
        self.threshold = self._tests[0].threshold  # All have the same: it follows from the counts of tests.
        self.fewest_segments = min(test.fewest_segments for test in self._tests)

    def score(self, record: Features) -> Evidence | None:
        """None if the record is too short."""
        if not (found := [test.score(record) for test in self._usable(record)]):
            return None
        strongest = max(found, key=lambda evidence: evidence.score)
        pair_scores = np.max([evidence.pair_scores for evidence in found], axis=0)
        overall = max(evidence.overall for evidence in found)
        return replace(
            strongest, pair_scores=pair_scores, overall=overall, localised=any(evidence.localised for evidence in found)
        )

    @cached_property
    def held_out_scores(self) -> Floats:
        scores: Floats = np.max([test.held_out_scores() for test in self._tests], axis=0)
        return scores

    def oddities(self) -> Floats:
        oddities: Floats = np.max([test.oddities() for test in self._tests], axis=0)
        return oddities

    def is_blind(self, record: Features) -> bool:
        """Whether even a gross change would pass for healthy in a record of this length."""
        return not any(test.sees_gross_change(record.segments) for test in self._usable(record))

    def noise_beyond(self, record: Features) -> float:
        return self._usable(record)[0].noise_beyond(record)

    def _usable(self, record: Features) -> list[BandTest]:
        return [test for test in self._tests if record.segments >= test.fewest_segments]
