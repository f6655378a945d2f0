"""The decision: the checks that lead from one block of samples to a verdict, in their order."""

from dataclasses import replace

import numpy as np

from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats
from spanwatch.vibration import verdict
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.conditions import unseen
from spanwatch.vibration.confounders import too_weak, uniform_shift, with_usual_noise
from spanwatch.vibration.detection.localisation import ranked
from spanwatch.vibration.preprocessing.features import FEWEST_WINDOWS, Features, extract
from spanwatch.vibration.preprocessing.screening import Screening, screen
from spanwatch.vibration.results import Assessment, Evidence, FuzzyIndices, SensorFault, Verdict
from spanwatch.vibration.sensor_faults.isolation import GROSS, exchanged, odd_sensor, swapped_pair

_HARMLESS = ("reversed", "swapped")  # Such a sensor is named, but still used.


class Decision:
    """One record on its way to a verdict. Faults are added as they come to light."""

    def __init__(self, baseline: Baseline, unasked: set[int]) -> None:
        self._baseline, self._unasked = baseline, unasked
        self._screening: Screening | None = None
        self._length = 0
        self.faults: dict[int, str] = {}
        self.features: Features | None = None

    def judge(self, samples: Floats, conditions: Floats) -> Assessment:
        """The samples are in the baseline's order of channels."""
        self._screen(samples, conditions)
        self.faults = dict(self._screening.faults) if self._screening else {}
        if not self.features or self._no_sensor or self._baseline.settings.method == "fuzzy":
            return self._decide(None)
        evidence = self._score_of(self.features)
        # A swap goes first, since it makes working sensors look faulty in other ways.
        gross = evidence and evidence.changed and evidence.changes.max() >= GROSS**2
        if gross and (pair := swapped_pair(self._baseline, self._without, samples, conditions)):
            self._screen(exchanged(samples, *pair), conditions)
            self.faults |= dict.fromkeys(pair, "swapped")
        found = self._baseline.sensor_checks.faults(self.features, len(samples), self._without)
        self.faults |= found
        return self._decide(None if found or gross else evidence)

    def judge_sum(self, features: Features, faults: dict[int, str]) -> Assessment:
        """Of blocks whose sensors have been checked one by one."""
        self.features, self.faults = features, faults
        return self._decide(None)

    def _screen(self, samples: Floats, conditions: Floats) -> None:
        settings, self._length = self._baseline.settings, len(samples)
        self._screening = screen(samples, settings)
        self.features = extract(self._screening, settings, self._baseline.layout, conditions) or self.features

    def _decide(self, scored: Evidence | None) -> Assessment:
        baseline, features = self._baseline, self.features
        if self._no_sensor:
            return self._result("inconclusive", verdict.NO_SENSOR)
        if features is None:
            return self._too_little()
        if baseline.settings.method == "fuzzy":
            rules = baseline.fuzzy_rules(self._without)
            indices = rules.indices(features)
            return self._conclude(features, rules.score(indices), indices=indices)
        evidence = scored or self._score_of(features)
        if evidence and evidence.changed and (amplitude := too_weak(baseline, self._without, features, evidence)):
            found = self._conclude(features, evidence)
            return replace(found, verdict="inconclusive", reason=verdict.too_weak(amplitude, evidence), locations=())
        if evidence and evidence.changed and (odd := odd_sensor(baseline, self._without, features, evidence)):
            self.faults |= odd
            evidence = self._score_of(features)
        if evidence is None:
            return self._too_little()
        if evidence.changed:
            return self._conclude(features, evidence, uniform_shift(baseline, self._without, features, evidence))
        if baseline.detector(self._without).is_blind(features):
            return self._result("inconclusive", verdict.BLIND)
        return self._conclude(features, evidence)

    def _score_of(self, features: Features) -> Evidence | None:
        detector = self._baseline.detector(self._without)
        evidence = detector.score(features)
        if evidence and evidence.changed and (noisier := with_usual_noise(self._baseline, self._without, features)):
            fair = detector.score(noisier)
            if fair and fair.score <= fair.threshold:  # Not `not changed`, which a score of NaN would pass.
                return fair
        return evidence

    def _conclude(
        self, features: Features, evidence: Evidence, shift: float | None = None, indices: FuzzyIndices | None = None
    ) -> Assessment:
        if not np.isfinite([evidence.score, evidence.severity, *evidence.pair_scores]).all():
            return self._result("inconclusive", verdict.NOT_FINITE)
        baseline, healthy = self._baseline, self._baseline.healthy
        seen = np.array([block.conditions for block in healthy.blocks])
        evidence = replace(evidence, localised=evidence.localised and shift is None)  # An even change has no place.
        places = ranked(baseline.layout.without(self._without), evidence)
        found, reason = verdict.conclude(
            evidence,
            places,
            self._named_faults,
            unseen(features.conditions, seen, healthy.records, baseline.condition_names),
            shift,
            weather_possible=not baseline.condition_names and len(places) >= 2,
        )
        spectrum = features.mean_spectrum(baseline.sensors(self._without))
        in_layout = {pair: index for index, pair in enumerate(baseline.layout.without(self._without).named_pairs)}
        return replace(
            self._result(found, reason),
            pairs=tuple(sorted(places, key=lambda place: in_layout[place.between])),
            overall_score=evidence.overall,
            spectrum=spectrum,
            score=evidence.score,
            threshold=evidence.threshold,
            severity=evidence.severity,
            locations=places if found == "damaged" else (),
            fuzzy=indices or baseline.fuzzy_rules(self._without).indices(features),
        )

    def _too_little(self) -> Assessment:
        settings = self._baseline.settings
        segments = 1 if settings.method == "fuzzy" else self._baseline.detector(self._without).fewest_segments
        needed = max(settings.windows.span(FEWEST_WINDOWS), Windows(settings.segment).span(segments))
        gaps = bool(self._screening and self._screening.dropped)
        return self._result("inconclusive", verdict.too_little(self._length, needed, settings.rate, gaps))

    def _result(self, found: Verdict, reason: str) -> Assessment:
        used, dropped = (len(self._screening.kept), self._screening.dropped) if self._screening else (0, 0)
        return Assessment(
            file="",
            verdict=found,
            reason=reason,
            faulty_sensors=self._named_faults,
            windows_used=used,
            windows_dropped=dropped,
        )

    @property
    def _no_sensor(self) -> bool:
        return len(self._without) == len(self._baseline.names)

    @property
    def _without(self) -> frozenset[int]:
        return frozenset(self._unasked.union(sensor for sensor, fault in self.faults.items() if fault not in _HARMLESS))

    @property
    def _named_faults(self) -> tuple[SensorFault, ...]:
        names = self._baseline.names
        return tuple(SensorFault(names[s], fault) for s, fault in sorted(self.faults.items()) if s not in self._unasked)
