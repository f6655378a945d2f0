import numpy as np
import pytest

from spanwatch import centroid_distance, dsf, membership_ratio, ratio_limits


def test_r_reproduces_table_2_of_the_paper():
    # Case 2: mean memberships 0.8820 and 0.1809 in the first cluster give r = 0.21 and 6.94.
    assert membership_ratio([[0.8820, 0.1180]], [[0.1809, 0.8191]]) == pytest.approx([0.21, 6.94], abs=0.005)


def test_r_does_not_depend_on_which_cluster_is_first():
    healthy, tested = np.random.default_rng(0).dirichlet([1, 1, 1], size=(2, 20))
    np.testing.assert_array_equal(
        membership_ratio(healthy, tested), membership_ratio(healthy[:, ::-1], tested[:, ::-1])
    )


def test_r_is_finite_for_perfect_separation():
    assert np.isfinite(membership_ratio([[1, 0]], [[0, 1]])).all()


def test_limits_are_per_sensor():
    np.testing.assert_allclose(ratio_limits([[1, 2, 3], [5, 5, 5]], width=2), [[0, 4], [5, 5]])


def test_centroid_distance_of_more_clusters_is_the_largest():
    assert centroid_distance([[[0.0], [1.0], [7.0]], [[2.0], [2.0], [2.0]]]).tolist() == [7, 0]


def test_dsf_is_equation_13_for_any_pairs():
    u, d = np.random.default_rng(0).uniform(1, 2, size=(2, 4))
    pairs = [(0, 3), (3, 0), (2, 1)]
    np.testing.assert_allclose(dsf(u, d, pairs), [abs(d[i] * u[j] - d[j] * u[i]) / (d[i] * u[j]) for i, j in pairs])
    np.testing.assert_allclose(dsf(u, 3 * u), np.zeros(3), atol=1e-15)
