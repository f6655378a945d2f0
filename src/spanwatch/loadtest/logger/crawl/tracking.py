"""Where the truck's front axle was at each sample, from a position channel or from marks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import median_filter

from spanwatch.errors import RecordError, SettingError
from spanwatch.loadtest.logger.crawl.smoothing import Curves, spikes
from spanwatch.loadtest.logger.results import spans_text
from spanwatch.record import Floats, Integers, Mask

_STEADY = 2.0  # seconds: a position is smoothed over no more, since a truck's speed can change in that time
_MOST_BINS = 20_000
_SPEED_DOUBT = 0.1  # of the distance that is driven with no fix
_IRREGULAR = 1.6  # times the usual time between marks: a missed click makes it 2


@dataclass(frozen=True, eq=False)
class Track:
    """By sample, the distance from the start of the deck and its standard deviation. NaN where it is not known."""

    distance: Floats
    error: Floats

    @classmethod
    def of_channel(cls, values: Floats, times: Floats) -> Self:
        known = np.flatnonzero(np.isfinite(values))
        # An encoder or a GPS is right at the moment when its value changes, and stale until the next.
        changes = known[1:][np.diff(values[known]) != 0]
        if len(changes) < 8:
            raise RecordError("the position channel hardly changes. Check `position=`, or give pulses as `clicker=`.")
        interval = np.median(np.diff(times[changes]))
        departures = changes[np.diff(times[changes], prepend=0) > 3 * interval]
        waits = known[np.searchsorted(times[known], times[departures] - interval).clip(1) - 1]
        fixes = np.unique(np.r_[known[0], waits, changes, known[-1]])
        fixes = fixes[~spikes(values[fixes])]
        bins = int(np.clip(np.ptp(times[fixes]) / interval + 1, 8, _MOST_BINS))
        distance, error, _ = Curves.through(times[fixes], values[fixes, None], bins, 0, _STEADY).at(times)[..., 0]
        distance[: known[0]] = distance[known[-1] + 1 :] = np.nan
        return cls(distance, np.hypot(error, _SPEED_DOUBT * _from_nearest(distance, times, times[known])))

    @classmethod
    def of_marks(cls, marks: Floats, times: Floats, still: Mask) -> Self:
        """`marks` holds times and distances. `still` is where the gauges do not move."""
        when, where = marks.T
        if len(when) < 2 or not (np.isfinite(marks).all() and (np.diff(when) > 0).all() and np.ptp(where)):
            raise SettingError("the marks cannot be used. Give two or more distances, with their times in order.")
        if when[0] < 0 or when[-1] > times[-1]:
            raise SettingError(f"a mark lies outside the record. Give times between 0 and {times[-1]:g} s.")
        # After the last mark of a pass, the truck starts again or comes back, and no mark says how.
        moves = np.diff(where)
        ends = (moves < -np.ptp(where) / 2) | ((moves == 0) & np.isin(where[1:], [where.min(), where.max()]))
        return cls._of_passes(np.split(marks, np.flatnonzero(ends) + 1), times, still)

    @classmethod
    def of_clicks(cls, values: Floats, spacing: float, first: float, times: Floats, still: Mask, loaded: Mask) -> Self:
        """Each pass is counted from the first mark again."""
        when = times[_pulses(values)]
        if len(when) < 2:
            raise RecordError(f"the clicker's channel has {len(when)} pulse(s). Check `clicker=`, or give `marks=`.")
        lateness, waits = _lateness(np.diff(when)), _any_between(still & ~loaded, times, when)
        late = lateness > _IRREGULAR
        if len(odd := np.flatnonzero((late & ~_any_between(still, times, when)) | (lateness < 1 / _IRREGULAR**2))):
            raise RecordError(
                f"a click seems to be missing or doubled at {spans_text(zip(when[odd], when[odd + 1], strict=True))}, "
                f"which would shift all later positions. Give each click's time and distance with `marks=`."
            )
        passes = np.split(when, np.flatnonzero(late & waits) + 1)
        if len(set(map(len, passes))) > 1:  # A stop that hardly loads the gauges looks like the end of a pass.
            raise RecordError(
                f"the clicks at {spans_text((one[0], one[-1]) for one in passes)} seem to be passes with different "
                "numbers of marks. Give each click's time and distance with `marks=`."
            )
        return cls._of_passes([np.c_[one, first + spacing * np.arange(len(one))] for one in passes], times, still)

    @classmethod
    def _of_passes(cls, passes: list[Floats], times: Floats, still: Mask) -> Self:
        distance, error = np.full((2, len(times)), np.nan)
        for when, where in (marks.T for marks in passes if len(marks) > 1):
            clock = _driving_time(when, where, times, still)
            passed = np.interp(when, times, clock)
            # The truck is taken to keep its speed for one more interval before the first mark and after the last.
            ticks, places = (np.pad(knots, 1, mode="reflect", reflect_type="odd") for knots in (passed, where))
            rows = (ticks[0] <= clock) & (clock <= ticks[-1])
            distance[rows] = PchipInterpolator(ticks, places)(clock[rows])
            beyond = np.maximum(where.min() - distance[rows], distance[rows] - where.max()).clip(0)
            between = np.interp(clock[rows], passed, _mark_errors(passed, where))
            error[rows] = np.hypot(between, _SPEED_DOUBT * beyond)
        return cls(distance, error)


def _pulses(values: Floats) -> Integers:
    """The rows at which the channel leaves its resting level. It must come well back before it counts again."""
    known = np.flatnonzero(np.isfinite(values))
    sizes = np.abs(values[known] - np.median(values[known[:25]])) if len(known) else values[known]
    clear = np.abs(sizes - sizes.max(initial=0) / 2) > sizes.max(initial=0) / 6
    return np.asarray(known[clear][1:][np.diff((sizes[clear] > sizes.max(initial=0) / 2).astype(int)) > 0])


def _lateness(paces: Floats) -> Floats:
    """Each interval's time for a unit of distance, as a multiple of that around it."""
    return np.asarray(paces / median_filter(paces, 5, mode="mirror"))


def _any_between(chosen: Mask, times: Floats, when: Floats) -> Mask:
    return np.diff(np.searchsorted(times[chosen], when)) > 0


def _driving_time(when: Floats, where: Floats, times: Floats, still: Mask) -> Floats:
    """A clock that halts when the truck does: where a mark comes late, and the gauges stand still before it."""
    moves = np.abs(np.diff(where))
    late = np.zeros(len(when) + 1, bool)
    late[1:-1][moves > 0] = _lateness(np.diff(when)[moves > 0] / moves[moves > 0]) > _IRREGULAR
    halted = still & late[np.searchsorted(when, times)]
    return np.asarray(np.cumsum(np.diff(times, prepend=0) * np.where(halted, 1e-6, 1)))


def _mark_errors(when: Floats, where: Floats) -> Floats:
    """From how far each mark lies off the line between its neighbours. None counts as surer than the usual one."""
    if len(when) < 3:
        return np.full(2, _SPEED_DOUBT * np.ptp(where) / 4)
    share = (when[1:-1] - when[:-2]) / (when[2:] - when[:-2])
    misses = np.abs(where[1:-1] - where[:-2] - share * (where[2:] - where[:-2])) / np.sqrt(2)
    return np.pad(np.maximum(misses, 1.483 * np.median(misses)), 1, mode="edge")


def _from_nearest(distance: Floats, times: Floats, fixed: Floats) -> Floats:
    """The distance driven since the last fix, or until the next if that is less."""
    sides = (np.searchsorted(fixed, times, "right") - 1, np.searchsorted(fixed, times))
    at_fixes = np.interp(fixed, times, distance)
    return np.asarray(np.min([np.abs(distance - at_fixes.take(side, mode="clip")) for side in sides], axis=0))
