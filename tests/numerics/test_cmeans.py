import numpy as np
import pytest
import skfuzzy
from hypothesis import given
from hypothesis import strategies as st

from spanwatch import SpanwatchError, fuzzy_cmeans


def blobs(clusters, seed, batch=()):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(*batch, 45, 4)) + 3 * rng.normal(size=(clusters, 4))[np.arange(45) % clusters]
    return points, rng.dirichlet(np.ones(clusters), size=45)


@pytest.mark.parametrize(("clusters", "fuzziness"), [(2, 2.0), (3, 2.0), (2, 1.3), (5, 3.0)])
def test_agrees_with_scikit_fuzzy_from_the_same_start(clusters, fuzziness):
    points, start = blobs(clusters, seed=clusters)
    centroids, memberships, *_ = skfuzzy.cmeans(points.T, clusters, fuzziness, 1e-13, 5000, init=start.T)
    found = fuzzy_cmeans(points, clusters, fuzziness, start=start, tolerance=1e-13, max_iterations=5000)
    np.testing.assert_allclose(found.centroids, centroids, atol=1e-9)
    np.testing.assert_allclose(found.memberships, memberships.T, atol=1e-9)


@given(st.integers(1, 5), st.floats(1.1, 4), st.integers(0, 99))
def test_one_iteration_is_bezdeks_update(clusters, fuzziness, seed):
    points, start = blobs(clusters, seed)
    weights = start**fuzziness
    centroids = weights.T @ points / weights.sum(axis=0)[:, None]
    closeness = np.linalg.norm(points[:, None] - centroids, axis=-1) ** (-2 / (fuzziness - 1))
    found = fuzzy_cmeans(points, clusters, fuzziness, start=start, max_iterations=1)
    np.testing.assert_allclose(found.centroids, centroids, atol=1e-12)
    np.testing.assert_allclose(found.memberships, closeness / closeness.sum(axis=1, keepdims=True), atol=1e-12)


def test_a_batch_equals_its_clouds_one_by_one_and_leaves_the_input_alone():
    points, start = blobs(2, seed=0, batch=(3, 100))
    untouched = start.copy()
    found = fuzzy_cmeans(points, start=start)
    for index in [(0, 0), (1, 57), (2, 99)]:
        np.testing.assert_array_equal(found.memberships[index], fuzzy_cmeans(points[index], start=start).memberships)
    np.testing.assert_array_equal(start, untouched)


def test_identical_points_belong_equally_to_every_cluster():
    np.testing.assert_allclose(fuzzy_cmeans(np.zeros((6, 3))).memberships, 0.5)


@pytest.mark.parametrize(
    "call",
    [
        lambda: fuzzy_cmeans([[np.nan], [1.0]]),
        lambda: fuzzy_cmeans([[0.0], [1.0]], clusters=3),
        lambda: fuzzy_cmeans([[0.0], [1.0]], fuzziness=1),
        lambda: fuzzy_cmeans([[0.0], [1.0]], start=[[1, 0]]),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(SpanwatchError):
        call()
