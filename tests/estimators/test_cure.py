"""CURE against a plain transcription of the algorithm."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from kernelclust import CURE
from tests.inputs import BLOBS, RINGS, groups, normal, same_partition


def plain_representatives(X, weights, members, count, shrink):
    rows = X[members]
    mean = np.average(rows, axis=0, weights=weights[members])
    scattered = []
    for _ in range(min(count, len(rows))):
        scattered.append(rows[cdist(rows, scattered or [mean]).min(axis=1).argmax()])
    return np.array(scattered) + shrink * (mean - scattered)


def plain_cure(X, weights, n_clusters, count, shrink):
    clusters = {(row,): X[[row]] for row in range(len(X))}
    while len(clusters) > n_clusters:
        one, other = min(
            combinations(clusters, 2), key=lambda pair: cdist(*map(clusters.get, pair)).min()
        )
        del clusters[one], clusters[other]
        clusters[one + other] = plain_representatives(X, weights, [*one, *other], count, shrink)
    return np.concatenate([clusters[members] for members in sorted(clusters, key=min)])


@pytest.mark.parametrize(
    ("k", "count", "shrink"), [(1, 3, 0.2), (3, 4, 0.3), (5, 10, 0.7), (4, 2, 1), (45, 2, 0.5)]
)
def test_representatives_equal_the_plain_algorithm(k, count, shrink):
    X, weights = normal(45, 3, seed=k), np.random.default_rng(0).uniform(0.5, 2, 45)
    model = CURE(k, n_representatives=count, shrink=shrink, outlier_size=0)
    model.fit(X, sample_weight=weights)
    expected = plain_cure(X, weights, k, count, shrink)
    assert_allclose(model.representatives_, expected, atol=1e-12)
    nearest = cdist(X, expected).argmin(axis=1)
    assert_array_equal(model.labels_, model.representative_labels_[nearest])


def test_all_rows_unshrunk_is_single_linkage():
    X = normal(200, 2)
    labels = CURE(6, n_representatives=200, shrink=0, outlier_size=0).fit_predict(X)
    assert same_partition(fcluster(linkage(X, "single"), 6, "maxclust"), labels)


def test_rings():
    assert_array_equal(CURE(2).fit_predict(RINGS), groups(2, 200))


def test_long_clusters_of_unequal_size():
    truth = np.repeat([0, 1, 2], [600, 600, 40])
    X = np.random.default_rng(0).random((1240, 2)) * np.array([[10, 1], [10, 1], [1, 1]])[truth]
    X += np.array([[0, 0], [0, 3], [14, 0]])[truth]
    assert_array_equal(CURE(3).fit_predict(X), truth)


def test_stray_rows_make_no_cluster():
    X = np.r_[BLOBS, [[-12, 12], [22, -2]]]
    assert same_partition(groups(2, 40), CURE(2).fit_predict(X)[:80])
    assert not CURE(2, outlier_size=0).fit_predict(X)[:80].any()


@pytest.mark.parametrize(
    "options", [{"shrink": 1.5}, {"n_representatives": 0}, {"sample_size": 10**6}], ids=str
)
def test_illegal_parameter_is_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        CURE(2, **options).fit(BLOBS)
