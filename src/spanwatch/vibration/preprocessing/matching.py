"""Bring a record to the baseline's channels and rate."""

from collections.abc import Sequence

from spanwatch.errors import RecordError, listing
from spanwatch.numerics.resampling import at_rate
from spanwatch.record import Record, absent, same_rate


def matched(record: Record, names: Sequence[str], rate: float) -> Record:
    """These channels in this order, at this rate, with a gap at each break in time."""
    if missing := absent(names, record.names):
        foreign = absent(record.names, names)
        hint = f"It has {listing(foreign)} instead. " if foreign else ""
        raise RecordError(
            f"the baseline's channel {listing(missing)} is missing. {hint}"
            "Restore the baseline's names, or name the remaining sensors with `channels=`."
        )
    if record.rate < rate and not same_rate(record.rate, rate):
        raise RecordError(
            f"it is sampled at {record.rate:g} Hz, and the baseline at {rate:g} Hz. "
            f"Record at {rate:g} Hz or faster, or learn a baseline at {record.rate:g} Hz."
        )
    return at_rate(record.select(names), rate).with_marked_breaks()
