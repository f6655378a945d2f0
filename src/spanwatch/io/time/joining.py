"""Put channels that were recorded apart side by side, by their times."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from spanwatch.errors import RecordError, listing
from spanwatch.numerics.resampling import at_rate, interpolated
from spanwatch.record import Floats, Record, name_key
from spanwatch.recording import opened

_SLOW = 0.1  # of the fastest rate
_IN_STEP = 0.05  # of a sample


def join(records: Sequence[Record], *, same_start: bool = False) -> Record:
    """Put the channels of several records side by side, over the time that they share.

    Records at a tenth of the fastest rate or less become slow channels. The others are brought to the lowest
    rate among them.

    Parameters
    ----------
    records : sequence of Record
        Each needs a `start`, unless `same_start` is set.
    same_start : bool, optional
        Whether records that hold no start time begin together.

    Returns
    -------
    Record
        One record of all the channels.
    """
    if not records:
        raise RecordError("there is nothing to join. Give at least one record.")
    records = [opened(record).rows(0) for record in records]
    fastest = max(record.rate for record in records)
    fast = [record for record in records if record.rate > _SLOW * fastest * (1 + 1e-6)]
    slow = [record for record in records if record not in fast]
    notes = []
    if untimed := [record.source for record in fast if record.start is None and len(fast) > 1]:
        if not same_start:
            raise RecordError(
                f"{listing(untimed)} holds no date and time, so it cannot be joined by time. "
                "If the records begin together, say so with `same_start=`."
            )
        fast = [replace(record, start=None) for record in fast]
    rate = min(record.rate for record in fast)
    fast = [at_rate(record, rate) for record in fast]
    joined = _side_by_side(fast, rate) if len(fast) > 1 else fast[0]
    if slow:
        notes.append(f"Kept as slow channels, not as sensors: {listing(name for one in slow for name in one.names)}.")
    return replace(
        joined,
        slow=(*slow, *(inner for record in records for inner in record.slow)),
        source="+".join(dict.fromkeys(record.source for record in records)),
        notes=tuple(dict.fromkeys([*(note for record in fast for note in record.notes), *joined.notes, *notes])),
    )


def _side_by_side(records: Sequence[Record], rate: float) -> Record:
    start = max((record.start for record in records if record.start), default=None)
    times = [
        record.times - ((start - record.start).total_seconds() if start and record.start else 0) for record in records
    ]
    # The record that begins last sets the instants, so that one at least is left as it was recorded.
    leader = times[int(np.argmax([own[0] for own in times]))]
    shared = leader[leader <= min(own[-1] for own in times) + _IN_STEP / rate]
    if not len(shared):
        sources = listing(dict.fromkeys(record.source for record in records))
        raise RecordError(f"the channels of {sources} share no interval of time. Check their clocks and time zones.")
    placed = [_at_times(record, own, shared) for record, own in zip(records, times, strict=True)]
    lost = np.diff(shared) - 1 / rate
    breaks = np.flatnonzero(lost > 0.5 / rate)
    notes = []
    if any(len(record.samples) > len(shared) for record in records):
        notes.append(f"The channels were cut to the {len(shared) / rate:.6g} s that they share.")
    if moved := [name for record, (_, out) in zip(records, placed, strict=True) if out for name in record.names]:
        notes.append(f"Interpolated to the instants of the other channels: {listing(moved)}.")
    return Record(
        np.hstack([samples for samples, _ in placed]),
        rate,
        _distinct_names(records),
        [unit for record in records for unit in record.units],
        breaks=(breaks + 1).tolist(),
        pauses=lost[breaks].tolist(),
        start=start,
        notes=notes,
    )


def _at_times(record: Record, own: Floats, wanted: Floats) -> tuple[Floats, bool]:
    """Its samples at the wanted times, and whether they had to be interpolated."""
    nearest = np.minimum(np.searchsorted(own, wanted - 0.5 / record.rate), len(own) - 1)
    offsets = np.abs(own[nearest] - wanted) * record.rate
    present = offsets <= 0.5 + _IN_STEP
    if (offsets[present] <= _IN_STEP).all():
        return np.where(present[:, None], record.samples[nearest], np.nan), False
    marked = np.insert(own, record.breaks, own[list(record.breaks)] - 0.5 / record.rate)
    return interpolated(marked, record.with_marked_breaks().samples, wanted), True


def _distinct_names(records: Sequence[Record]) -> list[str]:
    """A name that several files share gets its file's in front."""
    counts = Counter(name_key(name) for record in records for name in record.names)
    return [
        name if counts[name_key(name)] == 1 else f"{PurePath(record.source).stem}/{name}"
        for record in records
        for name in record.names
    ]
