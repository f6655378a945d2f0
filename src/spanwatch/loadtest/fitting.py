"""The best fit to one test, from whichever start finds it."""

from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

import numpy as np

from spanwatch.loadtest.forward.response import Response
from spanwatch.record import Floats, Integers
from spanwatch.updating.causes import Causes
from spanwatch.updating.forward_model import Observed
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.likelihood import Likelihood
from spanwatch.updating.linearise import Linearised, Problem
from spanwatch.updating.prior import Prior
from spanwatch.updating.search import Fit, search

_cost = attrgetter("cost")
_CLOSE = 6.0  # in −2 log posterior
_TRIAL_LOSS = 0.4
_RUPTURES = (0.8, 0.95, 0.99, 0.9995)
_MOST_RUPTURED, _RUPTURES_TRIED = 60, 2  # suspects that are solved for, and states that are searched from


@dataclass(frozen=True, eq=False)
class Reference:
    observed: Observed
    state: Floats  # that fits it


@dataclass(frozen=True, eq=False)
class Fitter:
    response: Response
    prior: Prior
    determinacy: Floats
    reference: Reference | None = None
    also: Likelihood | None = None

    def fit(self, today: Observed, seed: int) -> Fit:
        """Several slight losses can pass for a structure that was built so, unless they are sought without that."""
        problem, none = self._problem(today), np.zeros(len(self._causes))
        fit = search(problem, self.reference.state if self.reference else self.response.start(today), none, seed)
        if self.reference or not self.response.as_built or fit.likeliest is fit.hypotheses[0]:
            return fit
        suspects = len(self.determinacy)
        even = Causes(self._causes.each[:suspects], self.response.quantities, self.determinacy, self.prior)
        state = np.zeros(self.response.quantities)
        stated = search(replace(problem, causes=even, as_stated=True), state, none[:suspects], seed)
        if not (stated.explained and stated.cost < fit.cost + _CLOSE):
            return fit
        return min(fit, search(problem, stated.linear.state, self._padded(stated.linear.losses), seed), key=_cost)

    def with_rupture(self, fit: Fit, today: Observed, seed: int) -> Fit:
        """A broken member changes the load paths too much for a search that starts from slight damage."""
        found, response = self._causes.even_losses(fit.linear.losses), self.response
        if fit.explained and (found.max() < 0.5 or np.sum(found > 0.3) == 1):
            return fit
        losses = np.kron(np.array(_RUPTURES)[:, None], np.eye(len(found))[self._likest(today)])
        readings = response.scenarios(losses)
        tolerance = np.hypot(today.readings, readings) + response.noise(response.undamaged, Observed(response.drawn))
        nearest = np.argsort(np.nansum(((today.readings - readings) / tolerance) ** 2, axis=1))[:_RUPTURES_TRIED]
        state = self.reference.state if self.reference else np.zeros(response.quantities)
        starts = map(self._padded, losses[nearest])
        return min(fit, *(search(fit.linear.problem, state, start, seed) for start in starts), key=_cost)

    def fit_reference(self, reference: Observed) -> Fit:
        problem = Problem(self.response, self._causes, None, reference)
        return search(problem, self.response.start(reference), np.zeros(len(self._causes)))

    def foreseen(self) -> Hypothesis:
        """Before the test: every reading is taken, and the errors have their usual sizes."""
        state = self.reference.state if self.reference else np.zeros(self.response.quantities)
        expected = Observed(np.where(self.response.known, self.response.at(state).readings, np.nan))
        return Hypothesis(Linearised.at(self._problem(expected), state, np.zeros(len(self._causes))), {})

    def _likest(self, today: Observed) -> Integers:
        """The suspects whose slight damage moves the readings most nearly as they have moved."""
        response = self.response
        weights = np.isfinite(today.readings) / (response.largest_of_kind + 1e-300)
        effects, moved = _even_effects(response) * weights, np.nan_to_num(today.readings - response.drawn) * weights
        return np.argsort(-effects @ moved / (np.linalg.norm(effects, axis=1) + 1e-300))[:_MOST_RUPTURED]

    def _padded(self, even_losses: Floats) -> Floats:
        return np.pad(even_losses, (0, len(self._causes) - len(even_losses)))

    def _problem(self, today: Observed) -> Problem:
        reference = self.reference.observed if self.reference else None
        return Problem(self.response, self._causes, today, reference, also=self.also)

    @cached_property
    def _causes(self) -> Causes:
        listed = self.response.causes(self.reference is not None)
        return Causes(listed, self.response.quantities, self.determinacy, self.prior)


def measure_determinacy(response: Response) -> Floats:
    """For each suspect, from how far a trial loss moves the readings along their tangent."""
    undamaged = response.undamaged
    noise = response.noise(undamaged, Observed(undamaged.readings))
    effects = _even_effects(response) / noise
    moved = (response.scenarios(_TRIAL_LOSS * np.eye(len(effects))) - undamaged.readings) / noise
    along, power = np.sum(moved * effects, axis=1), np.sum(effects**2, axis=1)
    seen = (along > 0) & (power > 1e-6)
    return np.where(seen, np.clip(1 / _TRIAL_LOSS - power / np.where(seen, along, 1), 0, 1), 0.5)


def _even_effects(response: Response) -> Floats:
    """suspects × readings: the derivative by each loss, as drawn."""
    effects: Floats = -response.incidence @ response.undamaged.sensitivity[:, : response.elements].T
    return effects
