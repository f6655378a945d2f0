"""What is believed about damage before the test: few members are damaged, and seldom by over a half."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from spanwatch.errors import SettingError, listing
from spanwatch.frames import numbers_by_name
from spanwatch.record import Floats, absent, positions
from spanwatch.tabular import labels_of

LARGEST_LOSS = 0.9999
_UNDAMAGED = 0.5  # the chance that nothing is damaged
_ONE_MORE = 0.65  # how much less likely each further damaged member makes a state


@dataclass(frozen=True, eq=False)
class Prior:
    """What is believed about damage before a test.

    Each parameter is one number, an array with one for each suspect, or a mapping or pandas series by suspect.

    Parameters
    ----------
    mean, spread : float, array_like or mapping, optional
        The mean and the standard deviation of a damaged member's loss, as shares of its stiffness. The loss
        follows a beta distribution.
    chance : float, array_like or mapping, optional
        The probability that a member is damaged, independently of the others. By default the odds are even
        that nothing is damaged, and each further damaged member is 0.65 times as likely.
    """

    mean: ArrayLike = 2 / 7
    spread: ArrayLike = 0.16
    chance: ArrayLike | None = None

    def in_order_of(self, suspects: Sequence[str]) -> Self:
        """With an array in place of each value that is given by name."""
        arrays = {}
        for key, given in vars(self).items():
            if isinstance(given, Mapping) or labels_of(given):
                values = numbers_by_name(given, key)
                if lacking := absent(suspects, values):
                    raise SettingError(f"the prior's {key} is not given for {listing(lacking)}. Name every suspect.")
                arrays[key] = np.array(list(values.values()))[positions(suspects, list(values))]
            elif np.size(given) not in (1, len(suspects)):
                raise SettingError(f"the prior's {key} has {np.size(given)} values. Give one, or one for each suspect.")
        return replace(self, **arrays)

    def sizes(self, suspects: int) -> Floats:
        """2 × suspects: the mean and the spread."""
        mean, spread = (np.broadcast_to(np.asarray(value, dtype=float), suspects) for value in (self.mean, self.spread))
        if not ((spread > 0) & (spread**2 < mean * (1 - mean))).all():
            raise SettingError("the prior needs a mean between 0 and 1, and a spread below √(mean (1 − mean)).")
        return np.array([mean, spread])

    def log_odds(self, suspects: int) -> Floats:
        """What each suspect adds to the log probability of a set of damaged ones."""
        chance = np.broadcast_to(np.asarray(0.5 if self.chance is None else self.chance, dtype=float), suspects)
        if not ((chance > 0) & (chance < 1)).all():
            raise SettingError("the prior's chance of damage must lie between 0 and 1.")
        log_odds: Floats = np.log(chance / (1 - chance))
        return log_odds

    def log_by_count(self, suspects: int) -> Floats:
        """What the size of a set adds to its log probability, for sizes from 0 up."""
        counts = np.arange(suspects + 1)
        if self.chance is not None:
            return np.zeros(len(counts))
        some = _ONE_MORE ** counts[1:]
        sets = gammaln(suspects + 1) - gammaln(counts + 1) - gammaln(suspects - counts + 1)
        by_count = np.log((1 - _UNDAMAGED) / some.sum()) + counts * np.log(_ONE_MORE)
        by_count[0] = np.log(_UNDAMAGED)
        log_probability: Floats = by_count - sets
        return log_probability
