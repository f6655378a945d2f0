"""Damage localisation: rank the places between and at sensors, and tell distinct ones from their shoulders."""

from collections.abc import Callable

from spanwatch.record import Floats
from spanwatch.vibration.layout import Layout
from spanwatch.vibration.results import Location

_SECOND_PLACE = 0.25  # of the first place's margin over the threshold


def ranked(layout: Layout, scores: Floats, threshold: float, alone: Callable[[int, int], bool]) -> tuple[Location, ...]:
    """Each distinct place above the threshold comes first, before those that only share a sensor with one.

    `scores` are of the layout's places, and `alone` says whether the first of two neighbours shows the change alone.
    """
    places, order = layout.places, sorted(range(len(scores)), key=lambda place: -scores[place])
    top_margin = scores.max(initial=0) - threshold
    least = threshold + min(max(0.0, _SECOND_PLACE * float(top_margin)), threshold)
    distinct, taken = [], set[int]()
    for place in order:
        if scores[place] > (least if taken else threshold) and taken.isdisjoint(places[place]):
            distinct.append(place)
        taken.update(places[place])
    # Several places that take in every sensor single out nothing.
    if len(distinct) > 1 and {sensor for place in distinct for sensor in places[place]} == taken:
        distinct = []

    def located(sensors: tuple[int, int], place: int, is_distinct: bool) -> Location:
        return Location((layout.names[sensors[0]], layout.names[sensors[1]]), float(scores[place]), is_distinct)

    narrowed = {place: _narrowed(layout, places[place], alone) for place in distinct}
    rest = (place for place in order if narrowed.get(place) != places[place])
    return (*(located(narrowed[p], p, True) for p in distinct), *(located(places[p], p, False) for p in rest))


def _narrowed(layout: Layout, pair: tuple[int, int], alone: Callable[[int, int], bool]) -> tuple[int, int]:
    """Damage between two sensors changes both. If only the last of a chain shows it, it lies at or beyond that one."""
    for end, inner in (pair, pair[::-1]):
        if len(layout.neighbours[end]) == 1 < len(layout.neighbours[inner]) and alone(end, inner):
            return end, end
    return pair
