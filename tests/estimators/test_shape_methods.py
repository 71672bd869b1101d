"""What Support Vector Clustering, k-medoids and CURE must all get right."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from kernelclust import CURE, KMedoids, SupportVectorClustering, load, save
from tests.inputs import BLOBS, WIDE_BLOBS, groups, normal, rings

METHODS = [SupportVectorClustering, KMedoids, CURE]
every_method = pytest.mark.parametrize("method", METHODS)


def as_in_kmeans(_):
    reason = "the check shuffles the rows, which renumbers the clusters, as in KMeans"
    checks = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    return dict.fromkeys(checks, reason)


@pytest.mark.filterwarnings("ignore:No width was found", "ignore:In . of the 3 clusters")
@parametrize_with_checks(
    [method(n_clusters=3) for method in METHODS], expected_failed_checks=as_in_kmeans
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_method
@pytest.mark.parametrize(
    ("X", "truth"),
    [
        (normal(150, 200) + normal(5, 200, seed=1)[groups(5, 30)], groups(5, 30)),
        (normal(600, 60) + 5 * normal(20, 60, seed=1)[groups(20, 30)], groups(20, 30)),
        (np.r_[BLOBS, [[1e6, 1e6]]], np.r_[groups(2, 40), 2]),
        *[(WIDE_BLOBS * unit, groups(3, 30)) for unit in (1e4, 1e-4)],
        *[(X, groups(2, 40)) for X in (BLOBS * 1e8, BLOBS * 1e-8, BLOBS + 1e9, BLOBS[:, :1])],
        *[(np.float32(BLOBS * unit), groups(2, 40)) for unit in (1e20, 1e-25)],
        (np.repeat(normal(3, 2), 20, axis=0), groups(3, 20)),
        (np.eye(2), groups(2, 1)),
    ],
)
def test_hard_input_gives_the_true_groups(method, X, truth):
    model = method(n_clusters=truth.max() + 1).fit(X)
    assert_array_equal(model.labels_, truth)
    assert_array_equal(model.predict(X), truth)


@every_method
@pytest.mark.parametrize(
    ("X", "k", "message"),
    [
        (normal(5, 2), 9, "5 distinct rows"),
        (np.repeat(normal(3, 2), 20, axis=0), 5, "3 distinct rows"),
        (np.ones((10, 2)), 2, "1 distinct row"),
        (np.r_[BLOBS, [[0, np.nan]]], 2, "NaN"),
        (np.r_[BLOBS, [[0, np.inf]]], 2, "infinity"),
        (BLOBS[:, 0], 2, "Reshape"),
    ],
)
def test_bad_input_is_named(method, X, k, message):
    with pytest.raises(ValueError, match=message):
        method(n_clusters=k).fit(X)


@every_method
def test_many_rows(method):
    X = normal(200_000, 2) + 10 * groups(2, 100_000)[:, None]
    assert_array_equal(method(n_clusters=2).fit_predict(X), groups(2, 100_000))


@pytest.mark.parametrize("seed", range(3))
def test_many_rows_of_rings_need_no_parameter(seed):
    labels = SupportVectorClustering(random_state=seed).fit_predict(rings(200_000))
    assert_array_equal(labels, groups(2, 100_000))


@every_method
def test_small_far_group_survives_sampling(method):
    X = np.r_[normal(12_000, 2) + 10 * groups(2, 6000)[:, None], 1e5 + normal(3, 2)]
    assert_array_equal(method(n_clusters=3).fit_predict(X), np.r_[groups(2, 6000), 2, 2, 2])


@every_method
@pytest.mark.parametrize("form", [np.float32, sparse.csr_matrix, sparse.coo_array])
def test_float32_and_sparse_rows_give_the_dense_result(method, form, tmp_path):
    X = np.maximum(WIDE_BLOBS, 0)
    model = method(n_clusters=3).fit(form(X))
    save(model, tmp_path / "model.kcm")
    assert_array_equal(model.labels_, groups(3, 30))
    assert_array_equal(model.predict(X + 0.01), groups(3, 30))
    assert_array_equal(load(tmp_path / "model.kcm").predictor.labels(X), groups(3, 30))
    for name in ("support_vectors_", "cluster_centers_", "representatives_"):
        assert getattr(model, name, form(X)).dtype == form(X).dtype


@pytest.mark.parametrize(
    "model", [SupportVectorClustering(nu=0.2), KMedoids(5, random_state=0), CURE(5)], ids=str
)
def test_whole_weights_equal_repeated_or_dropped_rows(model):
    counts = np.random.default_rng(0).integers(0, 4, len(BLOBS))
    weighted = model.fit(BLOBS, sample_weight=counts).labels_
    assert_array_equal(model.fit(np.repeat(BLOBS, counts, axis=0)).predict(BLOBS), weighted)


@pytest.mark.parametrize(
    "model",
    [
        SupportVectorClustering(0.8, max_exact_rows=800),
        KMedoids(7, random_state=1),
        CURE(7, sample_size=800),
    ],
    ids=str,
)
def test_threads_change_nothing_and_nothing_is_touched(model):
    X = normal(6000, 2) + 12 * groups(3, 2000)[:, None]
    X.flags.writeable = False
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    results = []
    for n_threads in (1, 2):
        with threadpool_limits(n_threads):
            results.append(model.fit_predict(X))
    assert_array_equal(*results)
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002
