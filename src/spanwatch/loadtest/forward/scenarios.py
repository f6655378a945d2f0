"""Damage scenarios for the user's own solver: the list to run, and the table that comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spanwatch.errors import RecordError, SettingError, listing
from spanwatch.record import Floats, as_names
from spanwatch.tabular import Columns, Tabular

MOST_SCENARIOS = 6000  # Interpolation holds a few square matrices of this size.
_ALONE = (0.4, 0.8, 0.15, 0.6)  # each member's losses by itself, the most telling first
_LEAST_ALONE = 2
_PER_MEMBER = 25


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioTable(Tabular):
    members: tuple[str, ...]
    cases: tuple[str, ...]
    gauges: tuple[str, ...]
    losses: Floats  # scenarios × members
    readings: Floats  # scenarios × cases × gauges; NaN throughout where a case lacks a gauge

    def __post_init__(self) -> None:
        if rare := [name for name, losses in zip(self.members, self.losses.T, strict=True) if not (losses > 0).any()]:
            raise RecordError(
                f"the table is too narrow: no scenario damages {listing(rare)}. Add some that do, or delete the column."
            )
        needed = 2 + _LEAST_ALONE * len(self.members)
        if (different := len(np.unique(self.losses, axis=0))) < needed:
            raise RecordError(
                f"the table is too small: it has {different} different scenarios, and {len(self.members)} members "
                f"need at least {needed}. Run the list of scenarios that Spanwatch proposes."
            )
        _, strengths, patterns = np.linalg.svd(self.losses - self.losses.mean(axis=0), full_matrices=False)
        if strengths[-1] < 1e-6 * strengths[0]:
            tied = (name for name, weight in zip(self.members, patterns[-1], strict=True) if abs(weight) > 0.01)
            raise RecordError(
                f"the table is too narrow to show what a loss in each of {listing(tied)} does. Add the undamaged "
                "structure, and scenarios that damage each alone."
            )

    def thinned(self) -> Self:
        """As many scenarios as interpolation can hold, drawn at random but with those of one member or none first."""
        if len(self.losses) <= MOST_SCENARIOS:
            return self
        order = np.random.default_rng(0).permutation(len(self.losses))
        simple = order[np.count_nonzero(self.losses[order], axis=1) <= 1][: 2 * MOST_SCENARIOS // 3]
        kept = np.concatenate([simple, order[~np.isin(order, simple)]])[:MOST_SCENARIOS]
        return replace(self, losses=self.losses[kept], readings=self.readings[kept])

    def _headline(self) -> str:
        return f"{len(self.losses)} scenarios of {listing(self.members, 6)}"

    def _columns(self) -> Columns:
        names = (f"{case}:{gauge}" for case in self.cases for gauge in self.gauges)
        readings = zip(names, self.readings.reshape(len(self.losses), -1).T, strict=True)
        losses = {f"loss:{member}": column for member, column in zip(self.members, self.losses.T, strict=True)}
        return losses | {name: column for name, column in readings if not np.isnan(column).all()}


def propose_scenarios(members: Sequence[str], count: int | None = None, seed: int = 0) -> Floats:
    """List damage scenarios for another solver: none, then each member alone, then two to four together.

    Parameters
    ----------
    members : sequence of str
        The parts that may be damaged.
    count : int, optional
        How many scenarios. By default there are 25 for each member.
    seed : int, optional
        The seed of the random ones.

    Returns
    -------
    ndarray, shape (scenarios, members)
        The shares of stiffness lost.

    Examples
    --------
    >>> propose_scenarios(["left", "right"])[:3].tolist()
    [[0.0, 0.0], [0.4, 0.0], [0.0, 0.4]]
    """
    members = as_names(members)
    least, rng = 2 + _LEAST_ALONE * len(members), np.random.default_rng(seed)
    count = min(MOST_SCENARIOS, _PER_MEMBER * len(members)) if count is None else count
    if not len(members) or not least <= count <= MOST_SCENARIOS:
        raise SettingError(
            f"there would be {count} scenarios of {len(members)} members. Name at least one member, and ask for "
            f"{least} to {MOST_SCENARIOS} scenarios."
        )
    # At least one scenario is left to show how losses combine.
    alone = np.kron(np.array(_ALONE)[: (count - 2) // len(members), None], np.eye(len(members)))
    shape = count - 1 - len(alone), len(members)
    damaged = rng.random(shape).argsort(axis=1) < rng.integers(2, 5, (shape[0], 1))
    together = damaged * (0.05 + 0.65 * rng.beta(1.2, 1.8, shape)).round(2)
    return np.vstack([np.zeros(len(members)), alone, together])
