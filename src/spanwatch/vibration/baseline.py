"""What is known of how a sound structure vibrates."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from spanwatch.record import Floats
from spanwatch.vibration.detector import Detector
from spanwatch.vibration.frequencies import mean_spectrum, peak_lines, peaks_near
from spanwatch.vibration.fuzzy import FuzzyRules
from spanwatch.vibration.healthy import HealthyStretches
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.sensor_checks import SensorChecks
from spanwatch.vibration.settings import (
    Settings,
)


@dataclass(frozen=True, eq=False)
class Baseline:
    """The features of healthy records. Models and thresholds follow from them, for any set of sensors."""

    settings: Settings
    layout: Layout
    healthy: HealthyStretches
    condition_names: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _detectors: dict[frozenset[int], Detector] = field(default_factory=dict, init=False, repr=False)
    _rules: dict[frozenset[int], FuzzyRules] = field(default_factory=dict, init=False, repr=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.layout.names

    @property
    def rate(self) -> float:
        return self.settings.rate

    def detector(self, without: frozenset[int] = frozenset()) -> Detector:
        if without not in self._detectors:
            self._detectors[without] = Detector(
                self.healthy, self.settings, self.layout.measured_pairs, *self._remaining(without)
            )
        return self._detectors[without]

    def fuzzy_rules(self, without: frozenset[int] = frozenset()) -> FuzzyRules:
        if without not in self._rules:
            self._rules[without] = FuzzyRules(self.healthy, self.settings, *self._remaining(without))
        return self._rules[without]

    @cached_property
    def spectrum(self) -> Floats:
        """From 0 Hz to half the rate."""
        everyone = range(len(self.names))
        mean: Floats = np.mean([mean_spectrum(stretch, everyone) for stretch in self.healthy.stretches], axis=0)
        return mean

    def frequencies_of(self, spectrum: Floats) -> tuple[float, ...]:
        """In Hz: the peaks of a spectrum that lie near the baseline's lowest ones."""
        return tuple(peak * self.rate / self.settings.segment for peak in peaks_near(spectrum, self._peak_lines))

    @cached_property
    def _peak_lines(self) -> list[int]:
        return peak_lines(self.spectrum[: self.settings.band_lines[0]])

    @cached_property
    def sensor_checks(self) -> SensorChecks:
        return SensorChecks(self.healthy, self.layout, self.settings.band_lines[0])

    @cached_property
    def unconditioned(self) -> Self:
        """The baseline for records whose conditions were not measured."""
        stretches = tuple(replace(stretch, conditions=np.empty(0)) for stretch in self.healthy.stretches)
        return replace(self, healthy=replace(self.healthy, stretches=stretches), condition_names=())

    def with_notes(self, notes: Iterable[str]) -> Self:
        noted = replace(self, notes=tuple(notes))
        noted._detectors.update(self._detectors)  # They take a while to work out, and notes do not alter them.
        return noted

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings=replace(self.settings, seed=seed))

    def summary(self) -> dict[str, Any]:
        """What `spanwatch baseline --json` prints."""
        judge = self.fuzzy_rules() if self.settings.method == "fuzzy" else self.detector()
        return {
            "records": self.healthy.records,
            "seconds": (self.healthy.segments + self.healthy.records) * self.settings.segment / 2 / self.rate,
            "channels": self.names,
            "pairs": self.layout.named_pairs,
            **asdict(self.settings),
            "frequencies": self.frequencies_of(self.spectrum),
            "conditions": self.condition_names,
            "threshold": judge.threshold,
            "held_out": len(self.healthy.stretches),
            "held_out_alarms": int(np.sum(judge.held_out_scores > judge.threshold)),
            "notes": self.notes,
        }

    def _remaining(self, without: frozenset[int]) -> tuple[Layout, list[int]]:
        return self.layout.without(without), [sensor for sensor in range(len(self.names)) if sensor not in without]
