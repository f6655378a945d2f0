"""Learn a baseline from many files."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from spanwatch.batch.mapping import mapper_on
from spanwatch.errors import SpanwatchError
from spanwatch.io.files import PathLike
from spanwatch.io.records import RecordFile
from spanwatch.numerics.threads import Mapper
from spanwatch.numerics.windows import evenly
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.baseline.learning import MOST_RECORDS, learn_baseline

_MIXED = 1.1  # times the lowest rate


def learn_from_files(
    files: Iterable[PathLike | RecordFile], *, scheduler: str | None = None, **options: Any
) -> Baseline:
    """Learn a baseline from many files, with only a few blocks in memory at any time.

    Parameters
    ----------
    files : iterable of paths or RecordFile
        Records of the undamaged structure, in order of time.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.
    **options
        Those of `learn_baseline`.

    Returns
    -------
    Baseline
        The same as `learn_baseline` gives for these records.
    """
    with mapper_on(scheduler) as mapped:
        return learn_baseline(_at_own_rates(RecordFile.each_of(files), mapped), mapper=mapped, **options)


def _at_own_rates(files: list[RecordFile], mapped: Mapper) -> list[RecordFile]:
    """A given rate corrects what all the files state. If they state several, it is for those that state none."""
    own = [replace(file, rate=None, assumed_rate=file.rate or file.assumed_rate) for file in files]
    if len(files) < 2 or len({file.rate for file in files}) > 1 or not files[0].rate:
        return files
    rates = list(filter(None, mapped(_rate_of, [own[index] for index in evenly(len(own), MOST_RECORDS)])))
    return own if rates and max(rates) > _MIXED * min(rates) else files


def _rate_of(file: RecordFile) -> float | None:
    try:
        return file.open().rate
    except SpanwatchError:  # It may need the given rate. Otherwise, learning says what is wrong.
        return None
