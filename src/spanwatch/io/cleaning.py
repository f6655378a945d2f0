"""Numbers that stand for a missing sample, and channels that are sampled only now and then."""

from dataclasses import replace

import numpy as np

from spanwatch.errors import listing
from spanwatch.record import Floats, Mask, Record

_MARKS = (
    -999.0,
    -999.9,
    -999.99,
    -6999.0,
    -7999.0,
    -9999.0,
    -9999.9,
    -9999.99,
    -99999.0,
    -999999.0,
    -1e6,
    -9999999.0,
    -(2.0**31),
)
_OVERFLOW = 9e36  # Instruments write 9.9e37 for a value out of range, and NetCDF fills with 9.97e36.
_SUM_OF_MARKS = -999_000
_BLOCK = 10_000  # Past this, BLAS would wake its threads.


def without_marks(record: Record) -> Record:
    """A mark counts only far outside the channel's other values, since a raw count can be -9999 too."""
    samples = record.samples
    flat = samples.ravel(order="K") if samples.flags.forc else samples  # Neither is a copy.
    with np.errstate(over="ignore", invalid="ignore"):
        # Blocks whose squares sum to less than a mark's hold none, and one pass of BLAS clears most records.
        blocks = map(np.ravel, np.array_split(flat, 1 + flat.size // _BLOCK))
        if all(block @ block < _MARKS[0] ** 2 for block in blocks):
            return record
    lowest, highest = np.fmin.reduce(samples, axis=0), np.fmax.reduce(samples, axis=0)
    suspects = np.isin(lowest, np.array(_MARKS, samples.dtype)) | (lowest < _SUM_OF_MARKS) | (highest > _OVERFLOW)
    found = {at: gone for at in np.flatnonzero(suspects).tolist() if (gone := _marked(samples[:, at])).any()}
    if not found:
        return record
    listed = [f"{samples[gone, at][0]:.9g} in {record.names[at]} ({gone.sum()}×)" for at, gone in found.items()]
    samples = samples.copy(order="K")
    for at, gone in found.items():
        samples[gone, at] = np.nan
    return replace(record, samples=samples, notes=(*record.notes, f"Read as missing: {listing(listed)}."))


def _marked(values: Floats) -> Mask:
    huge, marked = np.abs(values) > _OVERFLOW, np.isin(values, np.array(_MARKS, values.dtype))
    # A channel that the logger computes adds marks to each other, and to readings.
    summed = (values < _SUM_OF_MARKS) & (np.abs(np.where(huge, 0, values) / 1e6 % 1 - 0.5) > 0.499)
    others = values[~(huge | marked | summed | np.isnan(values))]
    if len(others):
        marked |= summed & (others.min() > _SUM_OF_MARKS / 10)
        marked &= values < others.min() - np.ptp(others) / 2
    return np.asarray(marked | (huge & np.isfinite(values)))


def with_sparse_as_slow(record: Record) -> Record:
    """A column that is filled only every so many rows, as temperature often is, is no faulty sensor."""
    sparse = np.flatnonzero(np.isnan(record.samples[:10]).sum(axis=0) >= 8)
    strides = {record.names[at]: (at, stride) for at in sparse if (stride := _stride(record.samples[:, at]))}
    if not strides or len(strides) == len(record.names):
        return record
    slow = [
        Record(record.samples[np.isfinite(record.samples[:, at]), at], record.rate / stride, [name], [record.units[at]])
        for name, (at, stride) in strides.items()
    ]
    return replace(
        record.select([name for name in record.names if name not in strides]),
        slow=(*record.slow, *slow),
        notes=(*record.notes, f"Kept as slow channels, not as sensors: {listing(strides)}."),
    )


def _stride(values: Floats) -> float | None:
    steps = np.diff(np.flatnonzero(np.isfinite(values)))
    regular = len(steps) > 1 and steps.min() >= 5 and np.ptp(steps) <= 1 + 0.2 * steps.mean()
    return float(steps.mean()) if regular else None
