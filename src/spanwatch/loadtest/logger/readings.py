"""The readings of a load test, from a logger's record of it."""

from collections.abc import Mapping, Sequence
from itertools import compress, pairwise
from typing import get_args

import numpy as np

from spanwatch.errors import RecordError, SettingError, concerning, listing
from spanwatch.frames import as_mapping
from spanwatch.loadtest.logger.levels import Levels, Zero
from spanwatch.loadtest.logger.plateau_detection import Course
from spanwatch.loadtest.logger.plateau_table import PlateauTable
from spanwatch.loadtest.logger.results import LoggedTest, Span, spans_text
from spanwatch.loadtest.logger.zero_load import at_times, by_gauges, by_load
from spanwatch.record import Floats, Integers, Mask, Record, as_names, name_key, positions
from spanwatch.recording import opened

Gauges = Sequence[str] | Mapping[str, str | tuple[str, float]]

SKIP = "-"
SHORTEST = 5.0  # seconds


def find_readings(
    record: Record,
    cases: Sequence[str] | None = None,
    *,
    gauges: Gauges | None = None,
    load: str | None = None,
    nominal: float | Mapping[str, float] | None = None,
    unloaded: Sequence[float] | None = None,
    zero: Zero = "line",
    shortest: float = SHORTEST,
    holds: Sequence[Span] | None = None,
) -> LoggedTest:
    """Take a load test's readings from a logger's record.

    It finds the plateaus on which the load was held, and reads each gauge there, less its zero and with its
    noise. All times are in seconds after the first sample.

    Parameters
    ----------
    record : Record
        The logger's channels.
    cases : sequence of str, optional
        The load case of each loaded plateau, in order. A repeated name is averaged, and "-" is left out.
    gauges : sequence of str or mapping, optional
        The channels to read. A mapping gives each gauge its channel, or its channel and a factor to the
        model's unit. By default every channel but the load is read.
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
        The start and end of every plateau, in place of the search.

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
    """
    record, gauges, nominal = opened(record).rows(0), as_mapping(gauges), as_mapping(nominal)
    cases, unloaded = None if cases is None else as_names(cases), None if unloaded is None else list(unloaded)
    holds = None if holds is None else [(start, end) for start, end in np.reshape(np.asarray(holds), (-1, 2)).tolist()]
    with concerning(record.source):
        _check_options(load, nominal, zero, shortest)
        sources = _sources(record, gauges, load)
        columns = positions([channel for channel, _ in sources.values()], record.names)
        guides = positions([load], record.names) if load else columns
        course = Course.of(record.samples[:, guides], block=max(1, round(record.rate * min(shortest, SHORTEST) / 5)))
        if not course.known.any():
            empty = listing(record.names[column] for column in guides)
            raise RecordError(f"there is no sample in {empty}. Choose other channels, or check the export.")
        times = record.times
        rows = course.holds() if holds is None else _rows_within(holds, times)
        spans = _spans(rows, times)
        if unloaded:
            zeros = at_times(spans, unloaded)
        elif load:
            zeros = by_load(spans, Levels.of(record.samples[:, guides[0]], times, rows).means)
        else:
            zeros = by_gauges(spans, np.array([course.level(hold) for hold in rows]))
        brief = ~zeros & (np.ptp(spans, axis=1) < shortest) & (shortest > SHORTEST)
        named = _named(cases, np.flatnonzero(~zeros & ~brief).tolist(), spans)
        _check_sides(zero, zeros, named, spans)

        def zeroed(column: int) -> Floats:
            levels = Levels.of(record.samples[:, column], times, rows, zeros)
            return np.array([levels.zeroed(hold, zeros, zero) for hold in named]).T

        factors = np.array([factor for _, factor in sources.values()])
        table = PlateauTable(
            list(named.values()),
            [spans[hold] for hold in named],
            list(sources),
            *np.stack([zeroed(column) for column in columns], axis=2) * factors,
            *(zeroed(guides[0])[:2] if load else np.full((2, len(named)), np.nan)),
        )
        notes = _notes(spans, zeros, brief, assumed=not (load or unloaded))
        return table.logged(nominal, list(compress(spans, zeros)), notes)


def _check_options(load: str | None, nominal: object, zero: str, shortest: float) -> None:
    if nominal is not None and not load:
        raise SettingError("a nominal load needs a measured one. Name its channel with `load=`.")
    if zero not in get_args(Zero):
        raise SettingError(f"the zero is '{zero}'. Choose from: {listing(get_args(Zero))}.")
    if not shortest > 0:
        raise SettingError(f"the shortest hold is {shortest} s. Give a positive time.")


def _sources(record: Record, gauges: Gauges | None, load: str | None) -> dict[str, tuple[str, float]]:
    """Each gauge's channel and factor."""
    if gauges is None:
        gauges = [name for name in record.names if name_key(name) != name_key(load or "")]
    given = gauges if isinstance(gauges, Mapping) else {name: name for name in as_names(gauges)}
    sources = {name: (source, 1.0) if isinstance(source, str) else source for name, source in given.items()}
    if not sources:
        raise RecordError("it has no gauge to read. Choose at least one channel besides the load.")
    if unusable := [name for name, (_, factor) in sources.items() if not 0 < abs(factor) < np.inf]:
        raise SettingError(f"the factor of {listing(unusable)} is zero or not finite. Give one such as -0.001.")
    return sources


def _rows_within(holds: Sequence[Span], times: Floats) -> list[Integers]:
    rows = [np.arange(np.searchsorted(times, start), np.searchsorted(times, end, "right")) for start, end in holds]
    if any(len(hold) < 3 for hold in rows) or any(first[-1] > second[0] for first, second in pairwise(rows)):
        raise SettingError(
            f"the holds {spans_text(holds)} cannot be used. Give them in order, without overlap, "
            f"and each with three samples or more between 0 and {times[-1]:g} s."
        )
    return rows


def _spans(rows: Sequence[Integers], times: Floats) -> list[Span]:
    spans = [(float(times[hold[0]]), float(times[hold[-1]])) for hold in rows]
    if len(spans) < 2:
        found = f"the only hold is at {spans_text(spans)}" if spans else "no step from one hold to another shows"
        raise RecordError(
            f"{found}, and a reading needs a hold with load and one without. "
            "Check the channels, lower `shortest=`, or give the times with `holds=`."
        )
    return spans


def _named(cases: Sequence[str] | None, loaded: list[int], spans: Sequence[Span]) -> dict[int, str | None]:
    """The case of each loaded hold."""
    if not loaded:
        raise RecordError(
            f"none of the holds at {spans_text(spans)} is both loaded and long enough. "
            "Check `unloaded=` and `shortest=`."
        )
    if cases is None:
        cases = [f"plateau{number + 1}" for number in range(len(loaded))]
    if len(cases) != len(loaded):
        raise RecordError(
            f"it has {len(loaded)} loaded plateau(s), at {spans_text(spans[hold] for hold in loaded)}, for "
            f"{len(cases)} case(s): {listing(cases)}. Name each plateau in order with `cases=`, and {SKIP} for one to "
            "leave out. If the times are wrong, set `shortest=` or `holds=`."
        )
    if set(cases) == {SKIP}:
        raise SettingError("every plateau is left out. Name at least one in `cases=`.")
    spellings = {name_key(case): case for case in reversed(cases)}
    return {hold: None if case == SKIP else spellings[name_key(case)] for hold, case in zip(loaded, cases, strict=True)}


def _check_sides(zero: Zero, zeros: Mask, named: Mapping[int, str | None], spans: Sequence[Span]) -> None:
    sides = {hold: zeros[:hold] if zero == "before" else zeros[hold:] for hold, case in named.items() if case}
    if zero != "line" and (lacking := [spans[hold] for hold, side in sides.items() if not side.any()]):
        raise RecordError(f"no unloaded hold comes {zero} {spans_text(lacking)}. Choose another `zero=`.")


def _notes(spans: Sequence[Span], zeros: Mask, brief: Mask, assumed: bool) -> list[str]:
    def at(chosen: Mask) -> str:
        return spans_text(compress(spans, chosen))

    notes = {
        f"With no load channel, {at(zeros)} is taken as unloaded. If it is not, give `unloaded=`.": assumed,
        "No unloaded hold begins the record, so early readings are not corrected for drift.": not zeros[0],
        "No unloaded hold ends the record, so late readings are not corrected for drift.": not zeros[-1],
        f"Passed over as too short: {at(brief)}.": brief.any(),
    }
    return [note for note, applies in notes.items() if applies]
