"""What a load rating needs to be told: the truck, the factors, and each checked section's capacity and dead load."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from spanwatch.schema import Fraction, Number, Positive, Schema
from spanwatch.structure.crossing import Crossing
from spanwatch.structure.deck import Lines

EFFECTS = {"axial": 0, "shear": 1, "moment": 5}  # among a section's six forces


class Check(Schema):
    member: str
    fraction: Fraction = 0.5
    effect: Literal["axial", "shear", "moment"] = "moment"
    capacity: Number  # Tension and sagging are positive.
    dead: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.capacity:
            raise ValueError(
                "its capacity is zero. Give it the sign of the effect: negative for hogging or compression."
            )
        if self.effect != "shear" and self.dead * self.capacity < 0 and abs(self.dead) > 0.2 * abs(self.capacity):
            raise ValueError(
                "`dead` and `capacity` have opposite signs. Make both negative for hogging or compression."
            )
        return self


class Rating(Schema):
    truck: str
    lanes: tuple[Number, ...] = ()  # on the deck. Each holds a truck, wherever that makes the effect worse.
    path: Lines | None = None
    dead_factor: Positive = 1.25
    live_factor: Positive = 1.75
    impact: Fraction = 0.33
    checks: Annotated[dict[str, Check], Field(min_length=1)]

    def crossings(self, step: float) -> list[list[Crossing]]:
        """For each lane, the truck driven both ways."""
        both = {"truck": self.truck, "step": step}
        if self.path:
            paths = self.path, tuple(line[::-1] for line in self.path)
            return [[Crossing.from_dict(both | {"path": path}) for path in paths]]
        ways = (False, True)
        return [
            [Crossing.from_dict(both | {"lane": lane, "reversed": way}) for way in ways]
            for lane in self.lanes or [None]
        ]
