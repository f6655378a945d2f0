"""Read a vibration record from a text table or a NumPy file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spanwatch.errors import FileError, RecordError, concerning, listing
from spanwatch.io.contents import Contents
from spanwatch.io.files import PathLike
from spanwatch.record import Record, checked_rate

_RATE_DISAGREEMENT = 0.01


def read(
    path: PathLike,
    rate: float | None = None,
    channels: Sequence[str] | None = None,
    *,
    assumed_rate: float | None = None,
) -> Record:
    """Read a record, and note in it whatever was skipped or changed.

    The rate is `rate`, or else the file's own, or else `assumed_rate`: it is never guessed. `channels`
    picks sensors by name, in that order.
    """
    with concerning(path):
        contents = _contents(Path(path))
        chosen, origin = _rate(contents, rate, assumed_rate)
        notes = (*contents.notes, f"The rate of {chosen:g} Hz {origin}.")
        record = Record(
            contents.samples,
            chosen,
            contents.names,
            contents.units,
            breaks=contents.breaks,
            source=str(path),
            notes=notes,
        )
        return record if channels is None else record.select(channels)


def _contents(path: Path) -> Contents:
    with path.open("rb") as file:
        if file.read(6) == np.lib.format.MAGIC_PREFIX:
            return _array_contents(path)
    from spanwatch.io.text_record import table_contents  # Polars is slow to import.

    return table_contents(path)


def _array_contents(path: Path) -> Contents:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, SyntaxError) as error:
        raise FileError(
            f"it is cut short, or holds more than plain numbers ({error}). Save a samples × channels array again."
        ) from None
    if array.ndim == 2 and array.shape[1] > max(array.shape[0], 64):
        raise RecordError(f"it has {array.shape[0]} samples of {array.shape[1]} channels. Save its transpose.")
    return Contents(array)


def _rate(contents: Contents, given: float | None, assumed: float | None) -> tuple[float, str]:
    """The rate, and the end of a sentence on where it came from."""
    if given is not None:
        if contents.timed_rate and abs(checked_rate(given) / contents.timed_rate - 1) > _RATE_DISAGREEMENT:
            raise RecordError(
                f"its time column gives {contents.timed_rate:g} Hz, but the rate was given as {given:g} Hz. "
                "Leave out --rate, or remove the column if it is wrong."
            )
        return given, "was given"
    if contents.timed_rate:
        return contents.timed_rate, "comes from the time column"
    if contents.stated_rate:
        return contents.stated_rate, "comes from the header"
    if assumed is not None:
        return assumed, "is assumed from the baseline, as the file holds none"
    unusable = f" (the unit of {listing(contents.axes)} is not known)" if contents.axes else ""
    raise RecordError(f"it holds no sampling rate{unusable}. Give it with --rate HZ, or rate= in Python.")
