"""Trucks, and the loads that they put on a structure where they stand."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Protocol, Self

import numpy as np
from pydantic import Field, model_validator

from spanwatch.record import Floats
from spanwatch.schema import NonNegative, Positive, Schema
from spanwatch.structure.parts import Load

Axles = Annotated[tuple[Positive, ...], Field(min_length=1, max_length=200)]  # weights, from the front


class Truck(Schema):
    axles: Axles
    spacing: tuple[Positive, ...] = ()
    track: NonNegative = 0.0  # between its lines of wheels

    @property
    def behind(self) -> Floats:
        """Each axle's distance from the front one."""
        return np.cumsum([0.0, *self.spacing])

    def yardstick(self, deck_length: float) -> float:
        """About a metre, in whatever unit the model has."""
        return self.track / 2 or sum(self.spacing) / 5 or deck_length / 30

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.spacing) != len(self.axles) - 1:
            raise ValueError(f"{len(self.axles)} axles need {len(self.axles) - 1} gap(s) between them in `spacing`.")
        return self


class Standing(Protocol):
    def __call__(self, ahead: float, beside: float, slab: float = 0.0) -> tuple[Load, ...]:
        """A truck's loads when it is so far off its mark, and a slab passes this share of them on."""


@dataclass(frozen=True)
class Vehicle:
    """A truck on its mark, in one load case."""

    truck: str
    yardstick: float
    loads: Standing
    crossing: str | None = None

    @cached_property
    def on_mark(self) -> tuple[Load, ...]:
        return self.loads(0.0, 0.0)
