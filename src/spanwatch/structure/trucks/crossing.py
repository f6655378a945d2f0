"""A truck that is stepped along a path of members, or along a lane of the deck. Each position is a load case."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from spanwatch.schema import NonNegative, Number, Positive, Schema
from spanwatch.structure.parts import Load
from spanwatch.structure.trucks.deck import Lines, Roadway
from spanwatch.structure.trucks.track import Track, check_level
from spanwatch.structure.trucks.truck import Axles, Truck, Vehicle

MOST_POSITIONS = 2000


class Crossing(Schema):
    truck: str | None = None
    axles: Axles | None = None  # of a truck that has no name
    spacing: tuple[Positive, ...] = ()
    path: Lines | None = None  # a line of members for each line of wheels
    lane: Number | None = None  # on the deck: where the truck's middle is, in the global coordinate across it
    reversed: bool = False  # whether it comes from the far end, from which its positions are then measured
    step: Positive | None = None
    positions: Annotated[tuple[NonNegative, ...], Field(min_length=1, max_length=MOST_POSITIONS)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.truck is None) == (self.axles is None) or (self.truck and self.spacing):
            raise ValueError("give either the name of a `truck`, or its `axles` and `spacing`.")
        if self.path and self.lane is not None:
            raise ValueError("give either a `path` of members, or a `lane` on the deck.")
        if (self.step is None) == (self.positions is None):
            raise ValueError("give either a `step`, or the `positions` of the front axle along the path.")
        return self

    def on_path(self, name: str, truck: Truck, tracks: Sequence[Track], up: str) -> dict[float, Vehicle]:
        """By the front axle's distance along the first track."""
        leads = [tracks[0].lead_of(track) for track in tracks]
        if tracks[0].points.shape[1] == 3:
            check_level(tracks, up)
        start, way = (tracks[0].ends[-1], -1) if self.reversed else (0.0, 1)
        ends = np.array([[lead, lead + track.ends[-1]] for lead, track in zip(leads, tracks, strict=True)])
        length = float(np.max(way * (ends - start)))

        def vehicle(front: float) -> Vehicle:
            def loads(ahead: float, beside: float, slab: float = 0.0) -> tuple[Load, ...]:
                return tuple(
                    Load.model_validate({**place, f"f{up}": -weight / len(tracks)})
                    for weight, distance in zip(truck.axles, front + ahead - truck.behind, strict=True)
                    for lead, track in zip(leads, tracks, strict=True)
                    if (place := track.place(start + way * distance - lead))
                )

            return Vehicle(self.truck or name, truck.yardstick(length), loads, name)

        return self._stepped(vehicle, length + truck.behind[-1])

    def on_deck(self, name: str, truck: Truck, roadway: Roadway) -> dict[float, Vehicle]:
        def vehicle(front: float) -> Vehicle:
            return roadway.driving(self.truck or name, truck, self.lane or 0.0, front, self.reversed, name)

        return self._stepped(vehicle, roadway.reach(self.reversed) + truck.behind[-1])

    def _stepped(self, vehicle: Callable[[float], Vehicle], length: float) -> dict[float, Vehicle]:
        vehicles = {}
        for front in self.positions or self._steps(length):
            if (standing := vehicle(front)).on_mark:
                vehicles[front] = standing
            elif self.positions:
                raise ValueError(f"at {front:g} no axle is on the path. Leave that position out, or check its unit.")
        return vehicles

    def _steps(self, length: float) -> Iterator[float]:
        step = self.step or length
        if not 1 < length / step <= MOST_POSITIONS:
            raise ValueError(
                f"a step of {step:g} along {length:g} does not give 1 to {MOST_POSITIONS} positions. Check its unit."
            )
        return (float(f"{step * count:.10g}") for count in range(1, math.ceil(length / step - 1e-9)))


def position_name(crossing: str, position: float) -> str:
    return f"{crossing}@{position:.10g}"
