"""What a load rating needs to be told: the truck, the factors, and each checked section's capacity and dead load."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spanwatch.schema import Fraction, NonNegative, Number, Positive, Schema
from spanwatch.structure.trucks.crossing import Crossing
from spanwatch.structure.trucks.deck import Lines

_MOST_RELIEF = 0.2  # of the capacity. A dead load that relieves it by more is taken for a slip of the sign.


class Check(Schema):
    """One effect at one section."""

    member: str
    fraction: Fraction = 0.5
    effect: Literal["axial", "shear", "moment"] = "moment"
    capacity: Number  # factored. Tension and sagging are positive.
    dead: Number  # unfactored

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.capacity:
            raise ValueError(
                "its capacity is zero. Give it the sign of the effect: negative for hogging or compression."
            )
        if (
            self.effect != "shear"
            and self.dead * self.capacity < 0
            and abs(self.dead) > _MOST_RELIEF * abs(self.capacity)
        ):
            raise ValueError(
                "`dead` and `capacity` have opposite signs. Make both negative for hogging or compression."
            )
        return self


class Rating(Schema):
    truck: str
    lanes: tuple[Number, ...] = ()  # on the deck. Each holds a truck, wherever that makes the effect worse.
    lane_width: NonNegative = 0.0  # Lanes that are closer than this are alternatives.
    path: Lines | None = None
    dead_factor: Positive = 1.25
    live_factor: Positive = 1.75
    impact: Fraction = 0.33
    checks: Annotated[dict[str, Check], Field(min_length=1)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.path and self.lanes:
            raise ValueError("give either a `path` of members, or `lanes` on the deck.")
        return self

    def crossings(self, step: float) -> list[list[Crossing]]:
        """For each lane in order across the deck, the truck driven both ways."""
        lanes: Sequence[float | None] = sorted(self.lanes) if self.lanes else [None]
        shared = {"truck": self.truck, "path": self.path, "step": step}
        return [
            [Crossing.from_dict(shared | {"lane": lane, "reversed": way}) for way in (False, True)] for lane in lanes
        ]
