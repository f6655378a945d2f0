"""The readings that a structure gives for any losses, and how far measured ones may stray from them."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from spanwatch.errors import ModelError
from spanwatch.record import Floats, Integers, Mask
from spanwatch.structure.model import Structure
from spanwatch.structure.parts import Uncertainty
from spanwatch.updating.forward_model import ForwardModel, Tangent

MOST_READINGS = 10_000
MOST_SUSPECTS = 2000
_LEAST_RELATIVE = 1e-5  # No gauge is better, and exact readings would leave nothing to divide by.


@dataclass(frozen=True)
class Instrument:
    """What is known of a gauge, wherever it is."""

    kind: str
    relative: float
    absolute: float


class Response(ForwardModel):
    """The forward model of a load test. Readings run over cases, and within each over gauges."""

    structure: Structure | None = None

    def __init__(
        self, suspects: Sequence[str], cases: Sequence[str], gauges: Mapping[str, Instrument], uncertainty: Uncertainty
    ) -> None:
        self.suspects, self.cases, self.gauges = tuple(suspects), tuple(cases), tuple(gauges)
        self.uncertainty, self.shape = uncertainty, (len(cases), len(gauges))
        self.stiffness_error = uncertainty.stiffness
        self.relative = np.tile([gauge.relative for gauge in gauges.values()], len(cases))
        self.absolute = np.tile([gauge.absolute for gauge in gauges.values()], len(cases))
        self.kinds = np.tile([gauge.kind for gauge in gauges.values()], len(cases))
        self.known: Mask = np.ones(len(self.kinds), dtype=bool)

    def caveats(self, losses: Floats | None = None) -> list[str]:
        """Sentences on why its readings may be off: at these losses, or else at those that tests usually find."""
        return []

    def check_size(self) -> None:
        for count, most, what, remedy in (
            (len(self.kinds), MOST_READINGS, "readings", "Use fewer load cases."),
            (len(self.suspects), MOST_SUSPECTS, "suspects", "Use `groups`, or list `suspects`."),
        ):
            if count > most:
                raise ModelError(f"there are {count} {what}, and the limit is {most}. {remedy}")

    def noisier(self, absolute: Floats) -> Self:
        """With this noise on each reading where it is more than was stated."""
        noisier = copy.copy(self)
        noisier.absolute = np.fmax(self.absolute, absolute)
        return noisier

    def with_noise(self, exact: Floats, rng: np.random.Generator) -> Floats:
        load_errors = self.uncertainty.load * rng.standard_normal((*exact.shape[:-1], self.shape[0]))
        noisy: Floats = exact + np.hypot(self.relative * exact, self.absolute) * rng.standard_normal(exact.shape)
        noisy += exact * load_errors.repeat(self.shape[1], axis=-1)
        return noisy

    def covariance(self, tangent: Tangent, measured: Floats, taken: Integers) -> Floats:
        """Of one test's readings `taken`: each gauge's noise, and the error in each case's load."""
        cases, shared = taken // self.shape[1], self.uncertainty.load * tangent.readings[taken]
        covariance: Floats = np.outer(shared, shared) * (cases[:, None] == cases)
        covariance[np.diag_indices(len(taken))] += self.noise(tangent, measured)[taken] ** 2
        return covariance

    def noise(self, tangent: Tangent, measured: Floats) -> Floats:
        """Each reading's standard deviation, with what a tangent leaves out of the model's error."""
        size = np.sqrt((tangent.readings**2 + measured**2) / 2)
        curvature = 2 * self.uncertainty.stiffness**2 + _LEAST_RELATIVE
        neglected = curvature * np.linalg.norm(tangent.sensitivity, axis=1) + self._rounding
        noise: Floats = np.sqrt((self.relative * size) ** 2 + self.absolute**2 + neglected**2)
        return noise

    @cached_property
    def largest_of_kind(self) -> Floats:
        """For each reading, the largest that the undamaged structure gives on any gauge of its kind."""
        kinds = np.unique(self.kinds, return_inverse=True)[1]
        largest = np.zeros(kinds.max() + 1)
        np.maximum.at(largest, kinds, np.abs(self.undamaged.readings))
        if not largest.any():
            raise ModelError(
                "no gauge moves under any load case. Check that loads and gauges are off the supports, and that "
                "strain gauges on beams have an offset `y` from the centroid."
            )
        return largest[kinds]

    @cached_property
    def _rounding(self) -> Floats:
        """For readings that are zero by symmetry or at a support."""
        rounding: Floats = 1e-7 * self.largest_of_kind + 1e-14 * self.largest_of_kind.max()
        return rounding
