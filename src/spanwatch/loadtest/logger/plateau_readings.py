"""The readings on the load plateaus of one record."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from spanwatch.errors import RecordError, listing
from spanwatch.loadtest.logger.gauges import Sources
from spanwatch.loadtest.logger.levels import Levels, Zero, rows_within
from spanwatch.loadtest.logger.plateau_check import unexplained
from spanwatch.loadtest.logger.plateau_detection import Course
from spanwatch.loadtest.logger.plateau_table import PlateauTable
from spanwatch.loadtest.logger.repeats import SKIP, one_spelling
from spanwatch.loadtest.logger.results import IF_CRAWL, LoggedTest, Span, spans_text
from spanwatch.loadtest.logger.zero_load import at_times, by_gauges, by_load
from spanwatch.record import Floats, Integers, Mask, Record, positions

SHORTEST = 5.0  # seconds


def read_plateaus(
    record: Record,
    cases: Sequence[str] | None,
    sources: Sources,
    load: str | None,
    nominal: float | Mapping[str, float] | None,
    unloaded: Sequence[float] | None,
    zero: Zero,
    shortest: float,
    holds: Sequence[Span] | None,
) -> LoggedTest:
    """The arguments are those of `find_readings`."""
    columns = positions([channel for channel, _ in sources.values()], record.names)
    guides = positions([load], record.names) if load else columns
    course = Course.of(record.samples[:, guides], block=max(1, round(record.rate * min(shortest, SHORTEST) / 5)))
    if not course.known.any():
        empty = listing(record.names[column] for column in guides)
        raise RecordError(f"there is no sample in {empty}. Choose other channels, or check the export.")
    times = record.times
    rows = course.holds() if holds is None else rows_within(holds, times)
    spans = _spans(rows, times)
    if holds is None and not load and (doubtful := unexplained(course, rows)):
        raise RecordError(
            f"it is not clear whether the load is held at {spans_text(tuple(times[ends]) for ends in doubtful)}. "
            f"{IF_CRAWL} If the load was held, give the times with `holds=`. The search found {spans_text(spans)}."
        )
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


def _spans(rows: Sequence[Integers], times: Floats) -> list[Span]:
    spans = [(float(times[hold[0]]), float(times[hold[-1]])) for hold in rows]
    if len(spans) < 2:
        found = f"the only hold is at {spans_text(spans)}" if spans else "no step from one hold to another shows"
        raise RecordError(
            f"{found}, and a reading needs a hold with load and one without. "
            f"{IF_CRAWL} If the load was held, check the channels, or give the times with `holds=`."
        )
    return spans


def _named(cases: Sequence[str] | None, loaded: list[int], spans: Sequence[Span]) -> dict[int, str | None]:
    """The case of each loaded hold."""
    if not loaded:
        raise RecordError(
            f"none of the holds at {spans_text(spans)} is both loaded and long enough. "
            f"Check `unloaded=` and `shortest=`. {IF_CRAWL}"
        )
    if cases is None:
        cases = [f"plateau{number + 1}" for number in range(len(loaded))]
    if len(cases) != len(loaded):
        raise RecordError(
            f"it has {len(loaded)} loaded plateau(s), at {spans_text(spans[hold] for hold in loaded)}, for "
            f"{len(cases)} case(s): {listing(cases)}. Name each plateau in order with `cases=`, and {SKIP} for one to "
            f"leave out. If the times are wrong, set `shortest=` or `holds=`. {IF_CRAWL}"
        )
    return dict(zip(loaded, one_spelling(cases, "plateau"), strict=True))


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
