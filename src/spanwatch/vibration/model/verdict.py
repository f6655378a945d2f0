"""What the members' losses add to a verdict."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from spanwatch.errors import listing
from spanwatch.updating.places import LIKELY
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.examination import Examination
from spanwatch.vibration.model.changes import Change
from spanwatch.vibration.results import Assessment, Verdict

if TYPE_CHECKING:
    from spanwatch.vibration.model.estimator import Explanation

_POOLED_DOUBT = 10
_MENDED = ("clock offset",)  # These are mended before the modes are found.


def change_in(baseline: Baseline, seen: Examination) -> Change | None:
    if not (seen.modes and seen.features):
        return None
    faulty = [sensor for sensor, fault in seen.faults.items() if fault not in _MENDED]
    left_out = np.isin(range(len(baseline.names)), [*faulty, *seen.unasked])
    return baseline.member_estimator.changes.of(seen.modes, left_out, seen.features.conditions)


def with_members(baseline: Baseline, found: Assessment, *, joinable: bool = False) -> Assessment:
    if found.change is None:
        lacking = " Too few of the model's modes were found to estimate the members' losses." * (
            found.score is not None
        )
        return replace(found, members={}, reason=found.reason + lacking)
    explained = baseline.member_estimator.explain(found.change, baseline.settings.seed)
    verdict, reason = _concluded(found, explained, baseline.settings.false_alarm_rate)
    seeing = explained.identifiability
    return replace(
        found,
        verdict=verdict,
        reason=reason,
        locations=found.locations if verdict == "damaged" else (),
        members=explained.members,
        unobservable=seeing.unobservable,
        indistinguishable=seeing.indistinguishable,
        likelihood=explained.posterior.hypothesis.likelihood() if joinable and explained.members else None,
    )


def _concluded(found: Assessment, explained: Explanation, false_alarm_rate: float) -> tuple[Verdict, str]:
    """The first row that holds gives the verdict. The model can add an alarm, but never makes one `healthy`."""
    verdict, before, damage, rivals = found.verdict, found.reason, explained.damage, explained.rivals
    alarm, quiet = verdict == "damaged", verdict in ("healthy", "sensor_fault")
    lost = f"By the model, {explained.finding}."
    pooled = found.change and found.change.records > 1  # Together they show more than any one was judged by.
    # Chance passes a probability far less often than it says. One record has spent its false alarms on the other tests.
    sure = max(1 - false_alarm_rate * (_POOLED_DOUBT if pooled else 1), LIKELY)
    rival_won = rivals and not explained.lost and damage < LIKELY
    faulty = listing(f"{fault.name} ({fault.fault})" for fault in found.faulty_sensors)
    rows: list[tuple[object, Verdict, str]] = [
        (quiet and pooled and not explained.members, "inconclusive", f"The modes have changed a little. {lost}"),
        (not explained.members, verdict, f"{before} {lost}"),
        (rival_won and not quiet, "inconclusive", f"{before} Likelier than damage: {rivals}."),
        (quiet and damage >= sure, "damaged", f"The modes have changed. {lost}" + f" Check {faulty}." * bool(faulty)),
        (quiet and rival_won, verdict, f"{before} {lost}"),
        (
            quiet and explained.lost,
            verdict,
            f"{before} The modes hint that {explained.lost} (probability {damage:.2f}).",
        ),
        ((damage > 0.5 or rivals) and not quiet, verdict, f"{before} {lost}"),
        (alarm, verdict, f"{before} The modes alone have changed too little to name a member."),
        (True, verdict, before),
    ]
    return next((verdict, reason) for holds, verdict, reason in rows if holds)
