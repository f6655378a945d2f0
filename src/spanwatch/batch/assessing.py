"""Assess many files."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from spanwatch.batch.mapping import mapper_on
from spanwatch.errors import SpanwatchError
from spanwatch.io.files import PathLike
from spanwatch.io.records import RecordFile
from spanwatch.vibration.assessment import assess
from spanwatch.vibration.baseline.baseline import Baseline
from spanwatch.vibration.results import Assessment

if TYPE_CHECKING:
    from spanwatch.io.tables.conditions import ConditionsTable


def assess_files(
    baseline: Baseline,
    files: Iterable[PathLike | RecordFile],
    *,
    channels: Sequence[str] | None = None,
    conditions: "ConditionsTable | None" = None,
    scheduler: str | None = None,
) -> Generator[Assessment | SpanwatchError, None, None]:
    """For each file in turn, its assessment, or else the error that says why it has none."""
    tasks = [replace(RecordFile.of(file), assumed_rate=baseline.rate) for file in files]
    with mapper_on(scheduler) as mapped:
        yield from mapped(partial(_assess_file, baseline, channels, conditions), tasks)


def _assess_file(
    baseline: Baseline, channels: Sequence[str] | None, conditions: "ConditionsTable | None", file: RecordFile
) -> Assessment | SpanwatchError:
    try:
        return assess(
            baseline, file.open(), channels=channels, conditions=conditions.of(file.source) if conditions else None
        )
    except SpanwatchError as error:
        return error.with_traceback(None)
