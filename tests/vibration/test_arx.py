"""The ARX statistic, which works on cross-spectra, against plain least squares on the samples."""

from dataclasses import replace

import numpy as np
import pytest

from spanwatch.examples.building import building_record
from spanwatch.numerics.spectra import cross_spectra
from spanwatch.vibration.detection.arx import ARXModels, Refit, chance_terms

ORDER, SEGMENT = 6, 2048


def samples(seed, losses=None, seconds=1200):
    """Floor 3, and then its neighbours."""
    return building_record(losses, seconds=seconds, seed=seed).samples[:, [2, 1, 3]]


def spectra(values):
    members = values.shape[1]
    pairs = np.indices((members, members)).reshape(2, -1).T
    weights = np.ones(len(values) // (SEGMENT // 2) - 1)
    return cross_spectra(np.ascontiguousarray(values), pairs, SEGMENT, weights).reshape(1, members, members, -1)


def lagged(values):
    """samples × (members × lags), with the sensor's present first."""
    return np.column_stack([member[ORDER - lag : len(member) - lag] for member in values.T for lag in range(ORDER + 1)])


def least_power(target, regressors):
    return np.mean((target - regressors @ np.linalg.lstsq(regressors, target)[0]) ** 2)


def statistic(before, after):
    models = ARXModels.learn(spectra(before), ORDER)
    models = replace(models, harmless=models.harmless[:, :0])
    return models.change(Refit.of(spectra(after), ORDER), models.harmless)[0, 0, 0]


def plain_statistic(before, after):
    """What a refit gains once each neighbour has had a new gain. Beyond the first four lags, it counts 0.3 times."""
    old, new, members = lagged(before), lagged(after), before.shape[1]
    taps = np.r_[1, -np.linalg.lstsq(old[:, 1:], old[:, 0])[0]]
    own, *others = (new * taps).reshape(len(new), members, -1).sum(axis=2).T
    refitted = least_power(new[:, 0], new[:, 1:])
    if not others:
        return np.mean(own**2) / refitted - 1
    short = new[:, np.flatnonzero(np.tile(np.arange(ORDER + 1), members) < 4)[1:]]
    regained, shortened = (least_power(own, np.column_stack([*others, *more])) for more in ([], short.T))
    return (regained - shortened + 0.3 * (shortened - refitted)) / refitted


@pytest.mark.parametrize("members", [1, 3])
def test_the_fit_is_that_of_least_squares(members):
    values = samples(0)[:, :members]
    rows, fit = lagged(values), Refit.of(spectra(values), ORDER)
    best = least_power(rows[:, 0], rows[:, 1:])
    assert np.mean((rows @ fit.filters[0]) ** 2) == pytest.approx(best, rel=1e-3)
    assert fit.power[0] / fit.covariances[0, 0, 0] == pytest.approx(best / rows[:, 0].var(), rel=0.03)


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize("loss", [0.2, 0.5])
def test_the_statistic_is_that_of_least_squares(members, loss):
    before, after = samples(0)[:, :members], samples(1, {3: loss})[:, :members]
    assert statistic(before, after) == pytest.approx(plain_statistic(before, after), rel=0.1)


def test_a_neighbours_gain_and_sign_change_nothing():
    before, after = samples(0), samples(1, {3: 0.2})
    assert statistic(before, after * [1, -3, 0.01]) == pytest.approx(statistic(before, after), rel=1e-4)


def test_without_damage_it_is_as_large_as_chance_makes_it():
    before, length = samples(0), 12_000
    found = np.mean([statistic(before, samples(seed, seconds=length / 100)) for seed in range(1, 21)])
    assert 0.5 < found / (chance_terms(3, ORDER) * (1 / length + 1 / len(before))) < 2
