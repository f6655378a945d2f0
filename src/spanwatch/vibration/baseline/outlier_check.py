"""The outlier check: find the records of a new baseline that are unlike the others."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from spanwatch.errors import listing
from spanwatch.record import Mask
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.baseline.training_set import ENOUGH_RECORDS, FEWEST_BLOCKS
from spanwatch.vibration.detection.evidence import Evidence
from spanwatch.vibration.results import whereabouts

_UNLIKE = 1.5  # times the threshold: a record to look at
_FOREIGN = 3.0  # times the threshold: a record that would teach the baseline to overlook damage
_FEWEST_TO_JUDGE = 3  # records
_MANY, _SUSPECTS = 10, 3  # records. Among fewer, one that is unlike the others blinds the baseline.
_EARLY, _LATE = 12, 3  # blocks


def without_outliers(baseline: Baseline, sources: Sequence[str]) -> tuple[Baseline, list[str]]:
    """The baseline less any record that is grossly unlike the rest, and what its user should know."""
    notes, rate = [], baseline.settings.false_alarm_rate
    if baseline.settings.method == "neighbours":
        odd = _against_the_rest(baseline)
        gross = _FOREIGN if baseline.healthy.records >= _MANY else 1
        foreign = [o for o, each in odd.items() if _is_damage(each) and each.score > gross * each.threshold]
        if foreign:
            baseline = baseline.where(~np.isin(baseline.healthy.origins, foreign))
            names = listing(sources[origin] for origin in foreign)
            notes.append(f"Left out, being grossly unlike the other records: {names}. Check what happened then.")
        if unlike := [origin for origin in odd if origin not in foreign]:
            names = listing(sources[origin] for origin in unlike)
            notes.append(
                f"Unlike the other records: {names}. If nothing was wrong, add more like it; if not, leave it out."
            )
        if place := _changed_midway(baseline):
            notes.append(
                f"The end differs from the start, {place}. If that was damage, this baseline will "
                "overlook it: learn from the earlier records alone."
            )
        if weak := baseline.detector().weak_places():
            notes.append(
                f"Damage would be hardest to see {whereabouts(weak[:3]).removeprefix('most ')}. The records differ "
                "there, as they would if some were damaged, or else those sensors show little."
            )
    if (records := baseline.healthy.records) < ENOUGH_RECORDS:
        notes.append(
            "So few records show little of how the undamaged structure varies from day to day. The threshold "
            "is raised for that, but the false-alarm rate only holds in conditions like theirs."
        )
    elif records * rate < 0.5:
        notes.append(
            f"{records} records are too few to confirm a false-alarm rate of {rate:g}, so the threshold is "
            f"extrapolated from their scatter. It takes {ceil(0.5 / rate)} or more."
        )
    return baseline, notes


def _is_damage(evidence: Evidence) -> bool:
    """Unusual weather or excitation is what a baseline should hold."""
    return evidence.shift is None and not evidence.contradicted


def _against_the_rest(baseline: Baseline) -> dict[int, Evidence]:
    """By origin: the records that are unlike a baseline without any of them."""
    if (records := baseline.healthy.records) < _FEWEST_TO_JUDGE:
        return {}
    detector, origins = baseline.detector(), np.array(baseline.healthy.origins)
    oddest = np.argsort(-(oddities := detector.oddities())).tolist()
    # The scatter of a few records says little, so each suspect is left out in turn.
    groups = [[origin] for origin in oddest[:_SUSPECTS]] if records < _MANY else []
    groups += [[o for o in oddest[: records // 5] if oddities[o] > _UNLIKE * detector.threshold()], detector.minority()]

    def is_odd(found: Evidence) -> bool:
        """The limits of a few records are wide, so any local change that passes them counts."""
        return found.score > _UNLIKE * found.threshold or (records < _MANY and found.localised)

    trials = []
    for group in filter(None, dict.fromkeys(tuple(sorted(group)) for group in groups)):
        weighed = _weighed(baseline, [origins == origin for origin in group], ~np.isin(origins, group))
        trials.append({o: each for o, each in zip(group, weighed, strict=True) if each and is_odd(each)})
    return max(
        trials, key=lambda odd: sum(_is_damage(each) + each.score / each.threshold for each in odd.values()), default={}
    )


def _changed_midway(baseline: Baseline) -> str:
    """Where the last blocks all differ clearly from the first, if that is one place. Seasons act everywhere."""
    blocks, places = np.arange(len(baseline.healthy.blocks)), set()
    for each in _weighed(
        baseline, [blocks == late for late in blocks[-_LATE:]], blocks < min(len(blocks) // 2, _EARLY)
    ):
        if not (each and each.localised and each.score > _FOREIGN * each.threshold):
            return ""
        places.add(each.places[0].between)
    return whereabouts(places) if len(places) == 1 else ""


def _weighed(baseline: Baseline, tested: list[Mask], learned: Mask) -> list[Evidence | None]:
    """Some sets of its blocks against a baseline of others, if those are enough."""
    if not tested or learned.sum() < FEWEST_BLOCKS:
        return [None] * len(tested)
    detector, parts = baseline.where(learned).detector(), map(baseline.where, tested)
    return [detector.weigh(part.healthy.pooled, detector.modal_change(part.modes)) for part in parts]
