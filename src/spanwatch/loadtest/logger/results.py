"""What a logger's record of a load test holds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from spanwatch.errors import listing

Span = tuple[float, float]  # seconds after the first sample


@dataclass(frozen=True)
class Plateau:
    """A hold under load. `case` is None if it is left out, and NaN is a reading that could not be taken."""

    case: str | None
    span: Span
    load: float | None
    readings: dict[str, float]
    noise: dict[str, float]


@dataclass(frozen=True)
class LoggedTest:
    """`readings` is a test for `Estimator.estimate` and `write_readings`. `warnings` are reasons to check it first."""

    readings: dict[str, dict[str, float]]
    plateaus: tuple[Plateau, ...]
    unloaded: tuple[Span, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "readings": {case: _known(row) for case, row in self.readings.items()},
            "plateaus": [vars(p) | {"readings": _known(p.readings), "noise": _known(p.noise)} for p in self.plateaus],
        }


def spans_text(spans: Iterable[Span]) -> str:
    """As --holds takes them."""
    return listing((f"{round(start, 1):.10g}-{round(end, 1):.10g}" for start, end in spans), most=40) + " s"


def _known(row: Mapping[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in row.items()}
