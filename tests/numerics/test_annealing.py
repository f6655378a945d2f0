import numpy as np
import pytest

from spanwatch.errors import SettingError
from spanwatch.numerics.lssvm.annealing import anneal


def rastrigin(point):
    """A local minimum near every whole point, and the global one at (2, 2)."""
    shifted = point - 2
    return np.sum(shifted**2 + 10 * (1 - np.cos(2 * np.pi * shifted)))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_finds_the_global_basin_whatever_the_units_of_the_cost(scale):
    found = [anneal(lambda x: scale * rastrigin(x), [-5, -5], [5, 5], steps=300, seed=seed)[0] for seed in range(10)]
    assert (np.abs(np.array(found) - 2).max(axis=1) < 0.5).sum() >= 8


def test_stays_in_the_box_and_returns_the_best_of_105_points():
    met = []

    def cost(point):
        met.append(point)
        return point.sum()

    point, least = anneal(cost, [0, -3], [1, 7])
    assert len(met) == 105
    assert ((np.array(met) >= [0, -3]) & (np.array(met) <= [1, 7])).all()
    assert least == point.sum() == np.sum(met, axis=1).min()


def test_the_seed_decides_the_result():
    first, again, other = (anneal(rastrigin, [-5], [5], seed=seed)[1] for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_leaves_regions_that_are_ruled_out(bad):
    point, _ = anneal(lambda x: (x[0] - 0.95) ** 2 if x[0] > 0.9 else bad, [0], [1], steps=100)
    assert point[0] == pytest.approx(0.95, abs=0.01)
    assert anneal(lambda x: bad, [0], [1])[1] == np.inf


@pytest.mark.parametrize(
    ("lower", "upper", "options"),
    [([1], [0], {}), ([0], [np.inf], {}), ([0, 0], [1], {}), ([0], [1], {"chains": 1}), ([0], [1], {"steps": -1})],
)
def test_refuses_bad_settings(lower, upper, options):
    with pytest.raises(SettingError, match="Cannot anneal"):
        anneal(rastrigin, lower, upper, **options)
