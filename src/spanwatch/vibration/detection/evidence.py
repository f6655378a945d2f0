"""What a test makes of one record."""

from dataclasses import dataclass

from spanwatch.vibration.results import Location, ModalScore


@dataclass(frozen=True, kw_only=True)
class Evidence:
    score: float
    threshold: float
    overall: float  # the score of the test that needs no places
    places: tuple[Location, ...]  # likeliest first
    severity: float
    sensitivity: float  # as in `Assessment`, or infinite if even a gross loss everywhere would not show
    shift: float | None = None  # in log frequency, if a common shift is all that has changed
    contradicted: bool = False  # The ARX models have changed, but modes that should have shown it have not.
    modal_scores: tuple[ModalScore, ...] = ()

    @property
    def changed(self) -> bool:
        return self.score > self.threshold

    @property
    def localised(self) -> bool:
        return any(place.distinct for place in self.places)
