import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.ar_model import AutoReg

from spanwatch import SpanwatchError, fit_ar, lagged_covariances, select_order, standardised_windows


def resonant(rows, channels=2, seed=0):
    return scipy.signal.lfilter([1], [1, -1.5, 0.9], np.random.default_rng(seed).normal(size=(rows, channels)), axis=0)


def lag_matrix(window, order):
    return np.column_stack([window[order - lag : len(window) - lag] for lag in range(order + 1)])


def residuals_by_qr(window, order):
    lags = lag_matrix(window, order)
    basis, _ = scipy.linalg.qr(lags[:, 1:], mode="economic")
    return lags[:, 0] - basis @ (basis.T @ lags[:, 0])


@pytest.mark.parametrize(("order", "window"), [(1, 100), (10, 500), (35, 2048)])
def test_agrees_with_statsmodels(order, window):
    samples = resonant(3 * window) + 9.81
    fit = fit_ar(samples, order, window)
    assert fit.coefficients.shape == (2, 5, order)
    for channel, index in np.ndindex(2, 5):
        piece = samples[index * window // 2 :, channel][:window]
        reference = AutoReg((piece - piece.mean()) / piece.std(), order, trend="n").fit()
        np.testing.assert_allclose(fit.coefficients[channel, index], reference.params, rtol=0, atol=1e-10)
        np.testing.assert_allclose(fit.residual_variance[channel, index], reference.sigma2, rtol=1e-10)


@given(st.integers(1, 12), st.integers(40, 130), st.floats(0, 0.99), st.integers(1, 5), st.integers(0, 200))
def test_any_geometry_agrees_with_numpy(order, window, overlap, channels, extra):
    samples = resonant(window + extra, channels)
    fit = fit_ar(samples, order, window, overlap)
    covariances = lagged_covariances(samples, order, window, overlap)
    step = max(1, round(window * (1 - overlap)))
    assert fit.residual_variance.shape == (channels, extra // step + 1)
    for channel, index in np.ndindex(fit.residual_variance.shape):
        piece = samples[index * step :, channel][:window]
        lags = lag_matrix(piece - piece.mean(), order)
        np.testing.assert_allclose(covariances[channel, index], lags.T @ lags / len(lags), atol=1e-10)
        expected = np.linalg.lstsq(lags[:, 1:], lags[:, 0])[0]
        np.testing.assert_allclose(fit.coefficients[channel, index], expected, atol=1e-9)


@pytest.mark.parametrize("cutoff", [0.2, 0.05, 0.02])
def test_oversampled_record_agrees_with_qr_in_its_residuals(cutoff):
    noise = np.random.default_rng(1).normal(size=12_000)
    samples = scipy.signal.sosfilt(scipy.signal.butter(6, cutoff, output="sos"), noise)[4000:].astype(np.float32)
    fit = fit_ar(samples, order=20, window=2000)
    for index, window in enumerate(standardised_windows(samples, 2000)[0]):
        lags, expected = lag_matrix(window, 20), residuals_by_qr(window, 20)
        assert np.linalg.cond(lags[:, 1:]) ** 2 > 1e12
        residuals = lags[:, 0] - lags[:, 1:] @ fit.coefficients[0, index]
        assert np.linalg.norm(residuals - expected) < 1e-6 * np.linalg.norm(expected)
        assert fit.residual_variance[0, index] == pytest.approx(np.mean(expected**2), rel=1e-6)


def test_blocks_and_threads_leave_no_seams():
    samples = resonant(300_000, 3)
    whole = fit_ar(samples).coefficients
    for index in (0, 173, 174, 175, 600, 1198):
        alone = fit_ar(samples[index * 250 :][:500]).coefficients
        np.testing.assert_allclose(whole[:, index], alone[:, 0], atol=1e-10)


@pytest.mark.parametrize("convert", [np.asfortranarray, lambda x: x.astype(np.int32), lambda x: x.astype(">f4")])
def test_memory_layout_and_type_do_not_matter(convert):
    samples = np.round(1000 * resonant(2000))
    np.testing.assert_allclose(fit_ar(convert(samples)).coefficients, fit_ar(samples).coefficients, atol=1e-11)


@pytest.mark.parametrize("intruder", [np.nan, np.inf, 1e12])
def test_one_wild_sample_leaves_other_windows_exact(intruder):
    clean = resonant(3000)
    spoiled = clean.copy()
    spoiled[1100, 0] = intruder
    fit, untouched = fit_ar(spoiled), np.ones((2, 11), dtype=bool)
    untouched[0, 3:5] = False
    np.testing.assert_allclose(fit.coefficients[untouched], fit_ar(clean).coefficients[untouched], atol=1e-10)
    assert (fit.usable == (untouched | np.isfinite(intruder))).all()


def test_a_huge_step_in_level_costs_no_precision():
    clean = resonant(2000, 1)
    stepped = clean + 1e6 * (np.arange(2000) >= 1000)[:, None]
    np.testing.assert_allclose(
        fit_ar(stepped, overlap=0).coefficients, fit_ar(clean, overlap=0).coefficients, atol=1e-8
    )


def test_constant_windows_are_unusable_and_a_pure_tone_is_not():
    samples = np.column_stack([np.full(1000, 0.1), np.sin(0.3 * np.arange(1000))])
    fit = fit_ar(samples)
    assert fit.usable.tolist() == [[False] * 3, [True] * 3]
    assert np.isfinite(fit.coefficients[1]).all()
    assert fit.residual_variance[1].max() < 1e-20


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"order": 0}, "order"), ({"order": 250}, "order"), ({"overlap": 1}, "overlap"), ({"window": 2000}, "fill one")],
)
def test_bad_settings_are_refused(options, cause):
    with pytest.raises(SpanwatchError, match=cause):
        fit_ar(resonant(1000), **options)


@pytest.mark.parametrize("criterion", ["fpe", "aic"])
def test_order_selection_finds_the_true_order(criterion):
    denominator = np.convolve([1, -1.5, 0.9], [1, 0.6, 0.8])
    samples = scipy.signal.lfilter([1], denominator, np.random.default_rng(2).normal(size=40_000))
    assert select_order(samples, 20, criterion=criterion).order == 4


def test_the_criteria_follow_their_formulas():
    samples = resonant(400, 1)
    lags = lag_matrix(standardised_windows(samples, 400)[0, 0], 8)
    orders, rows = np.arange(1, 9), 392
    variances = np.array([np.linalg.lstsq(lags[:, 1 : order + 1], lags[:, 0])[1][0] / rows for order in orders])
    np.testing.assert_allclose(select_order(samples, 8, 400).curve, variances * (rows + orders) / (rows - orders))
    np.testing.assert_allclose(
        select_order(samples, 8, 400, criterion="aic").curve, rows * np.log(variances) + 2 * orders
    )
