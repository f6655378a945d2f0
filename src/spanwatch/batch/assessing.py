"""Assess many files."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from spanwatch.batch.mapping import mapper_on
from spanwatch.errors import SpanwatchError
from spanwatch.io.files import PathLike
from spanwatch.io.records import RecordFile
from spanwatch.numerics.threads import BLAS
from spanwatch.vibration.assessment import assess
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.conditions import Conditions, ConditionsByFile, by_file_or_row
from spanwatch.vibration.results import Assessment


def assess_files(
    baseline: Baseline,
    files: Iterable[PathLike | RecordFile],
    *,
    channels: Sequence[str] | None = None,
    conditions: ConditionsByFile | Any = None,
    modes: bool = True,
    scheduler: str | None = None,
) -> Generator[Assessment | SpanwatchError]:
    """Assess many files, on every core or on a Dask cluster.

    Parameters
    ----------
    baseline : Baseline
        What the records are compared with. A file that holds no rate takes its rate.
    files : iterable of paths or RecordFile
        The records.
    channels : sequence of str, optional
        The only sensors to need and to assess.
    conditions : ConditionsTable, data frame or sequence of mappings, optional
        Each file's measured conditions, as for `learn_baseline`.
    modes : bool
        Whether to look for the baseline's modes, as for `assess`.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.

    Yields
    ------
    Assessment or SpanwatchError
        For each file in turn, its assessment, or the error that says why it has none.
    """
    stored = [replace(file, assumed_rate=baseline.rate) for file in RecordFile.each_of(files)]
    sources = [file.source for file in stored]
    given = [None] * len(stored) if conditions is None else by_file_or_row(sources, conditions)
    by_file, rows = (None, given) if isinstance(given, list) else (given, [None] * len(stored))
    job = partial(_assess_file, baseline, channels, by_file, modes)
    with mapper_on(scheduler) as mapped:
        for found in mapped(job, list(zip(stored, rows, strict=True))):
            with BLAS.unrestricted():  # The caller's own work comes here, and may never return.
                yield found


def _assess_file(
    baseline: Baseline,
    channels: Sequence[str] | None,
    by_file: ConditionsByFile | None,
    modes: bool,
    task: tuple[RecordFile, Conditions | None],
) -> Assessment | SpanwatchError:
    file, conditions = task
    try:
        return assess(baseline, file, channels=channels, conditions=by_file or conditions, modes=modes)
    except SpanwatchError as error:
        return error.with_traceback(None)
