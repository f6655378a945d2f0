"""What an assessment finds."""

from dataclasses import dataclass, field
from datetime import datetime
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
    localised: bool  # whether some pair stands out
    changes: Floats  # per sensor, beyond what is expected

    @property
    def changed(self) -> bool:
        return self.score > self.threshold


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


@dataclass(frozen=True)
class Block:
    """A part of a long record. `start` and `end` are in seconds after the record's first sample."""

    start: float
    end: float
    time: datetime | None  # at its start
    verdict: Verdict
    score: float | None
    threshold: float | None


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
    onset: float | None = None  # in a long record: the start of the first damaged block
    stretches: tuple[Block, ...] = ()
    fuzzy: FuzzyIndices = field(default_factory=FuzzyIndices)
    spectrum: Floats | None = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        """One line of `assess --json`."""
        line = {key: value for key, value in vars(self).items() if key != "spectrum"}
        for key in ("locations", "pairs", "faulty_sensors"):
            line[key] = tuple(dict(vars(entry)) for entry in line[key])
        line["stretches"] = [vars(each) | {"time": each.time and each.time.isoformat()} for each in self.stretches]
        line["fuzzy"] = {
            "sensors": {name: dict(vars(indices)) for name, indices in self.fuzzy.sensors.items()},
            "dsf": [{"between": pair, "value": value} for pair, value in self.fuzzy.dsf.items()],
        }
        return line
