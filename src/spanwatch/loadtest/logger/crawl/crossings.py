"""From the truck's passes to the readings at each position of each crossing, with the reasons to doubt them."""

from collections.abc import Iterator, Sequence

import numpy as np

from spanwatch.errors import RecordError, SettingError, concerning, listing
from spanwatch.loadtest.logger.crawl.influence_lines import Drive, InfluenceLines
from spanwatch.loadtest.logger.crawl.passes import MARGIN
from spanwatch.loadtest.logger.crawl.truck import Deck
from spanwatch.loadtest.logger.gauges import check_known
from spanwatch.loadtest.logger.levels import Zero
from spanwatch.loadtest.logger.repeats import NOTABLE, SKIP, mean_of, one_spelling, row_of
from spanwatch.loadtest.logger.results import LoggedTest, Pass, spans_text
from spanwatch.record import Floats, Mask, name_key
from spanwatch.structure.model import Structure
from spanwatch.structure.trucks.crossing import MOST_POSITIONS, position_name


def deck_of(model: Structure | None, cases: Sequence[str] | None, step: float | None) -> Deck | None:
    if model is None:
        if step is None or not 0 < step < np.inf:
            raise SettingError("a crawl needs the positions to read. Give `model=`, or a positive `step=`.")
        return None
    if not model.crossings:
        raise SettingError("the model has no crossing. Add one under [crossings], or give `step=` and no model.")
    if step is not None:
        raise SettingError("the model's crossings give the positions. Leave out `step=`.")
    check_known([case for case in cases or () if case != SKIP], model.crossings, "crossing")
    last = max(max(model.positions(name)) for name in model.crossings)
    return Deck(last, float(np.linalg.norm(np.ptp(list(model.nodes.values()), axis=0))))


def read_crossings(
    drives: list[Drive], cases: Sequence[str] | None, model: Structure | None, step: float | None, zero: Zero
) -> LoggedTest:
    names = _named(drives, cases, model)
    readings: dict[str, dict[str, float]] = {}
    warnings: list[str] = []
    for crossing in dict.fromkeys(filter(None, names)):
        repeats = [drive for drive, name in zip(drives, names, strict=True) if name == crossing]
        places = np.array(list(model.positions(crossing))) if model else _steps(repeats, step or 0)
        lines = [_read(drive, crossing, places, zero) for drive in repeats]
        values, noise = np.array([line.values for line in lines]), np.array([line.noise for line in lines])
        for place, *cells in zip(places.tolist(), *mean_of(values, noise), strict=True):
            readings[position_name(crossing, place)] = row_of(repeats[0].gauges, *cells)
        warnings += _doubts(crossing, repeats, lines)
        if model and _runs_over(places, reach := repeats[0].loaded_to):
            warnings.append(
                f"The gauges are still loaded at {reach:.3g}, and '{crossing}' ends at {places[-1]:g}. "
                "Check the position's unit, and `offset=`."
            )
    passes = tuple(Pass(name, drive.source, drive.span, drive.speed) for drive, name in zip(drives, names, strict=True))
    unloaded = {(d.source, (float(d.times[rows[0]]), float(d.times[rows[-1]]))): 0 for d in drives for rows in d.zeros}
    notes = _notes([drive for drive, name in zip(drives, names, strict=True) if name])
    return LoggedTest(readings, (), tuple(span for _, span in unloaded), tuple(warnings), tuple(notes), passes)


def _named(drives: list[Drive], cases: Sequence[str] | None, model: Structure | None) -> list[str | None]:
    """The crossing of each pass. One name serves all passes, and so does one for each record."""
    sources = list(dict.fromkeys(drive.source for drive in drives))
    if cases is None:
        cases = list(model.crossings) if model else ["crawl"] if len(sources) == 1 else _numbered(len(sources))
    if len(cases) in (1, len(sources)) and len(cases) != len(drives):
        cases = [cases[sources.index(drive.source) % len(cases)] for drive in drives]
    if len(cases) != len(drives):
        raise RecordError(
            f"{listing(sources)}: there are {len(drives)} pass(es), at {spans_text(d.span for d in drives)}, for "
            f"{len(cases)} crossing(s): {listing(cases)}. Name each pass in order with `cases=`, and {SKIP} for one "
            "to leave out. If each file is one lane of the same test, read them together."
        )
    spellings = {name_key(name): name for name in (model.crossings if model else ())}
    return one_spelling([spellings.get(name_key(case), case) for case in cases], "pass")


def _numbered(count: int) -> list[str]:
    return [f"crawl{number + 1}" for number in range(count)]


def _steps(drives: list[Drive], step: float) -> Floats:
    """Those that every pass covers, until a little after the load has left the gauges."""
    first = max(0.0, *(float(drive.distance.min()) for drive in drives))
    last = min(min(float(drive.distance.max()), (1 + 2 * MARGIN) * drive.loaded_to) for drive in drives)
    if not 1 <= last // step - first // step <= MOST_POSITIONS:
        raise SettingError(
            f"a step of {step:g} from {first:.3g} to {last:.3g} does not give 1 to {MOST_POSITIONS} positions. "
            "Check the units of the step and the position."
        )
    return step * np.arange(first // step + 1, last // step + 1)


def _read(drive: Drive, crossing: str, places: Floats, zero: Zero) -> InfluenceLines:
    first, last = drive.distance.min(), drive.distance.max()
    with concerning(drive.source):
        if places.min() < first or places.max() > last:
            raise RecordError(
                f"the pass at {spans_text([drive.span])} goes from {first:.3g} to {last:.3g}, and '{crossing}' needs "
                f"{places.min():g} to {places.max():g}. Check the position's unit and `offset=`, give marks until "
                f"the last axle has left the deck, or leave the pass out with {SKIP} in `cases=`."
            )
        sides = {"line": True, "before": drive.zeros[0][0] < drive.middle, "after": drive.zeros[-1][0] > drive.middle}
        if not sides[zero]:
            raise RecordError(f"no unloaded period comes {zero} {spans_text([drive.span])}. Choose another `zero=`.")
        return drive.read(places, zero)


def _runs_over(places: Floats, reach: float) -> bool:
    """Even steps end where the truck leaves the deck. A few chosen positions may end anywhere."""
    return len(places) > 5 and np.allclose(np.diff(places), places[0]) and reach > places[-1] + places[0]


def _doubts(crossing: str, drives: list[Drive], lines: list[InfluenceLines]) -> Iterator[str]:
    values, noise = np.array([line.values for line in lines]), np.array([line.noise for line in lines])
    notable = np.fmax(NOTABLE * np.fmax.reduce(np.abs(values), axis=(0, 1)), 8 * np.fmin.reduce(noise, axis=(0, 1)))
    ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
    doubts: dict[str, Mask] = {
        "Readings of {} are missing in '{}': the channel is empty, stuck or clipped there.": np.isnan(ranges),
        "The zero of {} shifted by over a tenth of the largest reading during '{}'. "
        "If that is permanent set, choose `zero=` before or after.": np.abs([line.shifts for line in lines]) > notable,
        "At {}, the passes of '{}' disagree. Check that they had the same lane and the truck faced the same way.": (
            ranges > np.fmax(notable, 4 * np.fmax.reduce(noise))
        ),
    }
    for message, found in doubts.items():
        if gauges := listing(drives[0].gauges[column] for column in np.flatnonzero(found.any(axis=0))):
            yield message.format(gauges, crossing)


def _notes(drives: list[Drive]) -> Iterator[str]:
    if backwards := [drive.span for drive in drives if drive.speed < 0]:
        yield (
            f"The truck is taken to have backed over the deck at {spans_text(backwards)}. "
            f"If it had turned round, leave that pass out with {SKIP} in `cases=`."
        )
    if open_ended := [drive.span for drive in drives if drive.zeros[-1][0] < drive.middle]:
        yield f"No unloaded period follows {spans_text(open_ended)}, so those readings are not corrected for drift."
