"""What a load test finds."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["healthy", "damaged", "inconclusive"]


@dataclass(frozen=True)
class MemberLoss:
    loss: float  # the share of stiffness lost
    interval: tuple[float, ...]  # covers 90%
    probability: float  # of being damaged


@dataclass(frozen=True)
class Estimate:
    test: str
    verdict: Verdict
    members: dict[str, MemberLoss]
    indistinguishable: tuple[tuple[str, ...], ...]
    unobservable: tuple[str, ...]
    reason: str
    readings_used: int
    measured: dict[str, dict[str, float]]  # by case and gauge: the readings as taken
    fitted: dict[str, dict[str, float]]  # by case and gauge: what the likeliest state would read

    def to_dict(self) -> dict[str, Any]:
        """One line of `loadtest estimate --json`."""
        return asdict(self)
