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
    """As `learn_baseline`, whose `options` it takes, but only a few blocks are in memory at any time."""
    with mapper_on(scheduler) as mapped:
        return learn_baseline(list(map(RecordFile.of, files)), mapper=mapped, **options)
