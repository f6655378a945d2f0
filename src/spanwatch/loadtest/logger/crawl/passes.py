"""Cut a crawl's record into the truck's passes and the unloaded periods around them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from spanwatch.errors import RecordError
from spanwatch.loadtest.logger.crawl.tracking import Track
from spanwatch.loadtest.logger.plateau_detection import FEWEST_BLOCKS, Course
from spanwatch.loadtest.logger.zero_load import LOADED
from spanwatch.record import Floats, Integers, Mask

MARGIN = 0.1  # of the loaded length
_BLOCK = 0.5  # seconds
_NO_LEAD_IN = (
    "it does not begin with the truck off the deck and the gauges at rest, so it has no zero. Record some seconds "
    "before the truck arrives. If you did, set `offset=` so that the position is 0 at the start of the deck, "
    "or give the unloaded periods with `holds=`."
)


@dataclass(frozen=True, eq=False)
class Activity:
    """What the gauges do. By sample: whether they are `still`, and whether they are far from where they began."""

    course: Course
    still: Mask
    loaded: Mask

    @classmethod
    def of(cls, samples: Floats, rate: float, start: Integers | None) -> Self:
        """`start` holds rows that are known to be unloaded."""
        course = Course.of(samples, max(1, round(rate * _BLOCK)))
        if not course.path.size:
            raise RecordError("no gauge responds to the truck. Check the channels, and record before it arrives.")
        runs, still = course.still(), np.zeros(len(course.path), bool)
        for run in runs:
            still[run.start + 1 : run.stop] = True  # The block that is left out keeps two runs apart.
        zero = course.level(np.arange(FEWEST_BLOCKS * course.block) if start is None else start)
        loaded = np.linalg.norm(course.path - zero, axis=1) > LOADED
        blocks = np.minimum(np.arange(len(samples)) // course.block, len(still) - 1)
        return cls(course, still[blocks], loaded[blocks])

    def loaded_length(self, track: Track) -> tuple[float, float]:
        """From where to where the truck loads the gauges. Other traffic, while it stands, does not count."""
        driven = np.abs(np.diff(track.distance, prepend=np.nan))
        rows = np.flatnonzero(self.loaded & (driven > 0))
        if len(rows) < 2:
            raise RecordError("the truck does not move while the gauges are loaded. Check its position or its marks.")
        rows = rows[np.argsort(track.distance[rows])]
        first, last = np.interp([0.02, 0.98], np.cumsum(driven[rows]) / driven[rows].sum(), track.distance[rows])
        return float(first), float(last)

    def check_lead_in(self, track: Track, end: float) -> None:
        """`end` is the least distance at which the truck may have left the deck."""
        if _on_deck(track, end)[: FEWEST_BLOCKS * self.course.block].mean() > 0.5:
            raise RecordError(f"the position starts at {track.distance[0]:.3g}. " + _NO_LEAD_IN.capitalize())

    def passes(self, track: Track, end: float) -> list[Integers]:
        """The rows of each drive from one end of the loaded length to the other, in either direction."""
        first, last = self.loaded_length(track)
        ends = first + MARGIN * (last - first), last - MARGIN * (last - first)
        found = []
        for known in _pieces(np.isfinite(track.distance)):
            for over, rows in _drives(track.distance[known], *ends, (-MARGIN * end, (1 + MARGIN) * end)):
                # An encoder that is reset, or a truck that returns by another road, loads nothing.
                if len(over) and self.loaded[known[over]].mean() > MARGIN:
                    found.append(known[rows])
        if not found:
            raise RecordError("no pass over the deck shows in it. Check the truck's position or its marks.")
        return found

    def zeros(self, track: Track, end: float, passes: list[Integers]) -> list[Integers]:
        """The longest unloaded period before the first pass, and after each pass that has one."""
        pieces = [rows for rows in _pieces(self.still & ~_on_deck(track, end)) if len(rows) >= 3 * self.course.block]
        middles = [np.median(rows[self.loaded[rows]]) for rows in passes]
        zeros: list[Integers] = []
        for start, stop in pairwise([-1, *middles, np.inf]):
            found = [rows for rows in pieces if start < rows[0] < stop]
            if zeros:
                last = self.course.level(zeros[-1])
                found = [rows for rows in found if np.linalg.norm(self.course.level(rows) - last) < LOADED]
            elif not found:
                raise RecordError(_NO_LEAD_IN)
            zeros += sorted(found, key=len)[-1:]
        return zeros


def _on_deck(track: Track, end: float) -> Mask:
    """A truck may wait with its front axle on the start line."""
    return np.asarray((track.distance > end / 200 + 3 * track.error) & (track.distance < end))


def _pieces(chosen: Mask) -> list[Integers]:
    rows = np.flatnonzero(chosen)
    return np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(rows) else []


def _drives(distance: Floats, near: float, far: float, reach: tuple[float, float]) -> Iterator[tuple[Integers, ...]]:
    """The rows between `near` and `far`, and the same extended to where the truck turns, waits or is out of `reach`."""
    outside = np.flatnonzero((distance <= near) | (distance >= far))
    visits = np.split(outside, np.flatnonzero(np.diff(distance[outside] >= far)) + 1)
    within = distance.clip(*reach)
    for before, after in pairwise(visits):
        way = 1 if distance[after[0]] >= far else -1
        start, stop = before[::-1][np.argmin(way * within[before[::-1]])], after[np.argmax(way * within[after])]
        yield np.arange(before[-1] + 1, after[0]), np.arange(start, stop + 1)
