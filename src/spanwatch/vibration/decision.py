"""The one decision: a table that leads from the evidence to a verdict, and to the sentence that explains it."""

import math
from dataclasses import replace

import numpy as np

from spanwatch.errors import listing
from spanwatch.numerics.windows import Windows
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.conditions import unseen
from spanwatch.vibration.detection.evidence import Evidence, stated
from spanwatch.vibration.examination import MOSTLY, Examination
from spanwatch.vibration.fuzzy.rules import clusters_merged
from spanwatch.vibration.preprocessing.features import FEWEST_WINDOWS, Features
from spanwatch.vibration.results import Assessment, SensorFault, Verdict, sensitivity_in_words, whereabouts

_MOST_WEATHER_FALL = 0.05  # of every frequency. Heat does less; ice can raise them by more.
_EXCITATION = "The modes are as usual, so an unfamiliar excitation may be all that has changed the vibration"
_FEWEST_TO_TELL = 3  # sensors. With fewer, a local loss looks like a common shift.


def decided(baseline: Baseline, seen: Examination, sharing: int = 1) -> Assessment:
    """The block is one of so many that are `sharing` the false-alarm rate."""
    faults = tuple(SensorFault(baseline.names[sensor], fault) for sensor, fault in sorted(seen.faults.items()))
    found = Assessment(
        file="",
        verdict="inconclusive",
        reason="",
        faulty_sensors=faults,
        event=seen.event,
        windows_used=seen.windows_used,
        windows_dropped=seen.windows_dropped,
        notes=seen.notes,
    )
    layout, features = baseline.layout.without(seen.without), seen.features
    if seen.still or not layout.sensors:
        check = "check the sensors, the logger and the excitation"
        return replace(found, reason=f"No sensor shows the structure moving, without gaps or faults: {check}.")
    if seen.event:
        event = f"An event shook the structure {seen.event:.0f} times as hard as anything in the baseline"
        return replace(found, reason=f"{event}, so the two cannot be compared. Assess a record from after it.")
    if not features:
        return replace(found, reason=_too_little(baseline, seen))
    rules = baseline.fuzzy_rules(seen.without)
    indices = rules.indices(features, sharing)
    fuzzy, evidence = baseline.settings.method == "fuzzy", None
    if not fuzzy or clusters_merged(indices):
        evidence = baseline.detector(seen.without).weigh(features, seen.modal_change, sharing, seen.loud)
    if fuzzy:  # Merged clusters say nothing. The default test only shows whether they have hidden a change.
        hidden, evidence = evidence and evidence.changed, rules.weigh(indices, features, sharing)
        evidence = replace(evidence, sensitivity=math.inf) if hidden else evidence
    if not evidence:
        return replace(found, reason=_too_little(baseline, seen))
    if not np.isfinite([evidence.score, evidence.severity, *(place.score for place in evidence.places)]).all():
        return replace(found, reason="The samples are too large or small to compute with: check their unit.")
    verdict, reason = _table(baseline, seen, features, evidence, faults)
    by_name = {place.between: place for place in evidence.places}
    return replace(
        found,
        verdict=verdict,
        reason=reason,
        score=evidence.score,
        threshold=evidence.threshold,
        overall_score=evidence.overall,
        severity=evidence.severity,
        sensitivity=stated(evidence.sensitivity) if evidence.sensitivity < math.inf else None,
        locations=evidence.places if verdict == "damaged" else (),
        pairs=tuple(by_name[place] for place in layout.named_places if place in by_name),
        modal_scores=evidence.modal_scores,
        modes=seen.modes,
        frequencies=baseline.modes.by_track(seen.modes),
        spectrum=features.mean_spectrum(layout.sensors),
        fuzzy=indices,
    )


def _table(
    baseline: Baseline, seen: Examination, features: Features, evidence: Evidence, faults: tuple[SensorFault, ...]
) -> tuple[Verdict, str]:
    """The first row that holds gives the verdict."""
    healthy, shift = baseline.healthy, math.expm1(evidence.shift or 0)
    covered = np.array([block.conditions for block in healthy.blocks])
    unfamiliar = "; ".join(unseen(features.conditions, covered, healthy.records, baseline.condition_names))
    unmeasured = not baseline.condition_names and len(baseline.names) - len(seen.without) >= _FEWEST_TO_TELL
    # Heat lowers every frequency a little. Where the conditions are known, they must be new and point that way.
    hot = unmeasured or (
        bool(unfamiliar) and shift < 0 and baseline.detector(seen.without).expected_shift(features.conditions) <= 0
    )
    like_weather = shift > 0 or (shift > -_MOST_WEATHER_FALL and hot)

    figures = f"(score {evidence.score:.1f}, threshold {evidence.threshold:.1f})"
    faulty = listing(f"{fault.name} ({fault.fault})" for fault in faults)
    aside = f"; also check {faulty}." if faults else "."
    where = whereabouts(place.between for place in evidence.places[:3] if place.distinct)
    moved = f"Every frequency has {'risen' if shift > 0 else 'fallen'} by about {abs(shift):.1%}"
    weather = "cold, ice or a wrong sampling rate" if shift > 0 else "heat, added weight or an even loss of stiffness"
    changed, new = f"The structure's vibration has changed, {where}", f"The conditions are new: {unfamiliar}"
    seeing, broken = sensitivity_in_words(stated(evidence.sensitivity)), "missing, frozen or repeated samples"
    rows: list[tuple[object, Verdict, str]] = [
        (evidence.contradicted, "inconclusive", f"{_EXCITATION}, {where} {figures}{aside}"),
        (evidence.changed and not shift, "damaged", f"{changed} {figures}{aside}"),
        (shift and not like_weather, "damaged", f"{moved}, with no one place standing out {figures}{aside}"),
        (shift, "inconclusive", f"{moved}, as with {weather} {figures}{aside}" + f" {new}." * bool(unfamiliar)),
        (unfamiliar, "inconclusive", f"{new} {figures}. Add such records to the baseline."),
        (evidence.sensitivity == math.inf, "inconclusive", f"{seeing} {_blindness(baseline, features)}"),
        (
            seen.lost > MOSTLY,
            "inconclusive",
            f"{seen.lost:.0%} of the record's windows hold {broken}: check the logger.",
        ),
        (faults, "sensor_fault", f"Check {faulty}; the remaining sensors show no damage {figures}. {seeing}"),
        (True, "healthy", f"The vibration is within what the baseline covers {figures}. {seeing}"),
    ]
    return next((verdict, reason) for holds, verdict, reason in rows if holds)


def _blindness(baseline: Baseline, features: Features) -> str:
    if baseline.sensitivity == math.inf or baseline.settings.method == "fuzzy":
        return baseline.remedy
    amplitude = math.sqrt(features.level / baseline.level)
    return f"The record is too short or noisy: the structure moves {amplitude:.2g} times as much as in the baseline."


def _too_little(baseline: Baseline, seen: Examination) -> str:
    settings = baseline.settings
    segments = 1 if settings.method == "fuzzy" else baseline.detector(seen.without).fewest_segments
    needed = max(settings.windows.span(FEWEST_WINDOWS), Windows(settings.segment).span(segments))
    cause = "has too many gaps" if seen.windows_dropped else "is quiet for too much of its length"
    cause = "is too short" if seen.length < needed else cause
    need = f"{needed} unbroken samples ({needed / settings.rate:.3g} s) in which the structure is excited"
    return f"The record {cause}: a verdict needs {need}, and it has {seen.length} in all."
