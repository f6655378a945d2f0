"""Judge one record against a baseline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwatch.errors import concerning, listing
from spanwatch.numerics.windows import Windows
from spanwatch.record import Floats, Record, positions
from spanwatch.vibration.baseline import Baseline
from spanwatch.vibration.features import FEWEST_WINDOWS, extract
from spanwatch.vibration.findings import Assessment, Evidence, Location, SensorFault, Verdict
from spanwatch.vibration.matching import absent, matched
from spanwatch.vibration.screening import noise_only, screen


def assess(baseline: Baseline, record: Record, *, channels: Sequence[str] | None = None) -> Assessment:
    """Say whether the structure has changed since the baseline, where, and how much.

    The record's channels are matched by name. With `channels`, only those sensors are needed and judged.
    """
    with concerning(record.source):
        samples, unasked, notes = _matched(baseline, record, channels)
    settings = baseline.settings
    screening = screen(samples, settings)
    features = extract(screening, settings, baseline.layout) if len(screening.kept) >= FEWEST_WINDOWS else None
    found = dict(screening.faults)
    if features:
        noisy = noise_only(baseline.healthy.residual_variance, features.residual_variance, settings)
        found |= dict.fromkeys(np.flatnonzero(noisy).tolist(), "noise only")
    without = frozenset(unasked | found.keys())
    faults = tuple(SensorFault(baseline.names[s], fault) for s, fault in sorted(found.items()) if s not in unasked)
    undecided = Assessment(
        file=record.source,
        verdict="inconclusive",
        reason="No sensor shows the structure moving, without gaps: check the sensors, the logger and the load.",
        faulty_sensors=faults,
        windows_used=len(screening.kept),
        windows_dropped=screening.dropped,
        notes=tuple(notes),
    )
    if len(without) == len(baseline.names):
        return undecided
    detector = baseline.detector(without) if settings.method == "neighbours" else None
    segments = detector.fewest_segments if detector else 0
    if features is None or features.segments < segments:
        needed = max(settings.windows.span(FEWEST_WINDOWS), Windows(settings.segment).span(segments))
        cause = "is too short" if len(samples) < needed else "has too many gaps"
        return replace(
            undecided,
            reason=f"The record {cause}: a verdict needs {needed} unbroken samples ({needed / baseline.rate:.3g} s), "
            f"and it has {len(samples)} in all.",
        )

    rules = baseline.fuzzy_rules(without)
    indices = rules.indices(features)
    evidence = detector.weigh(features) if detector else rules.weigh(indices)
    if not np.isfinite([evidence.score, evidence.severity, *evidence.pair_scores]).all():
        return replace(undecided, reason="The samples are too large or small to compute with: check their unit.")
    if detector and evidence.score <= evidence.threshold and detector.is_blind(features):
        return replace(
            undecided,
            reason="Even a gross loss of stiffness would pass this threshold unseen: the baseline or the record is "
            "too short, or the sensors show too little of the structure. Give more or longer records.",
        )
    pairs = baseline.layout.without(without).named_pairs
    ranked = sorted(map(Location, pairs, evidence.pair_scores.tolist()), key=lambda place: -place.score)
    placed = bool(ranked) and (detector is None or ranked[0].score > evidence.threshold)
    verdict, reason = _conclude(evidence, ranked[0] if placed else None, faults)
    return replace(
        undecided,
        verdict=verdict,
        reason=reason,
        score=evidence.score,
        threshold=evidence.threshold,
        severity=evidence.severity,
        locations=tuple(ranked) if verdict == "damaged" else (),
        fuzzy=indices,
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


def _conclude(evidence: Evidence, place: Location | None, faults: Sequence[SensorFault]) -> tuple[Verdict, str]:
    figures = f"score {evidence.score:.1f}, threshold {evidence.threshold:.1f}"
    faulty = listing(f"{fault.name} ({fault.fault})" for fault in faults)
    if evidence.score > evidence.threshold:
        where = f"most between {' and '.join(place.between)}" if place else "overall, with no one place standing out"
        aside = f", judged without {faulty}" if faults else ""
        return "damaged", f"The structure's vibration has changed, {where} ({figures}){aside}."
    if faults:
        return "sensor_fault", f"Check {faulty}; the remaining sensors show no damage ({figures})."
    return "healthy", f"The vibration is within what the baseline covers ({figures})."
