"""All that model updating needs to know of a structure and its readings.

A *state* is a vector of quantities, such as each element's log stiffness, that are all zero as drawn.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse

from spanwatch.record import Floats
from spanwatch.updating.causes import Cause


@dataclass(frozen=True)
class Family:
    """Normal errors of one kind. Their usual size is given with them, and the readings choose a scale for it."""

    name: str
    widest: float = 1.0  # the largest scale
    least: float = 0.0  # the scale if the model is as good as it is stated to be
    lasting: bool = False  # whether it is the same in every test, so that a reference takes it out
    alone: bool = False  # whether it is so common that a model may be right but for the families that are


STATED = Family("stated", least=1.0)


@dataclass(frozen=True, eq=False)
class Spread:
    """Errors in the state."""

    family: Family
    pattern: scipy.sparse.csc_array  # quantities × independent errors, each at its usual standard deviation


@dataclass(frozen=True, eq=False)
class Errors:
    """Errors in the readings."""

    family: Family
    effects: Floats  # readings × independent errors; or a vector, if each reading has its own
    by_block: bool = False  # whether each block of readings has its own


@dataclass(frozen=True, eq=False)
class Tangent:
    """The readings at one state, and their derivatives."""

    readings: Floats
    sensitivity: Floats  # readings × quantities
    errors: Sequence[Errors] = ()  # those that only the solver knows of


@dataclass(frozen=True, eq=False)
class Observed:
    """One test, or the mean of several."""

    readings: Floats  # NaN where not taken
    noise: Floats | float = 0.0  # as measured with them
    repeats: Floats | float = 1.0


class ForwardModel(ABC):
    """Predicts a vector of readings of any kind, such as deflections or natural frequencies.

    A suspect is a set of elements that lose stiffness together. Readings come in blocks, such as load cases.
    """

    suspects: tuple[str, ...]
    shape: tuple[int, int]  # blocks × readings in each
    as_built = True  # whether errors may be larger than stated

    @property
    @abstractmethod
    def quantities(self) -> int:
        """The length of a state."""

    @abstractmethod
    def at(self, state: Floats) -> Tangent: ...

    @abstractmethod
    def causes(self, has_reference: bool) -> Sequence[Cause]:
        """An even loss in each suspect, in order, and then all else that may have happened."""

    @abstractmethod
    def spreads(self, has_reference: bool, widespread: float) -> Sequence[Spread]:
        """How the undamaged structure may differ from the model, and from itself at the time of a reference.

        `widespread` is the loss that all elements have in common.
        """

    @abstractmethod
    def errors(self, tangent: Tangent, observed: Observed) -> Sequence[Errors]:
        """Of one test. Among them must be each reading's own noise."""

    def start(self, observed: Observed) -> Floats:
        """The state from which to seek the undamaged structure."""
        return np.zeros(self.quantities)

    def length(self, step: Floats) -> float:
        """How far a step in the state takes it from its tangent, as a change in log stiffness would."""
        return float(np.abs(step).max())

    @cached_property
    def undamaged(self) -> Tangent:
        return self.at(np.zeros(self.quantities))
