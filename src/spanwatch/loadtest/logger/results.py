"""What a logger's record of a load test holds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from spanwatch.errors import listing
from spanwatch.tabular import Columns, Tabular

Span = tuple[float, float]  # seconds after the first sample
IF_CRAWL = "If a truck crawled across, give its `position=`, `marks=` or `clicker=`."


@dataclass(frozen=True)
class Plateau:
    """A hold under load. `case` is None if it is left out, and NaN is a reading that could not be taken."""

    case: str | None
    span: Span
    load: float | None
    readings: dict[str, float]
    noise: dict[str, float]


@dataclass(frozen=True)
class Pass:
    """One drive of a truck over the deck. `crossing` is None if it is left out, and backwards is a negative `speed`."""

    crossing: str | None
    source: str
    span: Span
    speed: float


@dataclass(frozen=True, repr=False)
class LoggedTest(Tabular):
    """The readings that `find_readings` took from a logger's record.

    `to_frame()` has a row for each `case`, and the columns of a readings table.

    Attributes
    ----------
    readings : dict
        By case and gauge, with standard deviations under `noise:<gauge>` and channels' units under `unit:<gauge>`.
    plateaus : tuple of Plateau
        Each loaded plateau, with its `case`, its `span` in seconds, its `load`, `readings` and `noise`.
    unloaded : tuple of (float, float)
        The start and end of each unloaded plateau, in seconds.
    warnings : tuple of str
        Reasons to check the readings before using them.
    notes : tuple of str
        What was assumed or passed over.
    passes : tuple of Pass
        In a crawl, which has no plateaus: each pass, with its `crossing`, the `source` that names its record, its
        `span` in seconds, and its usual `speed` in the position's unit per second.
    """

    readings: dict[str, dict[str, float]]
    plateaus: tuple[Plateau, ...]
    unloaded: tuple[Span, ...]
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    passes: tuple[Pass, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "readings": {case: _known(row) for case, row in self.readings.items()},
            "plateaus": [vars(p) | {"readings": _known(p.readings), "noise": _known(p.noise)} for p in self.plateaus],
            "passes": [vars(one) for one in self.passes],
        }

    def _headline(self) -> str:
        loads = f"{len(self.passes)} pass(es)" if self.passes else f"{len(self.plateaus)} plateau(s)"
        return f"{loads} of {len(self.readings)} load case(s), {len(self.warnings)} warning(s)"

    def _columns(self) -> Columns:
        names = dict.fromkeys(name for row in self.readings.values() for name in row)
        return {"case": list(self.readings)} | {
            name: [row.get(name) for row in self.readings.values()] for name in names
        }


def spans_text(spans: Iterable[Span]) -> str:
    """As the command takes them."""
    return listing((f"{round(start, 1):.10g}-{round(end, 1):.10g}" for start, end in spans), most=40) + " s"


def _known(row: Mapping[str, float]) -> dict[str, float | None]:
    return {name: None if isinstance(value, float) and math.isnan(value) else value for name, value in row.items()}
