"""The readings that a structure gives for any losses, and how far measured ones may stray from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spanwatch.errors import ModelError
from spanwatch.record import Floats, Integers
from spanwatch.structure.model import Structure
from spanwatch.structure.statics import StaticState, measured_assembly, scenario_readings

MOST_READINGS = 10_000
MOST_SUSPECTS = 2000
_LEAST_RELATIVE = 1e-5  # No gauge is better, and exact readings would leave nothing to divide by.


@dataclass(frozen=True, eq=False)
class Tangent:
    """The readings at one state, and their derivatives by each element's log stiffness."""

    readings: Floats
    sensitivity: Floats


class Response:
    """Readings run over cases, and within each over gauges. Losses run over the suspects."""

    def __init__(self, structure: Structure) -> None:
        self.structure, self.suspects = structure, structure.suspect_names
        self.shape = len(structure.cases), len(structure.gauges)
        for count, most, what, remedy in (
            (self.shape[0] * self.shape[1], MOST_READINGS, "readings", "Use fewer load cases."),
            (len(self.suspects), MOST_SUSPECTS, "suspects", "Use `groups`, or list `suspects`."),
        ):
            if count > most:
                raise ModelError(f"the model has {count} {what}, and the limit is {most}. {remedy}")
        self.assembly = measured_assembly(structure)
        self.incidence = structure.incidence(self.suspects)
        stated, gauges = structure.uncertainty, structure.gauges.values()
        self.relative = np.tile([stated.relative if g.relative is None else g.relative for g in gauges], self.shape[0])
        self.absolute = np.tile([stated.absolute if g.absolute is None else g.absolute for g in gauges], self.shape[0])
        self.kinds = np.tile([gauge.kind for gauge in gauges], self.shape[0])

    @cached_property
    def sound(self) -> Tangent:
        return self.at(np.zeros(len(self.suspects)))

    def at(self, losses: Floats, log_stiffness: Floats | float = 0.0) -> Tangent:
        """`log_stiffness` corrects the elements of the sound model."""
        state = StaticState(self.assembly, (1 - losses @ self.incidence) * np.exp(log_stiffness))
        return Tangent(state.readings, state.sensitivity())

    def scenarios(self, losses: Floats) -> Floats:
        return scenario_readings(self.assembly, 1 - losses @ self.incidence)

    def with_noise(self, exact: Floats, rng: np.random.Generator) -> Floats:
        load_errors = self.structure.uncertainty.load * rng.standard_normal((*exact.shape[:-1], self.shape[0]))
        noisy: Floats = exact + np.hypot(self.relative * exact, self.absolute) * rng.standard_normal(exact.shape)
        noisy += exact * load_errors.repeat(self.shape[1], axis=-1)
        return noisy

    def covariance(self, tangent: Tangent, measured: Floats, taken: Integers) -> Floats:
        """Of one test's readings `taken`: each gauge's noise, and the error in each case's load."""
        cases, shared = taken // self.shape[1], self.structure.uncertainty.load * tangent.readings[taken]
        covariance: Floats = np.outer(shared, shared) * (cases[:, None] == cases)
        covariance[np.diag_indices(len(taken))] += self.noise(tangent, measured)[taken] ** 2
        return covariance

    def noise(self, tangent: Tangent, measured: Floats) -> Floats:
        """Each reading's standard deviation, with what a tangent leaves out of the model's error."""
        size = np.sqrt((tangent.readings**2 + measured**2) / 2)
        curvature = 2 * self.structure.uncertainty.stiffness**2 + _LEAST_RELATIVE
        neglected = curvature * np.linalg.norm(tangent.sensitivity, axis=1) + self._rounding
        noise: Floats = np.sqrt((self.relative * size) ** 2 + self.absolute**2 + neglected**2)
        return noise

    @cached_property
    def _rounding(self) -> Floats:
        """For readings that are zero by symmetry or at a support: a trace of the largest of their kind."""
        size = np.abs(self.sound.readings)
        if not size.any():
            raise ModelError("no gauge moves under any load case. Check that loads and gauges are off the supports.")
        largest = {kind: size[self.kinds == kind].max() for kind in set(self.kinds)}
        rounding: Floats = 1e-7 * np.array([largest[kind] for kind in self.kinds]) + 1e-12 * size.max()
        return rounding
