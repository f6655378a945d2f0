"""What a test makes of one record."""

import math
from dataclasses import dataclass

from spanwatch.vibration.results import Location, ModalScore

_MISMATCH = 2  # Real damage never has quite the direction that a test assumes, and takes this much more to show.


@dataclass(frozen=True, kw_only=True)
class Evidence:
    score: float
    threshold: float
    overall: float  # the score of the test that needs no places
    places: tuple[Location, ...]  # likeliest first
    severity: float
    sensitivity: float  # to first order, or infinite if even a gross loss everywhere would not show
    shift: float | None = None  # in log frequency, if a common shift is all that has changed
    contradicted: bool = False  # The ARX models have changed, but modes that should have shown it have not.
    modal_scores: tuple[ModalScore, ...] = ()

    @property
    def changed(self) -> bool:
        return self.score > self.threshold

    @property
    def localised(self) -> bool:
        return any(place.distinct for place in self.places)


def stated(sensitivity: float) -> float:
    """As users are told it."""
    return min(_MISMATCH * sensitivity, 1) if sensitivity < math.inf else sensitivity
