"""How the truck's position was recorded, and the passes that it gives in one record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.errors import RecordError, SettingError
from spanwatch.loadtest.logger.crawl.influence_lines import Drive
from spanwatch.loadtest.logger.crawl.passes import MARGIN, Activity
from spanwatch.loadtest.logger.crawl.tracking import Track
from spanwatch.loadtest.logger.gauges import Source, Sources, with_factor
from spanwatch.loadtest.logger.levels import Levels, rows_within
from spanwatch.loadtest.logger.results import Span
from spanwatch.record import Floats, Record, positions

Marks = Mapping[float, float]  # by time, the distance that the front axle passed


@dataclass(frozen=True)
class Deck:
    """What a model says about the length of a crossing."""

    last: float  # position
    size: float  # of the whole structure


@dataclass(frozen=True)
class Positioning:
    """One of a position channel, marks and a clicker. `offset` is added to the distances that it gives."""

    position: Source | None
    marks: Marks | None
    clicker: str | None
    spacing: float | None
    offset: float

    def __post_init__(self) -> None:
        if sum(way is not None for way in (self.position, self.marks, self.clicker)) != 1:
            raise SettingError("a crawl needs the truck's position. Give one of `position=`, `marks=` and `clicker=`.")
        if (self.clicker is None) != (self.spacing is None) or not (self.spacing is None or 0 < self.spacing < np.inf):
            raise SettingError("`clicker=` and `spacing=` go together. Give both, with a positive distance.")
        if not np.isfinite(self.offset):
            raise SettingError(f"the offset is {self.offset}. Give a distance.")

    @property
    def channels(self) -> list[str]:
        source = self.clicker if self.position is None else self.position
        return [] if source is None else [with_factor("the position", source)[0]]

    def drives(self, record: Record, sources: Sources, deck: Deck | None, holds: Sequence[Span] | None) -> list[Drive]:
        """`holds` are the unloaded periods, in place of the search."""
        channels, factors = zip(*sources.values(), strict=True)
        samples, times = np.asfortranarray(record.samples[:, positions(channels, record.names)]), record.times
        zeros = rows_within(holds, times) if holds else None
        activity = Activity.of(samples, record.rate, zeros[0] if zeros else None)
        track = self._track(record, activity)
        if not zeros:
            activity.check_lead_in(track, deck.last if deck else (1 - MARGIN) * float(np.nanmax(track.distance)))
        first, last = activity.loaded_length(track)
        end = max(last, deck.last) if deck else last / (1 - MARGIN)
        if first < -MARGIN * (last - first) or (deck and last > deck.last + deck.size):
            where = f"the crossing runs from 0 to {deck.last:g}" if deck else "the deck starts at 0"
            raise RecordError(
                f"the gauges are loaded while the position goes from {first:.3g} to {last:.3g}, and {where}. "
                "Check the position's unit and sign, and `offset=`."
            )
        passes = activity.passes(track, end if deck else 2 * end)
        zeros = zeros or activity.zeros(track, end, passes)
        levels = [Levels.of(channel, times, zeros, True) for channel in samples.T]
        shared = record.source, list(sources), np.array(factors), samples, times, track
        return [Drive(*shared, rows, zeros, levels, last) for rows in passes]

    def _track(self, record: Record, activity: Activity) -> Track:
        if self.marks is not None:
            marks = np.array([(time, distance + self.offset) for time, distance in self.marks.items()], float)
            return Track.of_marks(marks.reshape(-1, 2), record.times, activity.still)
        values: Floats = record.samples[:, positions(self.channels, record.names)[0]].astype(float)
        if self.spacing:
            return Track.of_clicks(values, self.spacing, self.offset, record.times, activity.still, activity.loaded)
        factor = with_factor("the position", self.position or "")[1]
        return Track.of_channel(values * factor + self.offset, record.times)
