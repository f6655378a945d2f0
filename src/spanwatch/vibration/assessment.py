"""Judge one record against a baseline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwatch.errors import concerning, listing
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Record, positions
from spanwatch.vibration import verdict
from spanwatch.vibration.baseline import Baseline
from spanwatch.vibration.conditions import Conditions, as_values, unseen
from spanwatch.vibration.explanations import GROSS, exchanged, odd_sensor, swapped_pair, uniform_shift
from spanwatch.vibration.features import FEWEST_WINDOWS, Features, extract
from spanwatch.vibration.findings import Assessment, Evidence, SensorFault, Verdict
from spanwatch.vibration.frequencies import mean_spectrum
from spanwatch.vibration.matching import absent, matched
from spanwatch.vibration.screening import screen

_HARMLESS = ("reversed", "swapped")  # Such a sensor is named, but still used.


def assess(
    baseline: Baseline, record: Record, *, channels: Sequence[str] | None = None, conditions: Conditions | None = None
) -> Assessment:
    """Say whether the structure has changed since the baseline, where, and how much.

    The record's channels are matched by name. With `channels`, only those sensors are needed and judged.
    `conditions` are the record's values of those that the baseline was learned with, unless its own
    slow channels give them.
    """
    with concerning(record.source):
        samples, unasked, notes = _matched(baseline, record, channels)
        if baseline.condition_names and conditions is None and not absent(baseline.condition_names, record.conditions):
            conditions = record.conditions
        if baseline.condition_names and conditions is None:
            notes.append(
                f"No {listing(baseline.condition_names)} was given, so any seen in the baseline is allowed for."
            )
            baseline = baseline.unconditioned
        elif conditions and not baseline.condition_names:
            notes.append("The baseline was learned without conditions, so the record's were not used.")
        values = as_values(conditions or {}, baseline.condition_names)
    return replace(_Case(baseline, samples, values, unasked).judge(), file=record.source, notes=tuple(notes))


class _Case:
    """One record on its way to a verdict. Faults are added as they come to light."""

    def __init__(self, baseline: Baseline, samples: Floats, conditions: Floats, unasked: set[int]) -> None:
        self._baseline, self._samples, self._conditions, self._unasked = baseline, samples, conditions, unasked
        self._screening = screen(samples, baseline.settings)
        self._faults = dict(self._screening.faults) if self._screening else {}

    def judge(self) -> Assessment:
        baseline = self._baseline
        if len(self._without) == len(baseline.names):
            return self._result("inconclusive", verdict.NO_SENSOR)
        features = self._features()
        if features is None:
            return self._too_little()
        if baseline.settings.method == "fuzzy":
            rules = baseline.fuzzy_rules(self._without)
            return self._conclude(features, rules.weigh(rules.indices(features)))

        features, evidence = self._rule_out_sensors(features)
        if len(self._without) == len(baseline.names):
            return self._result("inconclusive", verdict.NO_SENSOR)
        if evidence is None:
            return self._too_little()
        if evidence.score > evidence.threshold:
            return self._conclude(features, evidence, uniform_shift(baseline, self._without, features, evidence))
        if baseline.detector(self._without).is_blind(features):
            return self._result("inconclusive", verdict.BLIND)
        return self._conclude(features, evidence)

    def _rule_out_sensors(self, features: Features) -> tuple[Features, Evidence | None]:
        """A swap goes first, since it makes sound sensors look faulty in other ways."""
        baseline, evidence = self._baseline, self._weigh(features)
        gross = evidence and evidence.score > evidence.threshold and evidence.changes.max() >= GROSS**2
        if gross and (pair := swapped_pair(baseline, self._without, self._samples, self._conditions)):
            self._samples = exchanged(self._samples, *pair)
            self._screening = screen(self._samples, baseline.settings)
            self._faults |= dict.fromkeys(pair, "swapped")
            features = self._features() or features
        found = baseline.sensor_checks.faults(features, len(self._samples), self._without)
        self._faults |= found
        if found or gross:
            evidence = self._weigh(features)
        if (
            evidence
            and evidence.score > evidence.threshold
            and (odd := odd_sensor(baseline, self._without, features, evidence))
        ):
            self._faults |= odd
            evidence = self._weigh(features)
        return features, evidence

    def _features(self) -> Features | None:
        return extract(self._screening, self._baseline.settings, self._baseline.layout, self._conditions)

    def _weigh(self, features: Features) -> Evidence | None:
        if len(self._without) == len(self._baseline.names):
            return None
        detector = self._baseline.detector(self._without)
        return detector.weigh(features) if features.segments >= detector.fewest_segments else None

    def _conclude(self, features: Features, evidence: Evidence, shift: float | None = None) -> Assessment:
        if not np.isfinite([evidence.score, evidence.severity, *evidence.pair_scores]).all():
            return self._result("inconclusive", verdict.NOT_FINITE)
        baseline, healthy = self._baseline, self._baseline.healthy
        seen = np.array([stretch.conditions for stretch in healthy.stretches])
        places = verdict.ranked(baseline.layout.without(self._without), evidence)
        found, reason = verdict.conclude(
            evidence,
            places,
            self._named_faults,
            unseen(self._conditions, seen, healthy.records, baseline.condition_names),
            shift,
            weather_possible=not baseline.condition_names and len(places) >= 2,
        )
        spectrum = mean_spectrum(features, [s for s in range(len(baseline.names)) if s not in self._without])
        in_layout = {pair: index for index, pair in enumerate(baseline.layout.without(self._without).named_pairs)}
        return replace(
            self._result(found, reason),
            pairs=tuple(sorted(places, key=lambda place: in_layout[place.between])),
            overall_score=evidence.overall,
            frequencies=baseline.frequencies_of(spectrum),
            spectrum=spectrum,
            score=evidence.score,
            threshold=evidence.threshold,
            severity=evidence.severity,
            locations=places if found == "damaged" else (),
            fuzzy=baseline.fuzzy_rules(self._without).indices(features),
        )

    def _too_little(self) -> Assessment:
        settings = self._baseline.settings
        segments = 1 if settings.method == "fuzzy" else self._baseline.detector(self._without).fewest_segments
        needed = max(settings.windows.span(FEWEST_WINDOWS), Windows(settings.segment).span(segments))
        gaps = bool(self._screening and self._screening.dropped)
        return self._result("inconclusive", verdict.too_little(len(self._samples), needed, settings.rate, gaps))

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
    def _without(self) -> frozenset[int]:
        return frozenset(
            self._unasked.union(sensor for sensor, fault in self._faults.items() if fault not in _HARMLESS)
        )

    @property
    def _named_faults(self) -> tuple[SensorFault, ...]:
        names = self._baseline.names
        return tuple(
            SensorFault(names[s], fault) for s, fault in sorted(self._faults.items()) if s not in self._unasked
        )


def _matched(baseline: Baseline, record: Record, channels: Sequence[str] | None) -> tuple[Floats, set[int], list[str]]:
    """The samples in the baseline's channel order; the sensors not asked for, which are NaN; and notes."""
    with concerning("the baseline"):
        sensors = sorted(set(positions(baseline.names if channels is None else channels, baseline.names)))
    fitted = matched(record, [baseline.names[sensor] for sensor in sensors], baseline.rate)
    samples, notes = fitted.samples, list(fitted.notes)
    if foreign := absent(record.names, baseline.names):
        notes.append(f"Not in the baseline, and so not judged: {listing(foreign)}.")
    unasked = set(range(len(baseline.names))).difference(sensors)
    if not unasked:
        return samples, unasked, notes
    padded = np.full((len(samples), len(baseline.names)), np.nan, dtype=samples.dtype)
    padded[:, sensors] = samples
    return (padded, unasked, [*notes, f"Left out on request: {listing(baseline.names[s] for s in sorted(unasked))}."])
