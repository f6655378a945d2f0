import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from spanwatch.errors import SettingError
from spanwatch.numerics.lssvm import solver, tuning
from spanwatch.numerics.lssvm.regressor import LSSVMRegressor
from spanwatch.numerics.lssvm.solver import LSSVM, Spectrum, fold_residuals, solve_fixed_size, squared_distances
from spanwatch.numerics.lssvm.tuning import fit_lssvm


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    with threadpool_limits(1):
        yield


def springs(samples, seed=0, gauges=4):
    """Readings that mix the compliances of four springs, and the springs' losses."""
    losses = np.random.default_rng(seed).uniform(0, 0.3, (samples, 4))
    return 1 / (1 - losses) @ np.random.default_rng(99).normal(size=(4, gauges)), losses


def equation_10(points, targets, queries, penalty, sigma_squared):
    def kernel(rows):
        return np.exp(-((rows[:, None] - points) ** 2).sum(axis=-1) / (2 * sigma_squared))

    ones = np.ones((len(points), 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel(points) + np.eye(len(points)) / penalty]])
    solved = np.linalg.solve(system, np.vstack([np.zeros(targets.shape[1]), targets]))
    return kernel(queries) @ solved[1:] + solved[0]


def squared_errors(model, inputs, targets):
    return np.mean((model.predict(inputs) - targets) ** 2, axis=0)


@pytest.mark.parametrize("gauges", [4, 50])
@pytest.mark.parametrize(("penalty", "sigma_squared"), [(0.1, 0.5), (100, 5), (1e6, 40)])
def test_agrees_with_a_direct_solve_of_equation_10(gauges, penalty, sigma_squared):
    (inputs, targets), (queries, _) = springs(80, gauges=gauges), springs(20, 1, gauges)
    points, scored = ((rows - inputs.mean(axis=0)) / inputs.std(axis=0) for rows in (inputs, queries))
    model = fit_lssvm(inputs, targets, penalty=penalty, sigma_squared=sigma_squared)
    expected = equation_10(points, targets, scored, penalty, sigma_squared)
    np.testing.assert_allclose(model.predict(queries), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize("samples", [2, 7, 83])
@pytest.mark.parametrize("penalty", [0.5, 1e5])
def test_closed_form_folds_equal_refitting(samples, penalty):
    points, targets = springs(samples)
    expected = np.empty_like(targets)
    for fold in np.array_split(np.arange(samples), min(10, samples)):
        rest = np.delete(np.arange(samples), fold)
        expected[fold] = targets[fold] - equation_10(points[rest], targets[rest], points[fold], penalty, 2)
    distances = squared_distances(points, points)
    (by_spectrum,) = Spectrum.of(distances, 2).fold_residuals(targets, np.array([penalty]))
    np.testing.assert_allclose(by_spectrum, expected, atol=1e-9, rtol=0)
    np.testing.assert_allclose(fold_residuals(distances, targets, penalty, 2), expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize("penalty", [1e12, 1e14, 1e30])
def test_is_stable_at_huge_penalties_even_with_repeated_samples(penalty):
    inputs, targets = (np.vstack([rows, rows[:50]]) for rows in springs(300))
    model = fit_lssvm(inputs, targets, penalty=penalty, sigma_squared=100)
    assert squared_errors(model, *springs(200, 1)).max() < 1e-8


@pytest.mark.parametrize("samples", [300, 1100])
def test_noise_and_units_in_one_output_do_not_spoil_the_others(samples):
    inputs, targets = springs(samples)
    noise = 1e6 * np.random.default_rng(5).normal(size=samples)
    model = fit_lssvm(inputs, np.column_stack([targets, noise, np.full(samples, 0.1)]))
    queries, truth = springs(200, 1)
    found = model.predict(queries)
    assert np.mean((found[:, :4] - truth) ** 2) < 1e-10
    assert model.penalty[:4].min() > np.exp(10)  # Outside the annealing box.
    assert found[:, 4].std() < 0.3e6
    np.testing.assert_allclose(found[:, 5], 0.1)


@pytest.mark.parametrize("given", [{}, {"penalty": 30.0}, {"sigma_squared": 20.0}])
def test_tuning_on_noisy_inputs_is_near_the_best_of_a_grid(given):
    def noisy(samples, seed):
        inputs, targets = springs(samples, seed, gauges=40)
        return inputs + 0.1 * np.random.default_rng(seed + 10).normal(size=inputs.shape), targets

    train, test = noisy(150, 0), noisy(500, 1)
    grid = [{"penalty": 10.0**p, "sigma_squared": 10.0**s} | given for p in range(6) for s in range(1, 5)]
    best = min(squared_errors(fit_lssvm(*train, **pair), *test).mean() for pair in grid)
    model = fit_lssvm(*train, **given)
    assert squared_errors(model, *test).mean() < 1.15 * best
    assert all((getattr(model, name) == value).all() for name, value in given.items())


def test_fixed_size_on_every_point_equals_equation_10(monkeypatch):
    monkeypatch.setattr(solver, "_BLOCK_VALUES", 1000)
    points, targets = springs(90)
    penalties, widths = np.full(4, 50.0), np.full(4, 0.5)
    solved = solve_fixed_size(points, targets, points, penalties, 0.5)
    model = LSSVM(np.zeros(4), np.ones(4), points, *solved, penalties, widths)
    np.testing.assert_allclose(model.predict(points), equation_10(points, targets, points, 50, 0.5), atol=1e-8)


def test_fixed_size_is_close_to_exact(monkeypatch):
    (inputs, targets), test = springs(600), springs(200, 1)
    exact = fit_lssvm(inputs, targets, penalty=1e4, sigma_squared=20)
    monkeypatch.setattr(tuning, "MOST_EXACT", 500)
    monkeypatch.setattr(tuning, "FIXED_SIZE", 200)
    fixed = fit_lssvm(inputs, targets, penalty=1e4, sigma_squared=20)
    assert len(fixed.support) == 200
    np.testing.assert_allclose(fixed.predict(test[0]), exact.predict(test[0]), atol=1e-4)
    assert squared_errors(fit_lssvm(inputs, targets), *test).max() < 1e-9


def test_is_seeded_and_survives_an_archive(tmp_path):
    inputs, targets = springs(60)
    np.savez(tmp_path / "model.npz", **vars(fit_lssvm(inputs, targets, seed=3)))
    with np.load(tmp_path / "model.npz") as arrays:
        rebuilt = LSSVM(**arrays)
    np.testing.assert_array_equal(rebuilt.predict(inputs), fit_lssvm(inputs, targets, seed=3).predict(inputs))


def test_constant_features_are_ignored():
    inputs, targets = springs(60)
    model = fit_lssvm(np.column_stack([inputs, np.full(60, 0.1), np.zeros(60)]), targets)
    assert squared_errors(model, np.column_stack([inputs, np.ones((60, 2))]), targets).max() < 1e-6
    blind = fit_lssvm(np.ones((60, 2)), targets)
    np.testing.assert_allclose(blind.predict([[5, 5]])[0], targets.mean(axis=0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, y: fit_lssvm(x, y[:, 0]), "2-D"),
        (lambda x, y: fit_lssvm(x, y[1:]), "20 rows and targets has 19"),
        (lambda x, y: fit_lssvm(x[:1], y[:1]), "1 sample"),
        (lambda x, y: fit_lssvm(x * np.nan, y), "inputs holds NaN"),
        (lambda x, y: fit_lssvm(x, y, penalty=0), "penalty is 0"),
        (lambda x, y: fit_lssvm(x, y, sigma_squared="auto"), "sigma_squared is 'auto'"),
        (lambda x, y: fit_lssvm(x, y).predict(x[:, :3]), "fitted to 4 features"),
    ],
)
def test_refuses_bad_input(call, message):
    with pytest.raises(SettingError, match=message):
        call(*springs(20))


def test_the_regressor_follows_the_shape_of_its_targets():
    inputs, targets = springs(40)
    one, many = LSSVMRegressor(penalty=10).fit(inputs, targets[:, 0]), LSSVMRegressor().fit(inputs, targets)
    assert (one.predict(inputs).shape, one.penalty_, np.shape(one.sigma_squared_)) == ((40,), 10, ())
    assert many.penalty_.shape == many.sigma_squared_.shape == (4,)
    np.testing.assert_array_equal(many.predict(inputs), fit_lssvm(inputs, targets).predict(inputs))


@parametrize_with_checks([LSSVMRegressor()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
