"""Identify and track the modes of many files."""

import math
from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import Any

from spanwatch.batch.mapping import mapper_on
from spanwatch.errors import SpanwatchError, concerning, listing
from spanwatch.io.column_names import weather_channels
from spanwatch.io.files import PathLike
from spanwatch.io.records import RecordFile
from spanwatch.modal.identification import identify_modes
from spanwatch.modal.results import IdentifiedModes
from spanwatch.modal.sensors import Sensors
from spanwatch.modal.tracking import track_modes
from spanwatch.numerics.threads import BLAS
from spanwatch.record import Record, absent
from spanwatch.recording import Recording
from spanwatch.vibration.conditions import Conditions, ConditionsByFile, by_file_or_row

_HEAD_ROWS = 2000


def identify_files(
    files: Iterable[PathLike | RecordFile],
    *,
    band: Sequence[float] | None = None,
    sensors: Sensors | Any = None,
    conditions: ConditionsByFile | Any = None,
    diagrams: bool = True,
    scheduler: str | None = None,
) -> Generator[IdentifiedModes | SpanwatchError]:
    """Identify and track the modes of many files, on every core or on a Dask cluster.

    Channels of temperature, humidity and wind are taken as conditions, unless they were chosen as sensors.

    Parameters
    ----------
    files : iterable of paths or RecordFile
        The records of one structure, best in order of time.
    band : (float, float), optional
        The lowest and the highest frequency of interest, in Hz.
    sensors : Sensors or data frame, optional
        The sensors table. A file with a channel that it lacks is refused.
    conditions : ConditionsTable, data frame or sequence of mappings, optional
        Each file's measured conditions, as for `learn_baseline`. They join each result's `conditions`.
    diagrams : bool, optional
        Whether the results keep their `poles` and `fdd`, which take most of their memory.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then read the files.

    Yields
    ------
    IdentifiedModes or SpanwatchError
        For each file in turn, its modes with their `tracks` set, or the error that says why it has none.
    """
    stored = RecordFile.each_of(files)
    given = [{}] * len(stored) if conditions is None else by_file_or_row([file.source for file in stored], conditions)
    by_file, rows = (None, given) if isinstance(given, list) else (given, [{}] * len(stored))
    work = partial(_identify_file, band, None if sensors is None else Sensors.of(sensors), by_file, diagrams)
    with mapper_on(scheduler) as mapped:
        results, again = tee(mapped(work, list(zip(stored, rows, strict=True))))
        tracked = track_modes(found for found in again if isinstance(found, IdentifiedModes))
        for found in results:
            outcome = found if isinstance(found, SpanwatchError) else next(tracked)
            with BLAS.unrestricted():  # The caller's own work comes here, and may never return.
                yield outcome


def _identify_file(
    band: Sequence[float] | None,
    sensors: Sensors | None,
    by_file: ConditionsByFile | None,
    diagrams: bool,
    task: tuple[RecordFile, Conditions],
) -> IdentifiedModes | SpanwatchError:
    file, conditions = task
    try:
        recording, weather = _without_weather(file, sensors.names if sensors else ())
        with concerning(file.source):
            conditions = by_file.of(file.source) if by_file else conditions
            if sensors:
                sensors.select(recording.names)
        modes = identify_modes(recording, band=band)
    except SpanwatchError as error:
        return error.with_traceback(None)
    measured = {name: float(value) for name, value in conditions.items() if value is not None and math.isfinite(value)}
    measured |= {name: modes.conditions[name] for name in absent(modes.conditions, measured)}
    notes = [f"Taken as conditions, and not as sensors: {listing(weather)}."] * bool(weather)
    modes = replace(modes, conditions=measured, notes=(*modes.notes, *notes))
    return modes if diagrams else replace(modes, poles=modes.poles[:0].copy(), fdd=None)


def _without_weather(file: RecordFile, known_sensors: Sequence[str]) -> tuple[Recording, list[str]]:
    """The record with its weather channels among the slow ones, and their names."""
    recording = file.open()
    if file.channels is not None:
        return recording, []
    with concerning(file.source):
        weather = absent(weather_channels(recording.rows(0, _HEAD_ROWS)), known_sensors)
    if not weather or not (moving := absent(recording.names, weather)):
        return recording, []
    if isinstance(recording, Record):
        return recording.keeping(moving, weather), weather
    return replace(file, channels=moving).open(), weather
