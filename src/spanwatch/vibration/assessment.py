"""Judge one record against a baseline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from spanwatch.errors import concerning, listing
from spanwatch.numerics.threads import threaded_map
from spanwatch.record import Floats, Record, absent, as_names, positions
from spanwatch.recording import Recording, Stored, opened
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.conditions import Conditions, as_values, for_each, with_conditions_apart
from spanwatch.vibration.decision import Decision
from spanwatch.vibration.long_records import timeline
from spanwatch.vibration.long_records.pooling import BlockSum
from spanwatch.vibration.preprocessing.features import Features
from spanwatch.vibration.preprocessing.matching import matched
from spanwatch.vibration.results import Assessment


def assess(
    baseline: Baseline,
    record: Recording | Stored,
    *,
    channels: Sequence[str] | None = None,
    conditions: Conditions | Any = None,
    modes: bool = True,
) -> Assessment:
    """Say whether the structure has changed since the baseline, where, and how much.

    A long record is assessed block by block, so that a late change shows with its time.

    Parameters
    ----------
    baseline : Baseline
        From `learn_baseline` or `load_baseline`.
    record : Record or RecordFile
        Its channels are matched to the baseline's by name. A faster record is decimated.
    channels : sequence of str, optional
        The only sensors to need and to assess.
    conditions : mapping, pandas series, data frame or ConditionsTable, optional
        The record's measured conditions, in the units that the baseline was learned with. A frame has one row,
        or a `file` column. By default they come from the record's slow channels.
    modes : bool
        Whether to look for the baseline's modes. They do not enter the verdict, and take most of the time for a
        short record.

    Returns
    -------
    Assessment
        The verdict, its reason, and the likeliest locations.

    Examples
    --------
    >>> import spanwatch
    >>> from spanwatch.examples.building import building_record
    >>> baseline = spanwatch.learn_baseline(building_record(floors=4, seed=seed) for seed in range(8))
    >>> found = spanwatch.assess(baseline, building_record({3: 0.3}, floors=4, seed=8))
    >>> found.verdict, found.locations[0].between
    ('damaged', ('floor2', 'floor3'))
    """
    record = opened(record, baseline.rate)
    with concerning(record.source):
        conditions = None if conditions is None else for_each([record.source], conditions)[0]
        with concerning("the baseline"):
            asked = positions(baseline.names if channels is None else as_names(channels), baseline.names)
        unasked, spans = set(range(len(baseline.names))).difference(asked), timeline.spans(record, baseline)
        last = record.rows(*spans[-1])
        if len(spans) == 1:
            found = _judged(baseline, last, unasked, conditions)[0]
        else:
            found = _by_blocks(baseline, record, spans, unasked, conditions)
        if modes and found.score is not None and len(baseline.modes.usual_frequencies):
            found = _with_modes(found, baseline, last, unasked)
    return replace(found, file=record.source)


def _with_modes(found: Assessment, baseline: Baseline, record: Record, unasked: set[int]) -> Assessment:
    """They inform the reader, and do not enter the verdict. A faulty sensor has no part in them."""
    faulty = positions([fault.name for fault in found.faulty_sensors], baseline.names)
    if len(left_out := unasked.union(faulty)) == len(baseline.names):
        return found
    samples = _matched(baseline, record, left_out)[0]
    modes = baseline.modes.found_in(Record(samples, baseline.rate, baseline.names, source=record.source))
    return replace(found, modes=modes, frequencies=baseline.modes.by_track(modes))


def _by_blocks(
    baseline: Baseline,
    recording: Recording,
    spans: list[tuple[int, int]],
    unasked: set[int],
    conditions: Conditions | None,
) -> Assessment:
    """Half the false-alarm rate goes to the blocks, and half to their sum."""
    stated = conditions is not None and bool(baseline.condition_names)
    # One temperature for a whole day says little of its hours. It holds only for their sum.
    each = (baseline.unconditioned if stated else baseline).sharing_false_alarms(2 * len(spans))

    def judge(span: tuple[int, int]) -> tuple[timeline.JudgedBlock, Features | None, dict[int, str]]:
        record = recording.rows(*span)
        found, decision = _judged(each, record, unasked, None if stated else conditions)
        start, level = record.offset - recording.offset, decision.features.level if decision.features else None
        part = timeline.JudgedBlock(found, start, start + record.duration + sum(record.pauses), record.start, level)
        return part, None if found.score is None else decision.features, decision.faults

    parts, pool, whole = [], BlockSum(len(spans)), None
    for part, features, faults in threaded_map(judge, spans):
        parts.append(part)
        if features:
            pool.add(features, faults)
    if summed := pool.largest():
        features, faults = summed
        if stated:
            features = replace(features, conditions=as_values(conditions or {}, baseline.condition_names))
        covering = baseline if len(features.conditions) else baseline.unconditioned
        whole = Decision(covering.sharing_false_alarms(2), unasked).judge_sum(features, faults)
    return timeline.combined(parts, whole, baseline)


def _judged(
    baseline: Baseline, record: Record, unasked: set[int], conditions: Conditions | None
) -> tuple[Assessment, Decision]:
    record = with_conditions_apart(record, absent(baseline.condition_names, baseline.names))
    samples, notes = _matched(baseline, record, unasked)
    if baseline.condition_names and conditions is None and not absent(baseline.condition_names, record.conditions):
        conditions = record.conditions
    if baseline.condition_names and conditions is None:
        notes.append(f"No {listing(baseline.condition_names)} was given, so any seen in the baseline is allowed for.")
        baseline = baseline.unconditioned
    elif conditions and not baseline.condition_names:
        notes.append("The baseline was learned without conditions, so the record's were not used.")
    decision = Decision(baseline, unasked)
    found = decision.judge(samples, as_values(conditions or {}, baseline.condition_names))
    return replace(found, notes=tuple(notes)), decision


def _matched(baseline: Baseline, record: Record, unasked: set[int]) -> tuple[Floats, list[str]]:
    """The samples in the baseline's channel order, with NaN for the sensors not asked for; and notes."""
    sensors = baseline.sensors(unasked)
    fitted = matched(record, [baseline.names[sensor] for sensor in sensors], baseline.rate)
    samples, notes = fitted.samples, list(fitted.notes)
    if foreign := absent(record.names, baseline.names):
        notes.append(f"Not in the baseline, and so not judged: {listing(foreign)}.")
    if not unasked:
        return samples, notes
    padded = np.full((len(samples), len(baseline.names)), np.nan, dtype=samples.dtype)
    padded[:, sensors] = samples
    return padded, [*notes, f"Left out on request: {listing(baseline.names[s] for s in sorted(unasked))}."]
