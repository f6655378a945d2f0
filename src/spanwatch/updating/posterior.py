"""The Bayesian posterior of the stiffness losses: its mode, from a first guess, and each loss's interval."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from spanwatch.record import Floats
from spanwatch.updating.forward_model import ForwardModel
from spanwatch.updating.linearise import Linearised, to_amplitude, to_loss
from spanwatch.updating.model_updating import UpdatedModel
from spanwatch.updating.prior import LARGEST_LOSS, Prior
from spanwatch.updating.sampler import log_slab, sample_amplitudes, slab_table

MISFIT_CHANCE = 1e-4  # Readings that fit worse than this are not explained.
TAIL = 0.05  # on each side of an interval
_ROUNDS = 14
_TIGHTENING = 8  # Each round trusts the readings this much more than the misfit so far warrants.
_DRAWS = 4000
_COST_PER_MEMBER = 4.0  # Roughly the Occam factor of one more amplitude, as −2 log. More for a large one.


@dataclass(frozen=True, eq=False)
class Posterior:
    losses: Floats
    intervals: Floats  # suspects × 2
    probabilities: Floats
    any_damage: float


def explained(linear: Linearised) -> bool:
    return linear.misfit <= float(chdtri(linear.degrees_of_freedom, MISFIT_CHANCE))


@dataclass(frozen=True, eq=False)
class PosteriorSolver:
    model: ForwardModel
    updated: UpdatedModel
    determinacy: Floats
    prior: Prior
    seed: int

    def linearise(self, losses: Floats, measured: Floats) -> Linearised:
        return Linearised.at(self.model, self.updated, self.determinacy, losses, measured)

    def search(self, guess: Floats, measured: Floats) -> Linearised:
        """Move to the likeliest set of the linear model and linearise again, until the model holds there."""
        rng, steps = np.random.default_rng(self.seed), 4000 + 40 * len(guess)
        best = linear = self.linearise(guess, measured)
        stalled = 0
        for _ in range(_ROUNDS):
            weight = min(1.0, _TIGHTENING * linear.degrees_of_freedom / max(linear.misfit, 1))
            samples = sample_amplitudes(linear, self.determinacy, self.prior, weight, steps, 500, rng)
            sets = [row.tobytes() for row in samples > 0]
            likeliest = Counter(sets).most_common(1)[0][0]
            amplitudes = samples[[each == likeliest for each in sets]].mean(axis=0)
            foreseen = linear.residual - linear.effects @ (amplitudes - to_amplitude(linear.losses, self.determinacy))
            linear = self.linearise(to_loss(amplitudes, self.determinacy), measured)
            stalled = 0 if self.cost(linear) < 0.95 * self.cost(best) else stalled + 1
            best = min(best, linear, key=self.cost)
            if stalled == 3 or (weight == 1 and abs(linear.misfit - foreseen @ foreseen) < 1 + linear.misfit / 50):
                break
        return best

    def cost(self, linear: Linearised) -> float:
        """About −2 log posterior of the state's set."""
        damaged, suspects = linear.losses > 0, len(linear.losses)
        log_prior = self.prior.log_by_count(suspects)[damaged.sum()] + self.prior.log_odds(suspects) @ damaged
        return float(linear.misfit - 2 * log_prior + np.sum(_COST_PER_MEMBER - 2 * np.log1p(-linear.losses[damaged])))

    def posterior(self, linear: Linearised) -> Posterior:
        """Readings that nothing explains count as noisier than stated, which widens every interval."""
        weight = 1.0 if explained(linear) else linear.degrees_of_freedom / linear.misfit
        rng, steps = np.random.default_rng(self.seed), 60_000 + 600 * len(linear.losses)
        amplitudes = sample_amplitudes(linear, self.determinacy, self.prior, weight, steps, _DRAWS, rng)
        losses = to_loss(amplitudes, self.determinacy)
        means, probabilities = losses.mean(axis=0), (losses > 0).mean(axis=0)
        # The interval is that of the loss if the member is damaged, and reaches to zero if it may be undamaged.
        # So it holds for the members that matter, and its upper end says how much could be hiding.
        intervals = np.zeros((len(means), 2))
        for suspect, drawn in enumerate(losses.T):
            if probabilities[suspect] > 0.02:
                intervals[suspect] = np.quantile(drawn[drawn > 0], [TAIL, 1 - TAIL])
            else:
                intervals[suspect, 1] = self._hidden_loss(linear, weight, suspect)
        intervals[probabilities < 1 - TAIL, 0] = 0
        intervals = np.column_stack([np.minimum(intervals[:, 0], means), np.maximum(intervals[:, 1], means)])
        return Posterior(means, intervals, probabilities, float(losses.any(axis=1).mean()))

    def _hidden_loss(self, linear: Linearised, weight: float, suspect: int) -> float:
        """The interval's upper end for a member that is seldom drawn, with the other members as fitted."""
        grid = np.geomspace(1e-4, LARGEST_LOSS, 120)
        determinacy, effect = self.determinacy[[suspect]], linear.effects[:, suspect]
        amplitudes, row = to_amplitude(grid, determinacy), self._slabs[suspect]
        moves = amplitudes - to_amplitude(linear.losses[suspect], determinacy)
        log_density = weight * moves * (effect @ linear.residual - moves * (effect @ effect) / 2)
        log_density += [log_slab(amplitude, row) for amplitude in amplitudes]
        mass = np.cumsum(np.exp(log_density - log_density.max()) * np.gradient(amplitudes))
        return float(np.interp((1 - TAIL) * mass[-1], mass, grid))

    @cached_property
    def _slabs(self) -> Floats:
        return slab_table(self.prior, self.determinacy)
