"""The central methods as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans, KernelKMeans
from tests import oracles
from tests.estimators.methods import METHODS, every_method, feature_methods
from tests.inputs import BLOBS, WIDE_BLOBS, groups, normal, same_partition


def expected_failures(estimator):
    checks = dict.fromkeys(
        [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")],
        "random starts differ between repeated and weighted rows, as in KMeans",
    )
    if hasattr(estimator, "predict_proba"):
        checks |= dict.fromkeys(
            ["check_estimator_sparse_array", "check_estimator_sparse_matrix"],
            "it wants a classifier's 2 or 4 columns from predict_proba; 3 clusters give 3",
        )
    return checks


@parametrize_with_checks(
    [method(3) for method in METHODS.values()], expected_failed_checks=expected_failures
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_method
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr"])
def test_every_sparse_format(method, form):
    X = sparse.csr_array(BLOBS).asformat(form)
    assert_array_equal(method(2).fit(X).predict(X), groups(2, 40))


def test_pipeline_with_frames_and_grid_search():
    frame = pd.DataFrame(BLOBS, columns=["width", "height"])
    pipeline = make_pipeline(StandardScaler(), FuzzyCMeans(2)).set_output(transform="pandas")
    assert list(pipeline.fit_transform(frame).columns) == ["fuzzycmeans0", "fuzzycmeans1"]
    search = GridSearchCV(FuzzyCMeans(m=1.5), {"n_clusters": [1, 2]}, cv=4).fit(frame)
    assert search.best_params_ == {"n_clusters": 2}


@every_method
@pytest.mark.parametrize("size", [30, 1500])
def test_float32_and_sparse_rows_give_the_dense_result(method, size):
    X = np.maximum(normal(3 * size, 20) + 3 * normal(3, 20, seed=1)[groups(3, size)], 0)
    usual = method(3, random_state=0).fit(X)
    for rows in (
        X.astype(np.float32),
        sparse.csr_matrix(X),
        sparse.coo_array(X),
        np.asfortranarray(X),
    ):
        model = method(3, random_state=0).fit(rows)
        assert_array_equal(model.labels_, usual.labels_)
        assert_allclose(model.transform(rows), usual.transform(X), atol=0.02)
        assert_array_equal(model.predict(X), usual.labels_)
        assert_array_equal(usual.predict(rows), usual.labels_)
        for name in ("memberships_", "cluster_centers_"):
            assert getattr(model, name, rows).dtype == rows.dtype


@feature_methods
@pytest.mark.parametrize("kernel", ["laplacian", "polynomial", "linear", "cosine", "graph"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_every_kernel_finds_plain_groups(method, kernel, form):
    model = method(3, kernel=kernel, random_state=0).fit(form(WIDE_BLOBS))
    assert_array_equal(model.labels_, groups(3, 30))
    assert_array_equal(model.predict(form(WIDE_BLOBS + 0.01)), groups(3, 30))


def test_graph_kernel_labels_copies_of_a_row_alike():
    X = np.repeat(normal(150, 2), 2, axis=0)
    model = KernelKMeans(4, kernel="graph", random_state=0).fit(X)
    assert_array_equal(model.labels_[::2], model.labels_[1::2])
    assert_array_equal(model.predict(X[::-1]), model.labels_[::-1])


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: 1.0, "shape"),
        (lambda A, B: np.full((len(A), len(B)), np.nan), "NaN"),
        (oracles.squared, "distances"),
        (lambda A, B: A @ B[:, ::-1].T + A[:, :1], "symmetric"),
    ],
)
def test_faulty_callable_kernel_is_named(kernel, message):
    with pytest.raises(ValueError, match=f"callable.*{message}"):
        KernelKMeans(2, kernel=kernel).fit(BLOBS)


@every_method
@pytest.mark.filterwarnings("error")
def test_weights_reach_seeding_and_automatic_parameters(method):
    """Heavy rows in two tight groups, amid many light rows at a thousand times the scale."""
    X = np.r_[BLOBS, 1e4 * normal(300, 2, seed=4)]
    weighted = method(2, random_state=0).fit(
        X, sample_weight=np.r_[np.ones(80), np.full(300, 1e-12)]
    )
    alone = method(2, random_state=0).fit(BLOBS)
    assert same_partition(groups(2, 40), weighted.labels_[:80])
    for name in ("m_", "lam_", "sigma_"):
        if getattr(alone, name, None):
            assert getattr(weighted, name) == pytest.approx(getattr(alone, name), rel=0.1)


@every_method
def test_whole_weights_equal_repeated_rows(method):
    counts = np.random.default_rng(0).integers(1, 4, len(BLOBS))
    options = {"tol": 1e-9, "random_state": 0}
    weighted = method(2, **options).fit(BLOBS, sample_weight=counts)
    repeated = method(2, **options).fit(np.repeat(BLOBS, counts, axis=0))
    assert weighted.objective_ == pytest.approx(repeated.objective_, rel=1e-6)


@pytest.mark.parametrize("init", ["k-means++", "random-rows", "random-memberships"])
def test_fit_runs_gives_independent_starts_and_shares_the_kernel(init):
    X, calls = normal(100, 2), []

    def kernel(A, B):
        calls.append(len(A) * len(B))
        return np.exp(-((A[:, None] - B[None]) ** 2).sum(axis=2))

    cache = {}
    runs = KernelKMeans(5, kernel=kernel, init=init, random_state=0).fit_runs(X, 8, cache)
    n_calls = len(calls)
    fuzzy = KernelFuzzyCMeans(3, kernel=kernel, m=1.2, init=init).fit_runs(X, 2, cache)
    assert len({round(run.objective, 6) for run in runs}) > 4
    assert len(calls) == n_calls
    assert_array_equal(fuzzy[1].memberships.argmax(axis=1), fuzzy[1].labels)
