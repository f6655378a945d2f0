import numpy as np
import scipy.signal

from spanwatch.numerics.spectra import covariance_matrix, cross_spectra

PAIRS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def delayed_pair(rows):
    noise = np.random.default_rng(0).normal(size=(rows + 3, 2))
    return np.column_stack([noise[3:, 0], noise[:-3, 0] + 0.5 * noise[3:, 1]]) + 5


def test_agrees_with_scipy_across_many_blocks():
    samples = delayed_pair(150_000)
    count = 150_000 // 64 - 1
    spectra = cross_spectra(samples, PAIRS, 128, np.ones(count))
    _, expected = scipy.signal.csd(*samples.T, nperseg=128, detrend="linear", scaling="spectrum", return_onesided=False)
    np.testing.assert_allclose(spectra[1] / count / 64**2, expected[:65], atol=1e-12)


def test_segments_are_weighted_and_one_of_no_weight_may_hold_a_gap():
    samples = delayed_pair(64 * 601)
    samples[500, 1], weights = np.nan, np.zeros(600)
    weights[[1, 555]] = 2, 0.5
    alone = [cross_spectra(samples[64 * index :][:128], PAIRS, 128, np.ones(1)) for index in (1, 555)]
    np.testing.assert_allclose(cross_spectra(samples, PAIRS, 128, weights), 2 * alone[0] + alone[1] / 2, atol=1e-9)


def test_covariances_equal_those_of_the_tapered_segment():
    samples = delayed_pair(256)
    tapered = scipy.signal.detrend(samples, axis=0) * scipy.signal.get_window("hann", 256)[:, None]
    lags = np.column_stack([np.roll(tapered[:, channel], lag) for channel in range(2) for lag in range(5)])
    spectra = cross_spectra(samples, PAIRS, 256, np.ones(1))
    np.testing.assert_allclose(covariance_matrix(spectra.reshape(2, 2, -1), 4), lags.T @ lags, atol=1e-10)
