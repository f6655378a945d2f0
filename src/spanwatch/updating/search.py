"""The search for the likeliest causes and the likeliest undamaged structure, by linearising again and again."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import chdtri

from spanwatch.record import Floats, Mask
from spanwatch.updating.causes import Causes, to_loss
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.linearise import Linearised, Problem
from spanwatch.updating.sampler import log_prior, log_slab, sample_amplitudes

MISFIT_CHANCE = 1e-4  # Readings that fit worse than this are not explained.
_ROUNDS = 14
_TIGHTENING = 8  # Each round trusts the readings this much more than the misfit so far warrants.
_OUTWEIGHED = 12.0  # in −2 log posterior
_LOST = 50.0  # A misfit of so many times what chance gives is given up once it stops falling.
_FELT = 2.0  # standard deviations
_LONGEST_STEP = 0.5  # of any quantity of the undamaged structure, in one round


@dataclass(frozen=True, eq=False)
class Fit:
    """One linearisation, with every hypothesis on the errors."""

    linear: Linearised
    hypotheses: list[Hypothesis]  # The first is that they are as stated.

    @classmethod
    def at(cls, linear: Linearised, before: Self | None = None) -> Self:
        """The errors are fitted twice: as if nothing had happened, and beside the causes at hand."""
        stated = Hypothesis.as_stated(linear)
        if not linear.scalable:
            return cls(linear, [stated])
        known = linear.problem.reference is not None
        starts = [each.scales for each in before.hypotheses[-2:]] if before else [{}, {}]
        beside = Hypothesis.fitted(linear, linear.residual, starts[1]) if linear.losses.any() else None
        if known and beside:  # Here lasting errors act differently on the two tests, and would pass for the damage.
            alone = replace(beside, scales=starts[0])
        else:
            alone = Hypothesis.fitted(linear, linear.target, starts[0])
        common = [each for each in linear.scalable if each.alone]
        few = [each for each in linear.scalable if each.alone or (each.lasting and known)]
        simplest = [(beside or alone).only(common)] * known
        beside = beside or replace(alone, scales={})
        return cls(linear, [stated, *simplest, alone.only(few), beside.only(few), alone, beside])

    @cached_property
    def likeliest(self) -> Hypothesis:
        return min(self.hypotheses, key=lambda each: each.misfit + each.cost)

    @property
    def contenders(self) -> list[Hypothesis]:
        """The hypotheses that might count, if their misfit were nil."""
        return [each for each in self.hypotheses if each.cost <= self.likeliest.cost + self.misfit + _OUTWEIGHED]

    @property
    def misfit(self) -> float:
        return self.likeliest.misfit

    @property
    def degrees_of_freedom(self) -> int:
        return max(1, int(self.linear.taken.sum() + len(self.linear.also[0]) - np.count_nonzero(self.linear.losses)))

    @property
    def explained(self) -> bool:
        """Under any of the hypotheses."""
        return min(each.misfit for each in self.hypotheses) <= float(chdtri(self.degrees_of_freedom, MISFIT_CHANCE))

    def surprises(self) -> Floats:
        """For each reading of the last test: by how much the misfit would fall without it."""
        covariance = self.likeliest.covariance
        precisions = np.diagonal(covariance.inverse_blocks(), axis1=1, axis2=2).ravel()
        return self.linear.of_last_test(covariance.solve(self.linear.residual) ** 2 / precisions)

    @cached_property
    def cost(self) -> float:
        """−2 log posterior of its set of causes, by Laplace's approximation."""
        linear, causes = self.linear, self.linear.problem.causes
        present = np.flatnonzero(linear.losses)
        amplitudes, effects = linear.amplitudes[present], self.likeliest.effects[:, present]
        precision = effects.T @ effects + np.diag(np.maximum(amplitudes, causes.spread[present]) ** -2)
        occam = np.linalg.slogdet(precision / (2 * np.pi))[1] - 2 * log_slab(amplitudes, causes.slabs[:, present]).sum()
        return float(self.misfit + self.likeliest.cost + occam - 2 * log_prior(present, *causes.by_set))


def search(problem: Problem, state: Floats, losses: Floats, seed: int = 0) -> Fit:
    """From this start, move to the likeliest set of the linear model, until the model holds there."""
    rng, causes = np.random.default_rng(seed), problem.causes
    fit = Fit.at(Linearised.at(problem, state, losses))
    best, stalled, settled = None, 0, False
    for _ in range(_ROUNDS):
        linear, weight = fit.linear, min(1.0, _TIGHTENING * fit.degrees_of_freedom / max(fit.misfit, 1))
        amplitudes, hypothesis = _next(fit, weight, rng) if problem.today else (linear.amplitudes, fit.likeliest)
        same = np.array_equal(_places(amplitudes, causes), _places(linear.losses, causes))
        # Several cracks can stand for an even loss, but its size cannot be had from their tangent.
        newly_even = ((amplitudes > 0) & (linear.losses == 0))[: causes.suspects].any()
        if settled and weight == 1 and same and not newly_even:
            return fit
        step = hypothesis.expected_state(amplitudes) - linear.state
        shortened = max(1.0, problem.model.length(step) / _LONGEST_STEP)
        moved = Linearised.at(problem, linear.state + step / shortened, to_loss(amplitudes, causes.determinacy))
        before, fit = fit, Fit.at(moved, fit)
        if problem.as_stated and not fit.explained and fit.misfit > before.misfit / 2:
            break  # It is no few causes that keep the structure from being as stated.
        foreseen = linear.tangent.readings + linear.tangent.sensitivity @ (moved.state - linear.state)
        missed = np.zeros(moved.taken.shape)
        missed[:, -1] = (moved.tangent.readings - foreseen).reshape(problem.model.shape) * moved.taken[:, -1]
        bend = fit.likeliest.covariance.whiten(missed.ravel() - linear.effects @ (amplitudes - linear.amplitudes))
        settled = shortened == 1 and float(bend @ bend) < 1 + fit.misfit / 50
        if shortened == 1:
            stalled = 0 if best is None or fit.cost < best.cost - 1 - best.misfit / 50 else stalled + 1
            best = min(best or fit, fit, key=lambda each: each.cost)
        elif weight < 1 and fit.misfit > before.misfit:
            stalled += 1
        lost = weight < 1 and fit.misfit > max(0.9 * before.misfit, _LOST * fit.degrees_of_freedom)
        if stalled == 3 or lost:
            break
    return best or fit


def _next(fit: Fit, weight: float, rng: np.random.Generator) -> tuple[Floats, Hypothesis]:
    """The likeliest places, their likeliest shapes, and then the likeliest hypothesis."""
    causes = fit.linear.problem.causes
    amplitudes, hypotheses = sample_amplitudes(fit.contenders, fit.likeliest, weight, 4000 + 30 * len(causes), 500, rng)
    # Causes that move no reading come and go by chance, and would make every draw differ.
    amplitudes[amplitudes * np.linalg.norm(fit.likeliest.effects, axis=0) < _FELT] = 0
    for key in (lambda rows: _places(rows, causes), lambda rows: rows > 0):
        keys = [row.tobytes() for row in key(amplitudes)]
        commonest = Counter(keys).most_common(1)[0][0]
        chosen = [each == commonest for each in keys]
        amplitudes, hypotheses = amplitudes[chosen], hypotheses[chosen]
    commonest_hypothesis = np.bincount(hypotheses).argmax()
    return amplitudes[hypotheses == commonest_hypothesis].mean(axis=0), fit.contenders[commonest_hypothesis]


def _places(losses: Floats, causes: Causes) -> Mask:
    """Along the last axis, the damaged suspects and the other causes that are present."""
    *rows, present = np.nonzero(losses)
    places = np.zeros(losses.shape, dtype=bool)
    places[*rows, np.where(causes.owners[present] < 0, present, causes.owners[present])] = True
    return places
