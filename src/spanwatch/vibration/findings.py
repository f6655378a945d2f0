"""What an assessment finds."""

from dataclasses import asdict, dataclass, field, replace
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
    overall: float  # the score of the test that needs no pairs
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
    # sensors × windows, the baseline's and then the record's: membership of the record's own cluster
    memberships: Floats | None = field(default=None, compare=False, repr=False)
    healthy_windows: int = 0


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """`score`, `threshold` and `severity` are None when there was too little data to judge."""

    file: str
    verdict: Verdict
    score: float | None = None
    threshold: float | None = None
    severity: float | None = None
    locations: tuple[Location, ...] = ()  # likeliest first, and only if damaged
    pairs: tuple[Location, ...] = ()  # every pair, in the layout's order and whatever the verdict
    overall_score: float | None = None
    frequencies: tuple[float, ...] = ()  # in Hz, near each of the baseline's
    faulty_sensors: tuple[SensorFault, ...] = ()
    reason: str
    windows_used: int
    windows_dropped: int
    notes: tuple[str, ...] = ()
    fuzzy: FuzzyIndices = field(default_factory=FuzzyIndices)
    spectrum: Floats | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """One line of `assess --json`."""
        line = asdict(replace(self, spectrum=None, fuzzy=FuzzyIndices(self.fuzzy.sensors)))
        del line["spectrum"]
        dsf = [{"between": pair, "value": value} for pair, value in self.fuzzy.dsf.items()]
        return line | {"fuzzy": {"sensors": line["fuzzy"]["sensors"], "dsf": dsf}}
