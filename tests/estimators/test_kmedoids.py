"""K-medoids against R's cluster::pam and a plain search over swaps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelclust import KMedoids, datasets
from tests.inputs import BLOBS, normal

DISTANCES = cdist(BLOBS, BLOBS)


# From R: pam(x, k, metric = metric)$objective["swap"] * nrow(x)
@pytest.mark.parametrize(
    ("name", "k", "metric", "cost"),
    [
        ("iris", 3, "euclidean", 98.213676943219),
        ("breast", 2, "euclidean", 3089.1132940919),
        ("breast", 2, "manhattan", 6555),
        ("ecoli", 8, "euclidean", 63.496787138544),
        ("ecoli", 8, "manhattan", 118),
        ("glass", 6, "euclidean", 215.9692727008),
        ("glass", 6, "manhattan", 430.35563),
        ("lung", 3, "euclidean", 143.09469816403),
        ("lung", 3, "manhattan", 601),
    ],
)
def test_cost_is_that_of_pam_in_r_or_a_little_lower(name, k, metric, cost):
    X, _ = datasets.load(name)
    model = KMedoids(k, metric=metric, random_state=0).fit(X)
    distances = cdist(X, model.cluster_centers_, metric.replace("manhattan", "cityblock"))
    assert model.objective_ == pytest.approx(distances.min(axis=1).sum())
    assert 0.99 * cost < model.objective_ < cost * (1 + 1e-6)  # a random start may beat PAM's own


def test_random_starts_escape_a_local_minimum_of_pam():
    X, _ = datasets.load("iris")
    model = KMedoids(3, metric="manhattan", random_state=0).fit(X)
    assert model.objective_ == pytest.approx(162.6)  # R stops at 164.8


@pytest.mark.parametrize("k", [1, 2, 7])
def test_no_single_swap_lowers_the_cost(k):
    X, weights = normal(300, 3), np.random.default_rng(0).uniform(0.1, 3, 300)
    distances = cdist(X, X)
    model = KMedoids(k, n_init=1, random_state=0).fit(X, sample_weight=weights)
    medoids = model.medoid_indices_
    assert model.objective_ == pytest.approx(weights @ distances[medoids].min(axis=0))
    assert model.score(X, sample_weight=weights) == pytest.approx(-model.objective_)
    for slot in range(k):
        others = distances[np.delete(medoids, slot)].min(axis=0, initial=np.inf)
        assert (np.minimum(distances, others) @ weights).min() >= model.objective_ - 1e-9


@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("euclidean", {}),
        ("cityblock", {}),
        ("cosine", {}),
        ("minkowski", {"p": 3}),
        ("seuclidean", {"V": BLOBS.var(axis=0)}),
        (lambda a, b: np.abs(a - b).max(), {}),
    ],
)
def test_any_metric_equals_its_precomputed_distances(metric, options):
    new = 5 + 4 * normal(7, 2, seed=1)
    named = KMedoids(4, metric=metric, metric_params=options, random_state=0).fit(BLOBS)
    given = KMedoids(4, metric="precomputed", random_state=0)
    given.fit(cdist(BLOBS, BLOBS, metric, **options))
    to_training = cdist(new, BLOBS, metric, **options)
    assert_array_equal(named.medoid_indices_, given.medoid_indices_)
    assert_array_equal(named.cluster_centers_, BLOBS[given.medoid_indices_])
    assert_array_equal(named.predict(new), given.predict(to_training))
    assert_allclose(named.transform(new), given.transform(to_training), atol=1e-12)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_scales_come_from_the_training_rows_alone(metric):
    model = KMedoids(3, metric=metric, random_state=0).fit(BLOBS)
    assert_allclose(model.transform(BLOBS[:3]), model.transform(BLOBS)[:3])
    stretched = KMedoids(3, metric=metric, random_state=0).fit(sparse.csr_array(BLOBS * [1, 1e3]))
    assert_array_equal(stretched.labels_, model.labels_)


@pytest.mark.filterwarnings("error")
def test_boolean_metric():
    X = normal(40, 12) > 0
    model = KMedoids(2, metric="jaccard").fit(X)
    assert_allclose(model.transform(X), cdist(X, X[model.medoid_indices_], "jaccard"))


def test_zero_weight_drops_a_row_of_precomputed_distances():
    weights = np.arange(80) % 3 > 0
    model = KMedoids(3, metric="precomputed", random_state=0).fit(DISTANCES, sample_weight=weights)
    dropped = KMedoids(3, random_state=0).fit(BLOBS[weights])
    assert_array_equal(BLOBS[model.medoid_indices_], dropped.cluster_centers_)


def test_l2_is_as_safe_from_an_offset_as_euclidean():
    far = KMedoids(2, metric="l2").fit_predict(BLOBS + 1e10)
    assert_array_equal(far, KMedoids(2).fit_predict(BLOBS))


def test_clarans_comes_close_to_pam():
    X = normal(4000, 3)
    pam, clarans = (KMedoids(6, method=way, random_state=0).fit(X) for way in ("pam", "clarans"))
    assert clarans.objective_ == pytest.approx(cdist(X, clarans.cluster_centers_).min(axis=1).sum())
    assert clarans.objective_ <= 1.01 * pam.objective_


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (normal(30, 4), "must be square, but this matrix is 30 x 4"),
        (np.exp(-DISTANCES), "zero on the diagonal"),
        (DISTANCES + np.eye(80, k=79), "symmetric"),
        (-DISTANCES, "below zero"),
        (np.kron(1 - np.eye(2), np.ones((5, 5))), "more than the 2 distinct rows"),
    ],
)
def test_wrong_precomputed_matrix_is_named(matrix, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(3, metric="precomputed").fit(matrix)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({"n_clusters": 0}, BLOBS, "n_clusters must be a whole number >= 1"),
        ({"metric": "nearness"}, BLOBS, "'metric'.*Got 'nearness'"),
        ({"metric": "correlation"}, np.r_[BLOBS, [[1, 1]]], "gives NaN"),
        ({"metric": "precomputed", "method": "clarans"}, DISTANCES, "use 'pam'"),
        ({"metric_params": 3}, BLOBS, "metric_params must be a dict"),
        ({"metric_params": {"p": 3}}, BLOBS, "cannot take the options"),
        ({"metric": "cosine"}, np.outer(np.arange(1, 20), [1, 2]), "distances tell apart"),
        ({"method": "pam"}, normal(30_001, 1), "at most 30,000"),
    ],
)
def test_impossible_request_is_named(options, X, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(**options).fit(X)
