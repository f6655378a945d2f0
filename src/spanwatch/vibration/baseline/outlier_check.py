"""The outlier check: find the records of a new baseline that are unlike the others."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from spanwatch.errors import listing
from spanwatch.record import Floats
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.baseline.training_set import ENOUGH_RECORDS, FEWEST_BLOCKS
from spanwatch.vibration.confounders import uniform_shift

_UNLIKE = 1.5  # times the threshold: a record to look at
_FOREIGN = 3.0  # times the threshold: a record that would teach the baseline to overlook damage
_FEWEST_TO_JUDGE = 8  # records
_EARLY, _LATE = 12, 3  # blocks


def without_outliers(baseline: Baseline, sources: Sequence[str]) -> tuple[Baseline, list[str]]:
    """The baseline less any record that is grossly unlike the rest, and what its user should know."""
    notes, rate = [], baseline.settings.false_alarm_rate
    if baseline.settings.method == "neighbours" and baseline.healthy.records >= _FEWEST_TO_JUDGE:
        origins, ratios = np.array(baseline.healthy.origins), _against_the_rest(baseline)
        foreign = np.isin(origins, origins[ratios > _FOREIGN])
        if foreign.any():
            baseline = baseline.with_blocks(baseline.healthy.where(~foreign))
            names = listing(sources[origin] for origin in np.unique(origins[foreign]))
            notes.append(f"Left out, being grossly unlike the other records: {names}. Check what happened then.")
        if unlike := np.unique(origins[(ratios > _UNLIKE) & ~foreign]).tolist():
            names = listing(sources[origin] for origin in unlike)
            notes.append(
                f"Unlike the other records: {names}. If nothing was wrong, add more like it; if not, leave it out."
            )
    if baseline.settings.method == "neighbours" and (place := _changed_midway(baseline)):
        notes.append(
            f"The end differs from the start, most between {place}. If that was damage, this baseline will "
            "overlook it: learn from the earlier records alone."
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


def _changed_midway(baseline: Baseline) -> str:
    """Where the last blocks all differ clearly from the first, if that is one place. Seasons act everywhere."""
    healthy = baseline.healthy
    early = np.arange(len(healthy.blocks)) < min(len(healthy.blocks) // 2, _EARLY)
    if early.sum() < FEWEST_BLOCKS:
        return ""
    start, places = baseline.with_blocks(healthy.where(early)), set()
    for block in healthy.blocks[-_LATE:]:
        found = start.detector().score(block)
        if not found or not found.localised or found.score < _FOREIGN * found.threshold:
            return ""
        if uniform_shift(start, frozenset(), block, found):
            return ""
        places.add(baseline.layout.named_pairs[found.pair_scores.argmax()])
    return " and ".join(places.pop()) if len(places) == 1 else ""


def _against_the_rest(baseline: Baseline) -> Floats:
    """Each odd block's score over the threshold, against a baseline without any of them. Zero for the others."""
    healthy, detector = baseline.healthy, baseline.detector()
    origins, oddities = np.array(healthy.origins), detector.oddities()
    oddest = np.argsort(-oddities)[: len(origins) // 5]
    odd = np.isin(origins, origins[oddest[oddities[oddest] > _UNLIKE * detector.threshold]])
    ratios = np.zeros(len(origins))
    if odd.any() and np.sum(~odd) >= FEWEST_BLOCKS:
        clean = baseline.with_blocks(healthy.where(~odd)).detector()
        for index in np.flatnonzero(odd).tolist():
            if evidence := clean.score(healthy.blocks[index]):
                ratios[index] = evidence.score / clean.threshold
    return ratios
