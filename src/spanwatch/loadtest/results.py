"""What a load test finds."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from spanwatch.tabular import Columns, Tabular

Verdict = Literal["healthy", "damaged", "inconclusive"]


@dataclass(frozen=True)
class MemberLoss:
    loss: float  # the share of stiffness lost
    interval: tuple[float, ...]  # covers 90%
    probability: float  # of being damaged


@dataclass(frozen=True, repr=False)
class Estimate(Tabular):
    """The verdict on one load test.

    `to_frame()` has a row for each `member`: its `loss`, the `low` and `high` ends of its interval, its
    `probability`, and whether it is `observable`.

    Attributes
    ----------
    test : str
        The test's name.
    verdict : {"healthy", "damaged", "inconclusive"}
        What was found.
    reason : str
        Why, in a few sentences.
    members : dict of MemberLoss
        By name: the `loss` as a share of stiffness, its 90% `interval`, and the `probability` of any damage.
    indistinguishable : tuple of tuples of str
        The groups of members that these readings cannot tell apart.
    unobservable : tuple of str
        The members that these readings cannot see.
    readings_used : int
        How many readings were taken.
    measured, fitted : dict
        By case and gauge, in the model's units: the readings, and what the likeliest state would read.
    """

    test: str
    verdict: Verdict
    members: dict[str, MemberLoss]
    indistinguishable: tuple[tuple[str, ...], ...]
    unobservable: tuple[str, ...]
    reason: str
    readings_used: int
    measured: dict[str, dict[str, float]]
    fitted: dict[str, dict[str, float]]

    def to_dict(self) -> dict[str, Any]:
        """Give the result as `loadtest estimate --json` prints it.

        Returns
        -------
        dict
            Only values that JSON can hold.
        """
        return asdict(self)

    def _headline(self) -> str:
        return f"{self.test} is {self.verdict}. {self.reason}"

    def _columns(self) -> Columns:
        losses = self.members.values()
        return {
            "member": list(self.members),
            "loss": [member.loss for member in losses],
            "low": [member.interval[0] for member in losses],
            "high": [member.interval[1] for member in losses],
            "probability": [member.probability for member in losses],
            "observable": [name not in self.unobservable for name in self.members],
        }
