import numpy as np
import pytest
import scipy.special
import scipy.stats

from spanwatch import Prior
from spanwatch.updating.linearise import Linearised
from spanwatch.updating.prior import LARGEST_LOSS
from spanwatch.updating.sampler import sample_amplitudes


def test_the_chain_agrees_with_quadrature_on_two_similar_members():
    effects, residual, determinacy = np.array([[9.0, 8.0], [1.0, -2.0]]), np.array([2.8, 0.4]), np.array([1.0, 0.3])
    linear = Linearised(np.zeros(2), residual, np.eye(2), residual, effects)
    drawn = sample_amplitudes(linear, determinacy, Prior(), 1.0, 400_000, 40_000, np.random.default_rng(0))

    losses = np.append(0, (np.arange(800) + 0.5) / 800 * LARGEST_LOSS)
    mass = (0.98 * scipy.stats.beta(*Prior().shapes(1)[:, 0]).pdf(losses) + 0.02) * LARGEST_LOSS / 800
    mass[0] = 1
    grid = np.stack(np.meshgrid(*(losses / (1 - h * losses) for h in determinacy), indexing="ij"), axis=-1)
    weights = np.outer(mass, mass) * np.exp(Prior().log_by_count(2))[(grid > 0).sum(axis=-1)]
    weights *= np.exp(-np.sum((residual - grid @ effects.T) ** 2, axis=-1) / 2)
    for statistic in (lambda amplitudes: amplitudes > 0, lambda amplitudes: amplitudes):
        expected = np.average(statistic(grid), axis=(0, 1), weights=weights)
        assert statistic(drawn).mean(axis=0) == pytest.approx(expected, abs=0.01)


def test_the_prior_over_sets_sums_to_one():
    sets = scipy.special.comb(12, np.arange(13))
    assert sets @ np.exp(Prior().log_by_count(12)) == pytest.approx(1)
