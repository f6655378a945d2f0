"""All that model updating needs to know of a structure and its readings."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spanwatch.record import Floats, Integers


@dataclass(frozen=True, eq=False)
class Tangent:
    """The readings at one state, and their derivatives by each element's log stiffness."""

    readings: Floats
    sensitivity: Floats  # readings × elements
    doubt: float = 0.0  # how far they may be off, where they are interpolated and not solved for


class ForwardModel(ABC):
    """Predicts a vector of readings of any kind, such as deflections or natural frequencies, from stiffness losses.

    A suspect is a set of elements that lose the same share of their stiffness.
    """

    suspects: tuple[str, ...]
    incidence: Floats  # suspects × elements
    stiffness_error: float  # the standard deviation of each element's log stiffness in the model

    @abstractmethod
    def at(self, losses: Floats, log_stiffness: Floats | float = 0.0) -> Tangent:
        """`log_stiffness` corrects the elements of the undamaged model."""

    @abstractmethod
    def covariance(self, tangent: Tangent, measured: Floats, taken: Integers) -> Floats:
        """Of the measurement errors in the readings `taken`."""

    def scenarios(self, losses: Floats) -> Floats:
        """scenarios × readings, for scenarios × suspects."""
        return np.array([self.at(row).readings for row in losses])

    @cached_property
    def undamaged(self) -> Tangent:
        return self.at(np.zeros(len(self.suspects)))
