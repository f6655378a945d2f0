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
from spanwatch.vibration.decision import decided
from spanwatch.vibration.examination import Examination, examined
from spanwatch.vibration.long_records import timeline
from spanwatch.vibration.long_records.pooling import BlockSum
from spanwatch.vibration.model.changes import Change
from spanwatch.vibration.model.verdict import change_in, with_members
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
        Whether to look for the baseline's modes even where the verdict does not need them. They take most of the
        time for a short record.

    Returns
    -------
    Assessment
        The verdict, its reason, and the likeliest locations. If the baseline has a model, also each member's loss.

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
        unasked, spans = frozenset(range(len(baseline.names))).difference(asked), timeline.spans(record, baseline)
        if len(spans) == 1:
            found = _decided(*_examined(baseline, record.rows(*spans[0]), unasked, conditions, modes))
        else:
            found = _by_blocks(baseline, record, spans, unasked, conditions, modes)
        if baseline.model:
            found = with_members(baseline, found)
    return replace(found, file=record.source)


def _decided(baseline: Baseline, seen: Examination, sharing: int = 1) -> Assessment:
    found = decided(baseline, seen, sharing)
    return replace(found, change=change_in(baseline, seen)) if baseline.model else found


def _by_blocks(
    baseline: Baseline,
    recording: Recording,
    spans: list[tuple[int, int]],
    unasked: frozenset[int],
    conditions: Conditions | None,
    modes: bool,
) -> Assessment:
    """Half the false-alarm rate goes to the blocks, and half to their sum. The modes are those of the last block."""
    stated = conditions is not None and bool(baseline.condition_names)
    # One temperature for a whole day says little of its hours. It holds only for their sum.
    each, own = (baseline.unconditioned, None) if stated else (baseline, conditions)

    def judge(span: tuple[int, int]) -> tuple[timeline.JudgedBlock, Examination]:
        record = recording.rows(*span)
        covering, seen = _examined(each, record, unasked, own, modes and span == spans[-1])
        start = record.offset - recording.offset
        end = start + record.duration + sum(record.pauses)
        return timeline.JudgedBlock(_decided(covering, seen, 2 * len(spans)), start, end, record.start), seen

    parts, pool, whole = [], BlockSum(len(spans)), None
    for part, seen in threaded_map(judge, spans):
        parts.append(part)
        if part.found.score is not None:
            pool.add(seen)
    if (summed := pool.largest()) and (features := summed.features):
        if stated:
            features = replace(features, conditions=as_values(conditions or {}, baseline.condition_names))
        covering = baseline if len(features.conditions) else baseline.unconditioned
        whole = decided(covering, replace(summed, features=features), 2)
    last, found = parts[-1].found, timeline.combined(parts, whole, baseline)
    since = (
        part.found for part, block in zip(parts, found.stretches, strict=True) if block.start >= (found.onset or 0)
    )
    change = Change.mean_of([each.change for each in since if each.change])
    return replace(found, modes=last.modes, frequencies=last.frequencies, change=change)


def _examined(
    baseline: Baseline, record: Record, unasked: frozenset[int], conditions: Conditions | None, modes: bool
) -> tuple[Baseline, Examination]:
    """With the baseline that covers the record, given what is known of its conditions."""
    record = with_conditions_apart(record, absent(baseline.condition_names, baseline.names))
    samples, notes = _matched(baseline, record, unasked)
    if baseline.condition_names and conditions is None and not absent(baseline.condition_names, record.conditions):
        conditions = record.conditions
    if baseline.condition_names and conditions is None:
        notes.append(f"No {listing(baseline.condition_names)} was given, so any seen in the baseline is allowed for.")
        baseline = baseline.unconditioned
    elif conditions and not baseline.condition_names:
        notes.append("The baseline was learned without conditions, so the record's were not used.")
    seen = examined(
        baseline, samples, as_values(conditions or {}, baseline.condition_names), unasked, modes or bool(baseline.model)
    )
    return baseline, replace(seen, notes=(*notes, *seen.notes))


def _matched(baseline: Baseline, record: Record, unasked: frozenset[int]) -> tuple[Floats, list[str]]:
    """The samples in the baseline's channel order, with NaN for the sensors not asked for; and notes."""
    sensors = baseline.layout.without(unasked).sensors
    fitted = matched(record, [baseline.names[sensor] for sensor in sensors], baseline.rate)
    samples, notes = fitted.samples, list(fitted.notes)
    notes += [f"{name} is not judged, as it was {why} in the baseline." for name, why in baseline.left_out.items()]
    if foreign := absent(record.names, [*baseline.names, *baseline.left_out]):
        notes.append(f"Not in the baseline, and so not judged: {listing(foreign)}.")
    if not unasked:
        return samples, notes
    padded = np.full((len(samples), len(baseline.names)), np.nan, dtype=samples.dtype)
    padded[:, sensors] = samples
    return padded, [*notes, f"Left out on request: {listing(baseline.names[s] for s in sorted(unasked))}."]
