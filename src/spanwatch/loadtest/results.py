"""What a load test finds."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from spanwatch.structure.model import Structure
from spanwatch.tabular import Columns, Tabular
from spanwatch.updating.results import MemberLoss

Verdict = Literal["healthy", "damaged", "inconclusive"]


@dataclass(frozen=True)
class FoundCrack:
    member: str
    fraction: float  # of the member's length
    length: float
    loss: float  # over that length
    interval: tuple[float, ...]
    probability: float  # that its suspect holds a crack anywhere


@dataclass(frozen=True)
class Parameter:
    """One way in which the structure or the test may differ from the model."""

    kind: str
    subject: str
    value: float
    interval: tuple[float, ...]
    finding: str | None  # in words, if it surely does


Table = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Deliverables:
    """docs/deliverables.md describes each. Those that the model or the fit cannot give are empty."""

    by_gauge: Table = field(default_factory=dict)
    distribution_factors: Table = field(default_factory=dict)
    neutral_axes: Table = field(default_factory=dict)
    member_forces: Table = field(default_factory=dict)
    rating: dict[str, Any] | None = None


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
        It is empty if nothing explains the readings.
    indistinguishable : tuple of tuples of str
        The groups of members that these readings cannot tell apart.
    unobservable : tuple of str
        The members that these readings cannot see.
    readings_used : int
        How many readings were taken.
    measured, fitted, predicted : dict
        By case and gauge, in each gauge's unit: the readings, what the likeliest state would read, and what the
        model as drawn would.
    cracks : dict of FoundCrack
        By suspect, where damage is more likely short than even: its `member`, `fraction`, `length` and `loss`.
    hidden_cracks : dict
        By suspect, the share of its length along which a short 80% loss would not show.
    not_assessed : tuple of str
        The suspects that are unobservable, and the members that are no suspects.
    as_built : tuple of Parameter
        What was fitted besides damage: each one's `kind`, `subject`, `value` and 90% `interval`.
    findings : tuple of str
        Those that are surely not as drawn, in words.
    deliverables : Deliverables
        The comparison `by_gauge`, `distribution_factors`, `neutral_axes`, `member_forces` and the `rating`.
    calibrated_model : Structure or None
        The model as built and as damaged, for `write_model`.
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
    predicted: dict[str, dict[str, float]]
    cracks: dict[str, FoundCrack] = field(default_factory=dict)
    hidden_cracks: dict[str, float] = field(default_factory=dict)
    not_assessed: tuple[str, ...] = ()
    as_built: tuple[Parameter, ...] = ()
    findings: tuple[str, ...] = ()
    deliverables: Deliverables = field(default_factory=Deliverables)
    calibrated_model: Structure | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the result as `loadtest estimate --json` prints it.

        Returns
        -------
        dict
            Only values that JSON can hold.
        """
        line = asdict(replace(self, calibrated_model=None))
        del line["calibrated_model"]
        deliverables = line.pop("deliverables")
        return {**line, **deliverables}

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
