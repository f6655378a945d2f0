"""What may have happened to a structure: a few causes out of many, each with a size that is called its loss.

Readings are almost linear in a cause's amplitude, a = d / (1 − h d), where d is its loss. Its determinacy h is 1 for
a member that must carry its force whatever its stiffness, so that a is the added compliance, and falls to 0 for
one that sheds its force to others.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse
from scipy.special import betaln

from spanwatch.record import Floats, Integers
from spanwatch.updating.prior import Prior

MOST_SUSPECTS = 2000
EVEN = "even"
WIDESPREAD = "widespread"  # the kind of cause by which many elements lose stiffness
_ANY_LOSS, _ANY_RIVAL = 0.02, 0.001  # These shares of the prior are uniform, so that no size is ruled out.
_FURTHER_SHAPE = 0.3  # how much less likely each further cause in a damaged suspect makes a state


def to_amplitude(losses: Floats | float, determinacy: Floats) -> Floats:
    return losses / (1 - determinacy * losses)


def to_loss(amplitudes: Floats, determinacy: Floats) -> Floats:
    return amplitudes / (1 + determinacy * amplitudes)


@dataclass(frozen=True, eq=False)
class Cause:
    """Damage of one shape in a suspect; or else a rival to damage, such as a bearing that yields."""

    kind: str
    subject: str
    quantities: Integers  # Each of these moves by `sign` × log(1 − loss).
    sign: float
    chance: float  # among the shapes that damage to its suspect may have; or else outright
    suspect: int = -1
    share: float = 1.0  # of its suspect's strain energy
    size: tuple[float, float] | None = None  # the mean and standard deviation of its loss, if not the prior's
    determinacy: float = 1.0  # if it has no suspect


def even_causes(suspects: Sequence[str], incidence: Floats) -> list[Cause]:
    """An even loss in each suspect, whose row of `incidence` marks its quantities."""
    rows = enumerate(zip(suspects, incidence, strict=True))
    return [Cause(EVEN, name, np.flatnonzero(row), 1, 1.0, suspect) for suspect, (name, row) in rows]


class Causes:
    """The causes as arrays, with their prior."""

    def __init__(self, causes: Sequence[Cause], quantities: int, determinacy: Floats, prior: Prior) -> None:
        """`determinacy` is that of an even loss in each suspect."""
        self.each, self.suspects = causes, len(determinacy)
        self.owners = owners = np.array([cause.suspect for cause in causes], dtype=int)
        self.widespread = np.array([cause.kind == WIDESPREAD for cause in causes], dtype=bool)
        self.is_damage = (owners >= 0) | self.widespread
        self.pattern = columns([cause.quantities for cause in causes], [cause.sign for cause in causes], quantities)
        chances, shares, own = np.reshape([(c.chance, c.share, c.determinacy) for c in causes], (-1, 3)).T
        self.determinacy = np.where(owners < 0, own, 1 - shares.clip(max=1) * (1 - determinacy[owners]))
        self._shares = shares

        usual = prior.sizes(self.suspects).T
        sizes = np.reshape([cause.size or usual[cause.suspect] for cause in causes], (-1, 2)).T
        self.mean, self.spread = sizes
        first, second = (self.mean * (1 - self.mean) / self.spread**2 - 1) * np.array([self.mean, 1 - self.mean])
        any_size = np.where(self.is_damage, _ANY_LOSS, _ANY_RIVAL)
        self.slabs = np.array([self.determinacy, first, second, betaln(first, second), any_size])

        odds = np.where(owners < 0, chances / (1 - chances.clip(max=0.5)), _FURTHER_SHAPE * chances)
        any_shape = np.expm1(np.bincount(owners[owners >= 0], np.log1p(odds[owners >= 0]), self.suspects))
        by_suspect = prior.log_odds(self.suspects) - np.log(any_shape)
        self.by_set = np.log(odds), owners, by_suspect, prior.log_by_count(self.suspects)  # for `log_prior`

    def __len__(self) -> int:
        return len(self.each)

    def even_losses(self, losses: Floats) -> Floats:
        """By suspect, along the last axis: the even loss that would add as much strain energy as its causes."""
        some = np.flatnonzero(np.atleast_2d(losses).any(axis=0))  # Most causes are absent from every draw.
        compliance: Floats = (losses[..., some] / (1 - losses[..., some])) @ self.by_suspect[some]
        return compliance / (1 + compliance)

    @cached_property
    def by_suspect(self) -> scipy.sparse.csr_array:
        """causes × suspects: each one's share of the strain energy. A widespread loss reaches all that it touches."""
        suspects, even = np.arange(self.suspects), self.pattern[:, : self.suspects]
        rows = [
            np.flatnonzero(even[cause.quantities].sum(axis=0)) if wide else suspects[suspects == cause.suspect]
            for cause, wide in zip(self.each, self.widespread, strict=True)
        ]
        return columns(rows, self._shares.tolist(), self.suspects).T


def columns(rows: Sequence[Integers], values: Sequence[float], length: int) -> scipy.sparse.csc_array:
    """A matrix of which each column has one value, in its own rows."""
    counts = np.array(list(map(len, rows)), dtype=int)
    entries = np.repeat(values, counts), np.concatenate([np.empty(0, dtype=int), *rows]), np.append(0, counts.cumsum())
    return scipy.sparse.csc_array(entries, shape=(length, len(rows)))
