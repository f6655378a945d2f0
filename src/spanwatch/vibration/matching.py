"""Bring a record to the baseline's channels and rate."""

from collections.abc import Collection, Sequence

from spanwatch.errors import RecordError, listing
from spanwatch.numerics.resampling import at_rate
from spanwatch.record import Record, name_key


def matched(record: Record, names: Sequence[str], rate: float) -> Record:
    """These channels in this order, at this rate, with a gap at each break in time."""
    if missing := absent(names, record.names):
        foreign = absent(record.names, names)
        hint = f"It has {listing(foreign)} instead. " if foreign else ""
        raise RecordError(
            f"the baseline's channel {listing(missing)} is missing. {hint}"
            "Restore the baseline's names, or name the remaining sensors with --channels."
        )
    return at_rate(record.select(names), rate).with_marked_breaks()


def absent(names: Sequence[str], among: Collection[str]) -> list[str]:
    known = set(map(name_key, among))
    return [name for name in names if name_key(name) not in known]
