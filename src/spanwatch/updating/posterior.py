"""The Bayesian posterior: draws of the causes and of the structure as built, and each suspect's loss from those."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from spanwatch.record import Floats, Integers
from spanwatch.updating.causes import Causes, to_amplitude, to_loss
from spanwatch.updating.forward_model import Family
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.linearise import Shared
from spanwatch.updating.prior import LARGEST_LOSS
from spanwatch.updating.results import MemberLoss
from spanwatch.updating.sampler import log_slab, sample_amplitudes
from spanwatch.updating.search import Fit

TAIL = 0.05  # on each side of an interval
_DRAWS = 1500
FAIR = 4  # An even loss is a fair account unless other shapes are drawn so many times as often.


@dataclass(frozen=True, eq=False)
class Posterior:
    """Arrays have a row for each draw, except for `intervals`."""

    hypothesis: Hypothesis  # the one drawn most often
    causes: Floats  # each cause's loss, which is zero where it is absent
    losses: Floats  # each suspect's even loss
    intervals: Floats  # suspects × 2
    states: Floats  # of the structure without any cause
    errors: dict[Family, Floats]  # the errors that all blocks share, in their usual standard deviations

    @classmethod
    def of(cls, fit: Fit, seed: int = 0, effort: float = 1.0) -> Self:
        """`effort` scales the length of the chain. Errors are drawn only if the structure may vary."""
        rng, linear, causes = np.random.default_rng(seed), fit.linear, fit.linear.problem.causes
        steps = round(effort * (60_000 + 400 * len(causes)))
        amplitudes, drawn = sample_amplitudes(fit.contenders, fit.likeliest, 1.0, steps, _DRAWS, rng)
        varies = any(each.spread for each in linear.shared)
        shared = _shared_errors(fit, amplitudes, drawn, rng) if varies else []
        lasting, changes = np.zeros((2, _DRAWS, len(linear.state)))
        for each, errors in shared:
            if each.spread:
                (lasting if each.family.lasting else changes)[:] += errors @ each.spread.pattern.T

        by_cause = to_loss(amplitudes, causes.determinacy)
        losses = _even_losses(causes, by_cause, rng)
        if (reached := causes.even_losses(by_cause * causes.widespread) > 0).any():
            even = causes.pattern[:, : causes.suspects]  # What each has changed by is then damage too.
            losses[reached] = (1 - (1 - losses) * np.exp(changes @ even / even.sum(axis=0))).clip(1e-6)[reached]
        shares = np.bincount(drawn, minlength=len(fit.contenders)) / _DRAWS
        hidden = sum(share * _hidden_losses(each) for share, each in zip(shares, fit.contenders, strict=True) if share)
        by_family = {each.family: errors for each, errors in shared}
        intervals = _intervals(losses, np.asarray(hidden))
        return cls(fit.contenders[shares.argmax()], by_cause, losses, intervals, lasting + changes, by_family)

    @property
    def probabilities(self) -> Floats:
        """Of damage to each suspect."""
        probabilities: Floats = (self.losses > 0).mean(axis=0)
        return probabilities

    @property
    def members(self) -> dict[str, MemberLoss]:
        losses, intervals = self.losses.mean(axis=0).tolist(), map(tuple, self.intervals.tolist())
        figures = map(MemberLoss, losses, intervals, self.probabilities.tolist(), strict=True)
        return dict(zip(self.hypothesis.linear.problem.model.suspects, figures, strict=True))

    @property
    def any_damage(self) -> float:
        return float(self.losses.any(axis=1).mean())

    @cached_property
    def undamaged_states(self) -> Floats:
        """With the rivals to damage that are present."""
        problem = self.hypothesis.linear.problem
        return problem.state_with(self.states, self.causes * ~problem.causes.is_damage)

    @property
    def damaged_states(self) -> Floats:
        return self.hypothesis.linear.problem.state_with(self.states, self.causes)

    def within_blocks(self, family: Family) -> Floats:
        """blocks × errors × draws, of errors that the solver gives for each block of the last test.

        Each is drawn on its own, under the likeliest hypothesis and causes.
        """
        linear, covariance = self.hypothesis.linear, self.hypothesis.covariance
        (blocks, _, size), variance = linear.taken.shape, self.hypothesis.scale(family) ** 2
        (effects,) = (each.effects.reshape(blocks, size, -1) for each in linear.tangent.errors if each.family == family)
        effects = effects * linear.taken[:, -1, :, None]
        means = variance * effects.mT @ linear.of_last_test(covariance.solve(linear.residual)).reshape(blocks, size, 1)
        fixed = variance * np.sum(effects * (covariance.inverse_blocks()[:, -size:, -size:] @ effects), axis=1)
        drawn: Floats = means + np.sqrt(variance * (1 - fixed).clip(0))[..., None] * ndtri(np.arange(0.005, 1, 0.01))
        return drawn


def _shared_errors(
    fit: Fit, amplitudes: Floats, drawn: Integers, rng: np.random.Generator
) -> list[tuple[Shared, Floats]]:
    """Each with draws × its errors, under the hypothesis that was `drawn`."""
    shared: list[tuple[Shared, Floats]] = [
        (each, np.empty((_DRAWS, each.effects.shape[1]))) for each in fit.linear.shared
    ]
    for index in np.unique(drawn):
        found = fit.contenders[index].draw_errors(amplitudes[drawn == index], rng)
        for (_, into), errors in zip(shared, found, strict=True):
            into[drawn == index] = errors
    return shared


def _even_losses(causes: Causes, by_cause: Floats, rng: np.random.Generator) -> Floats:
    """Where an even loss is a fair account of a suspect, it also stands for the other shapes that fit as well."""
    local = causes.even_losses(by_cause * ~causes.widespread)
    for suspect in np.flatnonzero(local.any(axis=0)):
        drawn, even = local[:, suspect], by_cause[:, suspect]
        alone = (even > 0) & np.isclose(drawn, even)
        if 0 < (others := (drawn > 0) & ~alone).sum() <= FAIR * alone.sum():
            drawn[others] = rng.choice(drawn[alone], others.sum())
    losses: Floats = 1 - (1 - local) * (1 - causes.even_losses(by_cause * causes.widespread))
    return losses


def _intervals(losses: Floats, hidden: Floats) -> Floats:
    """Each is that of the loss if the suspect is damaged, and reaches to zero if it may be undamaged.

    So it holds for the suspects that matter, and its upper end says how much could be hiding.
    """
    means, probabilities = losses.mean(axis=0), (losses > 0).mean(axis=0)
    intervals = np.column_stack([0 * hidden, hidden])
    for suspect in np.flatnonzero(probabilities > 0.2):
        intervals[suspect] = np.quantile(losses[losses[:, suspect] > 0, suspect], [TAIL, 1 - TAIL])
    intervals[probabilities < 1 - TAIL, 0] = 0
    return np.column_stack([np.minimum(intervals[:, 0], means), np.maximum(intervals[:, 1], means)])


def _hidden_losses(hypothesis: Hypothesis) -> Floats:
    """The upper end of each suspect's interval if it has an even loss, with the other damage as fitted."""
    linear, causes = hypothesis.linear, hypothesis.linear.problem.causes
    even, grid = slice(causes.suspects), np.geomspace(1e-4, LARGEST_LOSS, 160)
    amplitudes, effects = to_amplitude(grid[:, None], causes.determinacy[even]), hypothesis.beyond_rivals[:, even]
    moves, residual = amplitudes - linear.amplitudes[even], hypothesis.residual
    log_density = moves * (residual @ effects - moves * np.sum(effects**2, axis=0) / 2)
    log_density += log_slab(amplitudes, causes.slabs[:, even])
    masses = np.cumsum(np.exp(log_density - log_density.max(axis=0)) * np.gradient(amplitudes, axis=0), axis=0)
    return np.array([np.interp((1 - TAIL) * mass[-1], mass, grid) for mass in masses.T])
