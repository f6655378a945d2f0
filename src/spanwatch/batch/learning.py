"""Learn a baseline from many files."""

from collections.abc import Iterable
from typing import Any

from spanwatch.batch.mapping import mapper_on
from spanwatch.io.files import PathLike
from spanwatch.io.records import RecordFile
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.baseline.learning import learn_baseline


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
        return learn_baseline(RecordFile.each_of(files), mapper=mapped, **options)
