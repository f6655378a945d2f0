"""How far the undamaged structure and the test are from the model. The readings weigh a few hypotheses on that.

Each hypothesis is a scale for each family of errors. The model may be as good as stated, or be off in one common
way, or be off in every way by amounts that are fitted to the readings (empirical Bayes).
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import wrightomega

from spanwatch.record import Floats
from spanwatch.updating.covariance import Covariance
from spanwatch.updating.forward_model import Family
from spanwatch.updating.likelihood import Likelihood
from spanwatch.updating.linearise import Linearised

Scales = Mapping[Family, float]  # One that is not given has its usual size.

_OTHERS = 4  # About so many hypotheses share the even chance that the errors are not as stated.
_STEPS = 4
_SETTLED = 1.0  # A step that would gain less than about this in log likelihood is not taken.


@dataclass(frozen=True, eq=False)
class Hypothesis:
    linear: Linearised
    scales: Scales
    fixed: Scales = field(default_factory=dict)  # by family whose scale is fitted: how many errors the readings fix

    @classmethod
    def as_stated(cls, linear: Linearised) -> Self:
        return cls(linear, {family: family.least for family in linear.families})

    @classmethod
    def fitted(cls, linear: Linearised, residual: Floats, start: Scales) -> Self:
        """With the scales under which the residual is likeliest. Each step is MacKay's, with a prior on the scale."""
        fixed: dict[Family, float] = {}
        found = cls(linear, start, fixed)
        for _ in range(_STEPS):
            scales = {}
            for family, (count, size) in found._shares(residual).items():
                now, fixed[family] = np.log(found.scale(family)), count
                doubt = 1 + min(now, 0) ** 2 / 2  # the variance of the normal prior that has the same slope here
                least = -now - count * doubt
                step = least + wrightomega(np.log(2 * size * doubt + 1e-300) - 2 * least) / 2
                scales[family] = float(np.clip(np.exp(now + step), family.least, linear.problem.widest(family)))
            if sum(fixed[f] * np.log(scale / found.scale(f)) ** 2 for f, scale in scales.items()) < _SETTLED:
                break
            found = cls(linear, scales, fixed)
        return found

    def only(self, families: Collection[Family]) -> Self:
        """With the other families as stated."""
        scales = {family: self.scale(family) if family in families else family.least for family in self.linear.families}
        return replace(self, scales=scales, fixed={family: self.fixed[family] for family in families})

    def scale(self, family: Family) -> float:
        return self.scales.get(family, min(1.0, self.linear.problem.widest(family)))

    @cached_property
    def within(self) -> Floats:
        return np.asarray(sum(self.scale(family) ** 2 * blocks for family, blocks in self.linear.within.items()))

    @cached_property
    def covariance(self) -> Covariance:
        present = (each for each in self.linear.shared if self.scale(each.family))
        columns = [self.scale(each.family) * each.effects for each in present]
        return Covariance(self.within, np.hstack([np.empty((len(self.linear.target), 0)), *columns]))

    @cached_property
    def target(self) -> Floats:
        """Whitened, as are `effects`."""
        residual, effects = self.linear.also
        return np.append(self.covariance.whiten(self.linear.target), residual + effects @ self.linear.amplitudes)

    @cached_property
    def effects(self) -> Floats:
        return np.vstack([self.covariance.whiten(self.linear.effects), self.linear.also[1]])

    @cached_property
    def beyond_rivals(self) -> Floats:
        """The effects, less what the rivals to damage that are present could stand in for."""
        return self._without_rivals(self.effects)

    @cached_property
    def residual(self) -> Floats:
        """At the losses of the linearisation."""
        return np.append(self.covariance.whiten(self.linear.residual), self.linear.also[0])

    @cached_property
    def misfit(self) -> float:
        return float(self.residual @ self.residual)

    @property
    def cost(self) -> float:
        """What it adds to −2 log posterior, besides the misfit. Each fitted scale costs its prior and its freedom."""
        prior = sum(_surprise(self.scale(family)) + np.log1p(count) for family, count in self.fixed.items())
        prior += 2 * np.log(_OTHERS) * bool(self.fixed)
        return self.covariance.log_determinant + float(prior)

    def likelihood(self) -> Likelihood:
        """Near the losses of the linearisation, and whatever the size of the rivals that are present there."""
        problem = self.linear.problem
        even = slice(problem.causes.suspects)
        basis, effects = np.linalg.qr(self.beyond_rivals[:, even])
        target = self._without_rivals(self.residual) @ basis + effects @ self.linear.amplitudes[even]
        return Likelihood(problem.model.suspects, target, effects, problem.causes.determinacy[even])

    def expected_state(self, amplitudes: Floats) -> Floats:
        """Of the undamaged structure, given these amplitudes."""
        weights = self.covariance.solve(self.linear.target - self.linear.effects @ amplitudes)
        state = np.zeros_like(self.linear.state)
        for each in self.linear.shared:
            if each.spread and each.family.lasting:
                state += self.scale(each.family) ** 2 * (each.spread.pattern @ (weights @ each.effects))
        return state

    def draw_errors(self, amplitudes: Floats, rng: np.random.Generator) -> list[Floats]:
        """For each of the shared errors, draws × errors from their posterior, given draws × causes of amplitudes.

        A draw from the prior is corrected by what it leaves unexplained (Matheron's rule).
        """
        shared, draws = self.linear.shared, len(amplitudes)
        errors = [self.scale(each.family) * rng.standard_normal((draws, each.effects.shape[1])) for each in shared]
        noise = np.linalg.cholesky(self.within) @ rng.standard_normal((*self.within.shape[:2], draws))
        drawn = amplitudes.any(axis=0)
        left = self.linear.target - amplitudes[:, drawn] @ self.linear.effects[:, drawn].T - noise.reshape(-1, draws).T
        for each, error in zip(shared, errors, strict=True):
            left -= error @ each.effects.T
        weights = self.covariance.solve(left.T).T
        return [
            error + self.scale(each.family) ** 2 * weights @ each.effects
            for each, error in zip(shared, errors, strict=True)
        ]

    def _without_rivals(self, columns: Floats) -> Floats:
        rivals = np.linalg.qr(self.effects[:, (self.linear.losses > 0) & ~self.linear.problem.causes.is_damage]).Q
        return np.asarray(columns - rivals @ (rivals.T @ columns))

    def _shares(self, residual: Floats) -> dict[Family, Floats]:
        """For each family that may be scaled: how many of its errors the readings fix, and their sum of squares."""
        linear, weights = self.linear, self.covariance.solve(residual)
        shares = {family: np.zeros(2) for family in linear.scalable}
        inverse = self.covariance.inverse_blocks()
        by_block = weights.reshape(len(inverse), -1, 1)
        for family in linear.within.keys() & shares.keys():
            blocks = linear.within[family]
            shares[family] += np.vdot(inverse, blocks), np.vdot(by_block, blocks @ by_block)
        for each in linear.shared:
            if each.family in shares:
                whitened = self.covariance.whiten(each.effects)
                shares[each.family] += np.vdot(whitened, whitened), np.sum((weights @ each.effects) ** 2)
        return {family: self.scale(family) ** 2 * share for family, share in shares.items()}


def _surprise(scale: float) -> float:
    """−2 log prior. Its logarithm is standard normal above 1, and has a long tail below: an error may be absent."""
    return float(np.log(scale) ** 2 if scale > 1 else 2 * np.log1p(np.log(scale) ** 2 / 2))
