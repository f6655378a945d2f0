"""The algebra of the posterior, against quadrature and dense matrices."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg
import scipy.stats

from spanwatch import Prior
from spanwatch.updating.causes import Cause, Causes, columns
from spanwatch.updating.covariance import Covariance
from spanwatch.updating.forward_model import STATED, Errors, Family, ForwardModel, Observed, Spread, Tangent
from spanwatch.updating.hypotheses import Hypothesis
from spanwatch.updating.linearise import Linearised, Problem
from spanwatch.updating.prior import LARGEST_LOSS
from spanwatch.updating.sampler import log_prior, sample_amplitudes

LASTING = Family("lasting", widest=100, lasting=True)


class Linear(ForwardModel):
    """Readings with unit noise. The last quantities have errors, and the first two may be damaged."""

    quantities = 0

    def __init__(self, sensitivity):
        self.sensitivity, self.shape, self.quantities = sensitivity, (len(sensitivity), 1), sensitivity.shape[1]

    def at(self, state):
        return Tangent(self.sensitivity @ state, self.sensitivity)

    def causes(self, has_reference):
        return [Cause("even", str(index), np.array([index]), 1, 1.0, index) for index in range(2)]

    def spreads(self, has_reference, widespread):
        each = list(np.arange(2, self.quantities)[:, None])
        return [Spread(LASTING, columns(each, [1.0] * len(each), self.quantities))]

    def errors(self, tangent, observed):
        return [Errors(STATED, np.ones(len(self.sensitivity)))]

    def linearised(self, readings, determinacy=(1.0, 0.3)):
        causes = Causes(self.causes(False), self.quantities, np.array(determinacy), Prior())
        return Linearised.at(Problem(self, causes, Observed(readings)), np.zeros(self.quantities), np.zeros(2))


def test_the_chain_agrees_with_quadrature_on_two_similar_members_and_two_hypotheses():
    effects, error, readings = np.array([[9.0, 8.0], [1.0, -2.0]]), np.array([2.0, 1.0]), np.array([2.8, 0.4])
    linear = Linear(np.column_stack([-effects, error])).linearised(readings)
    hypotheses = [Hypothesis(linear, {LASTING: scale}) for scale in (0.0, 1.0)]
    drawn, chosen = sample_amplitudes(hypotheses, hypotheses[0], 1.0, 400_000, 40_000, np.random.default_rng(0))

    losses = np.append(0, (np.arange(800) + 0.5) / 800 * LARGEST_LOSS)
    size = 2 / 7 * 5 / 7 / 0.16**2 - 1
    mass = (0.98 * scipy.stats.beta(size * 2 / 7, size * 5 / 7).pdf(losses) + 0.02) * LARGEST_LOSS / 800
    mass[0] = 1
    grid = np.stack(np.meshgrid(*(losses / (1 - h * losses) for h in (1.0, 0.3)), indexing="ij"), axis=-1)
    prior = np.outer(mass, mass) * np.exp(Prior().log_by_count(2))[(grid > 0).sum(axis=-1)]
    noises = [scipy.stats.multivariate_normal(cov=np.eye(2) + scale * np.outer(error, error)) for scale in (0, 1)]
    weights = np.array([prior * noise.pdf(readings - grid @ effects.T) for noise in noises])
    assert chosen.mean() == pytest.approx(weights[1].sum() / weights.sum(), abs=0.01)
    for statistic in (lambda amplitudes: amplitudes > 0, lambda amplitudes: amplitudes):
        expected = np.average(statistic(grid), axis=(0, 1), weights=weights.sum(axis=0))
        assert statistic(drawn).mean(axis=0) == pytest.approx(expected, abs=0.01)


def test_the_prior_over_sets_of_shapes_sums_to_one():
    shapes = [(0, 1.0), (1, 1.0), (2, 1.0), (0, 0.5), (0, 0.5), (2, 1.0)]
    each = [Cause("any", "", np.array([suspect]), 1, chance, suspect) for suspect, chance in shapes]
    causes = Causes(each, 3, np.ones(3), Prior())
    sets = [np.array(chosen, dtype=np.intp) for count in range(7) for chosen in combinations(range(6), count)]
    assert sum(np.exp(log_prior(chosen, *causes.by_set)) for chosen in sets) == pytest.approx(1)


@pytest.mark.parametrize("shared", [0, 3, 30])
def test_the_covariance_agrees_with_the_dense_one(shared):
    rng = np.random.default_rng(shared)
    roots, columns_, vectors = rng.normal(size=(5, 4, 6)), rng.normal(size=(20, shared)), rng.normal(size=(20, 3))
    covariance = Covariance(roots @ roots.mT, columns_)
    inverse = np.linalg.inv(scipy.linalg.block_diag(*roots @ roots.mT) + columns_ @ columns_.T)
    whitened = covariance.whiten(vectors)
    np.testing.assert_allclose(whitened.T @ whitened, vectors.T @ inverse @ vectors)
    np.testing.assert_allclose(covariance.solve(vectors), inverse @ vectors)
    np.testing.assert_allclose(covariance.inverse_blocks(), inverse.reshape(5, 4, 5, 4)[range(5), :, range(5)])
    assert covariance.log_determinant == pytest.approx(-np.linalg.slogdet(inverse)[1])


def test_the_scale_of_errors_is_fitted_and_they_are_drawn_from_their_posterior():
    rng = np.random.default_rng(0)
    sensitivity, truth = rng.normal(size=(200, 62)) / 4, rng.normal(0, 3, 60)
    errors = sensitivity[:, 2:]
    linear = Linear(sensitivity).linearised(readings := errors @ truth + rng.normal(size=200))
    fitted = Hypothesis.fitted(linear, linear.target, {})
    assert fitted.scale(LASTING) == pytest.approx(np.sqrt(np.mean(truth**2)), rel=0.1)
    covariance = np.linalg.inv(np.eye(60) / fitted.scale(LASTING) ** 2 + errors.T @ errors)
    (drawn,) = fitted.draw_errors(np.zeros((4000, 2)), rng)
    np.testing.assert_allclose(fitted.expected_state(np.zeros(2))[2:], covariance @ errors.T @ readings)
    np.testing.assert_allclose(drawn.mean(axis=0), covariance @ errors.T @ readings, atol=0.03)
    np.testing.assert_allclose(drawn.var(axis=0), np.diag(covariance), rtol=0.1)
