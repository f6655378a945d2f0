"""What an assessment finds."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from spanwatch.record import Floats

Verdict = Literal["healthy", "damaged", "sensor_fault", "inconclusive"]


@dataclass(frozen=True, eq=False)
class Evidence:
    """What either method makes of one record."""

    score: float
    threshold: float
    pair_scores: Floats  # in the order of the layout's pairs
    severity: float
    placed: bool  # whether some pair stands out
    changes: Floats  # per sensor, beyond what is expected


@dataclass(frozen=True)
class Location:
    between: tuple[str, str]
    score: float
    distinct: bool  # a place of its own, and not the shoulder of another


@dataclass(frozen=True)
class SensorFault:
    name: str
    fault: str


@dataclass(frozen=True)
class SensorIndices:
    r: tuple[float, ...]
    limits: tuple[float, ...]
    centroid_distance: float


@dataclass(frozen=True)
class FuzzyIndices:
    sensors: dict[str, SensorIndices] = field(default_factory=dict)
    dsf: dict[tuple[str, str], float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """`score`, `threshold` and `severity` are None when there was too little data to judge."""

    file: str
    verdict: Verdict
    score: float | None = None
    threshold: float | None = None
    severity: float | None = None
    locations: tuple[Location, ...] = ()  # likeliest first, and only if damaged
    faulty_sensors: tuple[SensorFault, ...] = ()
    reason: str
    windows_used: int
    windows_dropped: int
    notes: tuple[str, ...] = ()
    fuzzy: FuzzyIndices = field(default_factory=FuzzyIndices)

    def to_dict(self) -> dict[str, Any]:
        """One line of `assess --json`."""
        line = asdict(self)
        line["fuzzy"]["dsf"] = [{"between": pair, "value": value} for pair, value in self.fuzzy.dsf.items()]
        return line
