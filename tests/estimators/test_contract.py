"""Parameters and fitted values mean what they say."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from kernelclust import (
    CURE,
    FuzzyCMeans,
    KernelFuzzyCMeans,
    KernelKMeans,
    KMedoids,
    SupportVectorClustering,
    metrics,
)
from kernelclust._utils.sampling import generator
from tests.estimators.methods import METHODS, every_method, feature_methods
from tests.inputs import BLOBS, groups, normal, same_partition

pytestmark = pytest.mark.filterwarnings("error")
MOONS, MOON = make_moons(400, noise=0.08, random_state=0)
OVERLAPPING = normal(4000, 4) + 1.5 * normal(5, 4, seed=1)[np.arange(4000) % 5]


def assert_refit_is_the_same(model, X):
    fitted = {
        name: getattr(model, f"{name}_")
        for name in ("kernel", "sigma", "m", "lam", "noise")
        if name in vars(model)
    }
    again = clone(model).set_params(**fitted).fit(X)
    for name in ("labels_", "memberships_", "objective_", "n_iter_", "dual_coef_"):
        assert_array_equal(getattr(again, name, None), getattr(model, name, None))


@every_method
@pytest.mark.parametrize(
    ("X", "k", "options"),
    [
        (MOONS, 2, {}),
        (OVERLAPPING, 5, {}),
        (OVERLAPPING[:300], 4, {"n_init": 1}),
        (OVERLAPPING[:300], 4, {"init": "random-rows", "accelerate": False, "max_iter": 3000}),
        (OVERLAPPING[:300], 3, {"init": OVERLAPPING[:3]}),
    ],
    ids=["moons", "sampled", "one start", "textbook", "given start"],
)
def test_fitted_values_repeat_the_fit(method, X, k, options):
    assert_refit_is_the_same(method(k, random_state=3, **options).fit(X), X)


@pytest.mark.parametrize("kernel", ["laplacian", "polynomial", "cosine", "graph"])
def test_fitted_values_repeat_the_fit_with_any_kernel(kernel):
    assert_refit_is_the_same(KernelFuzzyCMeans(2, kernel=kernel, random_state=0).fit(MOONS), MOONS)


@pytest.mark.parametrize("k", [None, 2])
@pytest.mark.parametrize(
    ("n_rows", "apart", "options"),
    [(300, 10, {}), (1500, 10, {}), (6000, 8, {"max_exact_rows": 300}), (12_000, 7, {"nu": 0.2})],
    ids=["small", "width from a sample", "only a sample shows them", "many outside"],
)
def test_fitted_width_repeats_support_vector_clustering(n_rows, apart, options, k):
    truth = groups(2, n_rows // 2)
    X = normal(n_rows, 2) + np.outer(truth, [apart, 0])
    model = SupportVectorClustering(n_clusters=k, **options).fit(X)
    assert adjusted_rand_score(truth, model.labels_) > 0.97
    assert_refit_is_the_same(model, X)


@feature_methods
@pytest.mark.parametrize("seed", range(3))
def test_moons_are_found_at_the_chosen_width(method, seed):
    sigma = method(2, random_state=seed).fit(MOONS).sigma_
    labels = method(2, sigma=sigma, random_state=seed).fit_predict(MOONS)
    assert adjusted_rand_score(MOON, labels) > 0.98


@every_method
def test_the_seed_and_the_number_of_starts_have_an_effect(method):
    X = np.random.default_rng(0).random((200, 6))
    single = [method(8, n_init=1, random_state=seed).fit_predict(X) for seed in range(2)]
    assert not same_partition(*single)
    assert not same_partition(single[0], method(8, n_init=20, random_state=0).fit_predict(X))


@every_method
def test_a_fit_that_has_not_converged_warns(method):
    model = method(5, init="random-rows", max_iter=2, random_state=0)
    with pytest.warns(ConvergenceWarning, match="max_iter=2") as caught:
        model.fit(OVERLAPPING[:500])
    assert (model.n_iter_, model.converged_) == (2, False)
    assert caught[0].filename == __file__


def test_no_sample_falls_in_step_with_a_users_stream():
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 50_000, p=[0.4, 0.3, 0.2, 0.1])
    X = rng.normal(size=(50_000, 2)) + 7 * np.c_[truth % 2, truth // 2]
    assert adjusted_rand_score(truth, KernelKMeans(4, random_state=0).fit_predict(X)) > 0.99
    for seed in range(3):
        users = np.random.default_rng(seed)
        ours = {generator(seed).random(), generator(np.random.default_rng(seed)).random()}
        assert not ours & {each.random() for each in [users, *users.spawn(5)]}


@feature_methods
@pytest.mark.parametrize("seed", range(2))
def test_sorted_batches_of_moons_end_as_a_fit_does(method, seed):
    X, truth = make_moons(10_000, noise=0.06, shuffle=False, random_state=seed)
    model = method(2, random_state=0)
    for batch in np.split(X, 10):
        model.partial_fit(batch)
    assert adjusted_rand_score(truth, model.predict(X)) > 0.99


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (METHODS["FCM-II"](2, m=1.2), "m"),
        (METHODS["FCM-I-fs"](2, lam=0.1), "lam"),
        (METHODS["FCM-I-km"](2, rank=5), "rank"),
        (KernelKMeans(2, kernel="cosine", sigma=2), "sigma"),
        (KernelKMeans(2, degree=2), "degree"),
        (KernelKMeans(2, n_neighbors=5), "n_neighbors"),
        (FuzzyCMeans(2, init=BLOBS[:2], n_init=5), "n_init"),
    ],
)
def test_a_parameter_that_would_be_ignored_is_refused(model, name):
    with pytest.raises(ValueError, match=f"^{name}=.* has no effect"):
        model.fit(BLOBS)


@pytest.mark.parametrize("name", ["FCM-I", "FCM-I-km", "FCM-I-fs"])
def test_a_large_m_is_right_or_refused(name):
    for seed in range(3):
        X = normal(300, 2, seed=seed) + 20 * np.eye(3, 2)[groups(3, 100)]
        labels = METHODS[name](3, m=10, random_state=seed).fit_predict(X)
        assert_array_equal(labels, groups(3, 100))
    with pytest.raises(ValueError, match=r"m must be .* <= 10"):
        METHODS[name](3, m=100).fit(X)


@pytest.mark.parametrize("seed", range(3))
def test_few_rows_of_uneven_spread_in_many_columns_are_not_split_into_single_rows(seed):
    truth = groups(14, 5)
    spread = np.random.default_rng(seed).uniform(0.7, 1.5, (70, 1))
    X = spread * normal(70, 1000, seed=seed) + 0.5 * normal(14, 1000, seed=9)[truth]
    ours = adjusted_rand_score(truth, KernelKMeans(14, random_state=seed).fit_predict(X))
    plain = adjusted_rand_score(truth, KMeans(14, n_init=10, random_state=seed).fit_predict(X))
    assert ours > plain - 0.05


def test_over_a_thousand_clusters():
    truth = groups(1225, 11)
    X = 0.05 * normal(len(truth), 2) + np.c_[truth % 35, truth // 35]
    labels = KernelKMeans(1225, n_init=1, random_state=0).fit_predict(X)
    assert adjusted_rand_score(truth, labels) > 0.95


def test_sparse_rows_with_64_bit_indices():
    X = sparse.csr_array(BLOBS)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    for model in (KMedoids(2, metric="manhattan"), KernelKMeans(2, kernel="laplacian")):
        assert_array_equal(model.fit(X).predict(X), groups(2, 40))
    assert_allclose(
        *(metrics.silhouette(rows, groups(2, 40), metric="manhattan") for rows in (X, BLOBS))
    )


@pytest.mark.parametrize(
    "make",
    [*METHODS.values(), KMedoids, CURE, lambda k: SupportVectorClustering(n_clusters=k)],
    ids=[*METHODS, "KMedoids", "CURE", "SVC"],
)
def test_pandas_output_for_all_transformers(make):
    frame = pd.DataFrame(BLOBS, columns=["a", "b"], index=np.arange(80) + 100)
    with config_context(transform_output="pandas"):
        model = make(2).fit(frame)
        assert_array_equal(model.predict(frame), groups(2, 40))
        if hasattr(model, "transform"):
            for distances in (model.transform(frame), model.fit_transform(frame)):
                assert_array_equal(distances.index, frame.index)
                assert_array_equal(distances.to_numpy().argmin(axis=1), groups(2, 40))
