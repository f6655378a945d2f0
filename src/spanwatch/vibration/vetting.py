"""Check a new baseline against itself."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from spanwatch.errors import listing
from spanwatch.vibration.baseline import Baseline
from spanwatch.vibration.healthy import ENOUGH_RECORDS

_UNLIKE = 1.25  # times the threshold: a record to look at
_FOREIGN = 3.0  # times the threshold: a record that would teach the baseline to overlook damage
_FEWEST_TO_JUDGE = 8  # records


def vetted(baseline: Baseline, sources: Sequence[str]) -> tuple[Baseline, list[str]]:
    """The baseline less any record that is grossly unlike the rest, and what its user should know."""
    notes, records, rate = [], baseline.healthy.records, baseline.settings.false_alarm_rate
    if baseline.settings.method == "neighbours":
        origins, detector = np.array(baseline.healthy.origins), baseline.detector()
        ratios = detector.held_out_scores / detector.threshold
        foreign = np.isin(origins, origins[ratios > _FOREIGN]) & (records >= _FEWEST_TO_JUDGE)
        if foreign.any() and foreign.mean() <= 0.2:
            baseline = replace(baseline, healthy=baseline.healthy.where(~foreign))
            names = listing(sources[origin] for origin in np.unique(origins[foreign]))
            notes.append(
                f"Left out, being grossly unlike the other records: {names}. Check the sensors and the structure then."
            )
            ratios[foreign] = 0
        if unlike := np.unique(origins[ratios > _UNLIKE]).tolist():
            what = "Unlike the other records" if records > 1 else "In part unlike itself"
            names = listing(sources[origin] for origin in unlike)
            notes.append(
                f"{what}: {names}. If the structure and the sensors were sound, add more like it; if not, leave it out."
            )
    if records < ENOUGH_RECORDS:
        notes.append(
            "So few records show little of how the sound structure varies from day to day. The threshold "
            "is raised for that, but the false-alarm rate only holds in conditions like theirs."
        )
    elif records * rate < 0.5:
        notes.append(
            f"{records} records are too few to confirm a false-alarm rate of {rate:g}, so the threshold is "
            f"extrapolated from their scatter. It takes {ceil(0.5 / rate)} or more."
        )
    return baseline, notes
