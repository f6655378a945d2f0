"""What a plan minimises, as a function of the variances that the readings leave in the losses."""

from typing import ClassVar, Literal

import numpy as np

from spanwatch.errors import SettingError, listing
from spanwatch.record import Floats

Aim = Literal["variance", "worst"]

_DETECTED = 5.0  # standard deviations
_POWER = 6  # The higher it is, the more the worst member alone counts, and the less a search has to follow.


class Objective:
    """The summed variance of all losses at once: Bayesian A-optimal design."""

    spread: ClassVar[float] = 0.3  # of each loss, before the test: about the size of one worth finding

    def __init__(self, losses: int) -> None:
        self.losses = losses

    def cost(self, variances: Floats) -> Floats:
        """Along the last axis, they are shares of the variances before the test."""
        cost: Floats = variances.sum(axis=-1)
        return cost


class WorstDetectable(Objective):
    """A smooth maximum of the losses that would be detected, each on its own.

    Losses that hardly vary cannot mask each other. Each one's variance then falls by the square of its own signal.
    """

    spread = 1e-5

    def cost(self, variances: Floats) -> Floats:
        signals = np.sqrt((1 - variances).clip(0)) / self.spread
        cost: Floats = np.sum((1 + signals / _DETECTED) ** -_POWER, axis=-1)
        return cost


def objective_for(aim: Aim, losses: int) -> Objective:
    kinds = {"variance": Objective, "worst": WorstDetectable}
    if aim not in kinds:
        raise SettingError(f"`minimise=` is '{aim}'. Choose from: {listing(kinds)}.")
    return kinds[aim](losses)
