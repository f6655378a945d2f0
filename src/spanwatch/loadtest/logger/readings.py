"""The readings of a load test, from a logger's record of it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from spanwatch.errors import SettingError, concerning, listing
from spanwatch.frames import as_mapping
from spanwatch.loadtest.logger.crawl.crossings import deck_of, read_crossings
from spanwatch.loadtest.logger.crawl.influence_lines import Drive
from spanwatch.loadtest.logger.crawl.truck import Marks, Positioning
from spanwatch.loadtest.logger.gauges import Gauges, Source, Sources, check_known, gauge_channels, gauge_units
from spanwatch.loadtest.logger.levels import Zero
from spanwatch.loadtest.logger.plateau_readings import SHORTEST, read_plateaus
from spanwatch.loadtest.logger.repeats import SKIP
from spanwatch.loadtest.logger.results import LoggedTest, Span
from spanwatch.record import Record, as_names
from spanwatch.recording import opened
from spanwatch.structure.model import Structure


def find_readings(
    record: Record | Sequence[Record],
    cases: Sequence[str] | None = None,
    *,
    model: Structure | None = None,
    gauges: Gauges | None = None,
    channels: Sequence[str] | None = None,
    load: str | None = None,
    nominal: float | Mapping[str, float] | None = None,
    unloaded: Sequence[float] | None = None,
    zero: Zero = "line",
    shortest: float = SHORTEST,
    holds: Sequence[Span] | None = None,
    position: Source | None = None,
    marks: Marks | Sequence[Marks] | None = None,
    clicker: str | None = None,
    spacing: float | None = None,
    offset: float = 0.0,
    step: float | None = None,
) -> LoggedTest:
    """Take a load test's readings from a logger's record.

    It finds the plateaus on which the load was held, and reads each gauge there, less its zero and with its
    noise. Given `position`, `marks` or `clicker`, it reads a crawl instead: the influence lines of a truck that
    crosses slowly. All times are in seconds after the first sample. A position is the distance of the front axle
    from the start of the deck, in the model's unit.

    Parameters
    ----------
    record : Record or sequence of Record
        The logger's channels. Several records of a crawl, such as one for each lane, make up one test.
    cases : sequence of str, optional
        The load case of each loaded plateau, in order. A repeated name is averaged, and "-" is left out.
        In a crawl it is the crossing of each pass, of each record, or of all.
    model : Structure, optional
        It gives the default `cases`, the positions of a crossing, and the gauges that have channels of their names.
    gauges : sequence of str or mapping, optional
        The channels to read. A mapping gives each gauge its channel, or its channel and a factor to the
        model's unit. By default every channel is read but the load, the position and the weather.
    channels : sequence of str, optional
        More channels to read under their own names. With a model, those in which its gauges are sought.
    load : str, optional
        The channel that measures the load.
    nominal : float or mapping, optional
        The load to scale the readings to, in the load channel's unit. It may differ by case.
    unloaded : sequence of float, optional
        A time within each unloaded plateau.
    zero : {"line", "before", "after"}, optional
        The zero of a reading: a line between the unloaded plateaus around it, or one of the two.
    shortest : float, optional
        Loads that are held for fewer seconds are passed over.
    holds : sequence of (float, float), optional
        The start and end of every plateau, in place of the search. In a crawl, those of the unloaded periods.
    position : str or (str, float), optional
        The channel that measures the truck's position, or that channel and a factor to the model's unit.
    marks : mapping or sequence of mapping, optional
        By time, the position that the truck passed. Several records need one mapping each.
    clicker : str, optional
        The channel that has a pulse whenever the truck passes a mark.
    spacing : float, optional
        The distance between the clicker's marks.
    offset : float, optional
        It is added to every position. For a clicker it is the position of the first mark.
    step : float, optional
        The distance between the positions to read, if there is no model.

    Returns
    -------
    LoggedTest
        Its `readings` are a test for `Estimator.estimate`.

    Examples
    --------
    >>> sag = np.repeat([0.5, 2.5, 0.5], 60) + np.random.default_rng(0).normal(0, 0.01, 180)
    >>> found = find_readings(Record(sag, rate=1, names=["sag"]), ["truck"])
    >>> round(found.readings["truck"]["sag"], 1)
    2.0
    >>> x = np.clip(np.arange(-10, 40, 0.1), -1, 22)
    >>> sag = np.sin(np.pi * np.clip(x / 20, 0, 1)) + np.random.default_rng(0).normal(0, 0.01, 500)
    >>> found = find_readings(Record(np.c_[sag, x], rate=10, names=["sag", "x"]), position="x", step=5)
    >>> round(found.readings["crawl@5"]["sag"], 1)
    0.7
    """
    records = [opened(one).rows(0) for one in (record if isinstance(record, Sequence) else [record])]
    gauges, nominal, cases = as_mapping(gauges), as_mapping(nominal), None if cases is None else as_names(cases)
    unloaded = None if unloaded is None else list(unloaded)
    holds = None if holds is None else [(start, end) for start, end in np.reshape(np.asarray(holds), (-1, 2)).tolist()]
    _check_options(load, nominal, zero, shortest)
    if all(option is None for option in (position, marks, clicker, spacing, step)) and not offset:
        if len(records) != 1:
            raise SettingError("only crawls can make up one test from several records. Read each record by itself.")
        if model:
            cases = cases or list(model.load_cases)
            check_known([case for case in cases if case != SKIP], model.load_cases, "load case")
        with concerning(records[0].source):
            sources, notes = gauge_channels(records[0], gauges, channels, model, [load] if load else [])
            found = read_plateaus(records[0], cases, sources, load, nominal, unloaded, zero, shortest, holds)
        return _completed(found, records[0], sources, notes)

    if load or unloaded or (holds and len(records) > 1):
        raise SettingError("a crawl takes no `load=` or `unloaded=`, and `holds=` only with one record. Leave it out.")
    ways = [Positioning(position, own, clicker, spacing, offset) for own in _marks_by_record(marks, len(records))]
    deck, drives, notes = deck_of(model, cases, step), list[Drive](), []
    for one, way in zip(_told_apart(records), ways, strict=True):
        with concerning(one.source):
            if not drives:  # The first record's gauges are those of all.
                sources, notes = gauge_channels(one, gauges, channels, model, way.channels)
            drives += way.drives(one, sources, deck, holds)
    found = read_crossings(drives, cases, model, step, zero)
    return _completed(found, records[0], sources, notes)


def _completed(found: LoggedTest, record: Record, sources: Sources, notes: list[str]) -> LoggedTest:
    units = gauge_units(record, sources)
    readings = {case: row | units for case, row in found.readings.items()}
    return replace(found, readings=readings, notes=(*found.notes, *notes))


def _marks_by_record(marks: Marks | Sequence[Marks] | None, count: int) -> Sequence[Marks | None]:
    each: list[Any] = [None] * count if marks is None else [marks] if hasattr(marks, "items") else list(marks)
    if not count or len(each) != count or not all(own is None or hasattr(own, "items") for own in each):
        raise SettingError(f"there are {count} record(s). Give `marks=` once for each, as distances by their times.")
    return each


def _told_apart(records: list[Record]) -> list[Record]:
    if len({record.source for record in records}) == len(records):
        return records
    return [replace(record, source=f"{record.source} {number + 1}") for number, record in enumerate(records)]


def _check_options(load: str | None, nominal: object, zero: str, shortest: float) -> None:
    if nominal is not None and not load:
        raise SettingError("a nominal load needs a measured one. Name its channel with `load=`.")
    if zero not in get_args(Zero):
        raise SettingError(f"the zero is '{zero}'. Choose from: {listing(get_args(Zero))}.")
    if not shortest > 0:
        raise SettingError(f"the shortest hold is {shortest} s. Give a positive time.")
