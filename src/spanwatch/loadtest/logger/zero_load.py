"""Which holds of a record are unloaded. Where that is in doubt, the user is asked."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from spanwatch.errors import RecordError, SettingError, listing
from spanwatch.loadtest.logger.results import IF_CRAWL, Span, spans_text
from spanwatch.record import Floats, Mask

# As shares of the record's largest move:
_NO_LOAD = 0.03
_RETURNED = 0.06  # drift and set may leave the gauges this far from the last zero
LOADED = 0.2  # between the two, a hold may be a light load or a large set


def at_times(spans: Sequence[Span], times: Sequence[float]) -> Mask:
    starts, ends = np.transpose(spans)
    # A hold's ends are trimmed, so a time just outside still means that hold.
    outside = np.maximum(starts - np.c_[times], np.c_[times] - ends) / (ends - starts)
    if strays := [f"{time:g}" for time, row in zip(times, outside, strict=True) if not row.min() < 0.5]:
        raise SettingError(f"no hold is at {listing(strays)} s. Give times within the holds: {spans_text(spans)}.")
    return np.isin(np.arange(len(spans)), outside.argmin(axis=1))


def by_load(spans: Sequence[Span], loads: Floats) -> Mask:
    unloaded = np.abs(loads) <= _NO_LOAD * np.fmax.reduce(np.abs(loads))
    if not unloaded.any():
        raise _doubt(f"the load never rests at zero: it reads {listing(f'{load:.4g}' for load in loads)}", spans)
    return np.asarray(unloaded)


def by_gauges(spans: Sequence[Span], levels: Floats) -> Mask:
    """`levels` is holds × gauges, with the largest move near 1.

    The unloaded state is one that no other outnumbers, and that either reads zero, or begins and ends the record.
    """
    sizes = np.linalg.norm(levels, axis=1)
    tared = sizes.min() < _RETURNED
    anchor = int(np.argmax(sizes < min(_RETURNED, float(sizes.min()) + _NO_LOAD))) if tared else 0
    distances = _from_last_zero(levels, anchor)
    sides = np.r_[np.inf, distances, np.inf]
    nearest = (distances <= sides[:-2]) & (distances <= sides[2:])
    unloaded = nearest & (distances < _RETURNED)
    if unsure := list(compress(spans, nearest & ~unloaded & (distances < LOADED))):
        raise _doubt(f"{spans_text(unsure)} may be a light load, or a zero that moved", spans)
    if not tared and not unloaded[-1]:
        raise _doubt("the gauges never read zero, and do not end where they began", spans)
    if max(np.sum(np.linalg.norm(levels - level, axis=1) < _NO_LOAD) for level in levels) > unloaded.sum():
        raise _doubt(f"the gauges return to another state more often than to {spans_text([spans[anchor]])}", spans)
    return np.asarray(unloaded)


def _from_last_zero(levels: Floats, anchor: int) -> Floats:
    """Drift adds up, so each hold is compared with the nearest zero on the way from the anchor."""
    distances = np.zeros(len(levels))
    for way in (range(anchor + 1, len(levels)), range(anchor - 1, -1, -1)):
        zero, previous = levels[anchor], 0.0
        for hold in way:
            distances[hold] = np.linalg.norm(levels[hold] - zero)
            if distances[hold] < min(_RETURNED, previous):
                zero = levels[hold]
            previous = distances[hold]
    return distances


def _doubt(cause: str, spans: Sequence[Span]) -> RecordError:
    return RecordError(
        f"the zero is in doubt, since {cause}. The holds are at {spans_text(spans)}. "
        f"Give a time within each unloaded one, with `unloaded=`. {IF_CRAWL}"
    )
