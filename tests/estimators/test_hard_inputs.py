"""Inputs that break other clustering tools. The defaults must get each right, on every seed."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances, polynomial_kernel, rbf_kernel

from kernelclust import CollapseWarning, FuzzyCMeans, KernelFuzzyCMeans, KernelKMeans
from tests.estimators.methods import (
    every_method,
    feature_methods,
    fuzzy_methods,
    kernel_methods,
    with_fuzziness,
)
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal, rings, same_partition

pytestmark = pytest.mark.filterwarnings("error")
SEEDS = range(5)
FAINT_GROUPS = normal(150, 200) + normal(5, 200, seed=1)[groups(5, 30)]


@every_method
def test_faint_groups_in_many_columns(method):
    for seed in SEEDS:
        assert same_partition(groups(5, 30), method(5, random_state=seed).fit_predict(FAINT_GROUPS))


@pytest.mark.parametrize(("name", "value"), [("m", 2), ("lam", 500)])
def test_too_much_fuzziness_warns_and_names_a_value_that_works(name, value):
    model = FuzzyCMeans(5, membership="power" if name == "m" else "entropy", random_state=0)
    with pytest.warns(CollapseWarning) as caught:
        model.set_params(**{name: value}).fit(FAINT_GROUPS)
    assert getattr(model, f"{name}_") == value
    assert caught[0].filename == __file__
    works = float(re.search(r"=([\d.]+) works", str(caught[0].message))[1])
    assert same_partition(
        groups(5, 30), model.set_params(**{name: works}).fit_predict(FAINT_GROUPS)
    )


@kernel_methods
def test_kernel_too_narrow_to_relate_rows_warns(method):
    with pytest.warns(CollapseWarning, match="sigma"):
        method(3, sigma=0.01, random_state=0).fit(WIDE_BLOBS)


@fuzzy_methods
@pytest.mark.parametrize("n_columns", [2, 30])
def test_memberships_tell_core_rows_from_border_rows(method, n_columns):
    X = normal(1000, n_columns)
    X[:, 0] += 3.5 * groups(2, 500) - 1.75
    sureness = method(2, random_state=0).fit(X).memberships_.max(axis=1)
    assert sureness[abs(X[:, 0]) < 0.3].mean() < 0.75
    assert sureness[abs(abs(X[:, 0]) - 2) < 0.5].mean() > 0.85


@every_method
@pytest.mark.parametrize(("k", "size", "n_columns"), [(20, 30, 60), (80, 12, 10)])
def test_many_clusters(method, k, size, n_columns):
    X = normal(k * size, n_columns) + 5 * normal(k, n_columns, seed=1)[groups(k, size)]
    for seed in range(2):
        assert same_partition(groups(k, size), method(k, random_state=seed).fit_predict(X))


@feature_methods
@pytest.mark.parametrize("options", [{}, {"sigma": 1}, {"kernel": "graph"}], ids=str)
def test_rings(method, options):
    for seed in SEEDS:
        model = method(2, random_state=seed, **options).fit(RINGS)
        assert_array_equal(model.labels_, groups(2, 200))
        assert_array_equal(model.predict(RINGS), groups(2, 200))
        assert_array_equal(model.predict(rings(seed=9)), groups(2, 200))


@feature_methods
def test_rings_from_a_precomputed_kernel(method):
    K = rbf_kernel(RINGS, gamma=0.5)
    for seed in SEEDS:
        labels = method(2, kernel="precomputed", random_state=seed).fit_predict(K)
        assert_array_equal(labels, groups(2, 200))


def in_a_row(sizes, gap, seed=0):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return normal(len(truth), 2, seed=seed) + np.outer(truth, [gap, 0]), truth


@every_method
@pytest.mark.parametrize("sizes", [(1000, 30, 10), (20_000, 100, 100)])
def test_small_far_clusters_beside_a_large_one(method, sizes):
    X, truth = in_a_row(sizes, 30)
    assert same_partition(truth, method(3, random_state=0).fit_predict(X))


@feature_methods
@pytest.mark.parametrize("size", [1000, 1100])
def test_narrow_kernel_that_wears_clusters_away_says_so(method, size):
    X, truth = in_a_row([size] * 3, 10, seed=2)
    with pytest.warns(CollapseWarning, match="too narrow.*sigma='auto'"):
        assert method(3, sigma=0.3, random_state=0).fit(X).converged_
    assert_array_equal(method(3, random_state=0).fit_predict(X), truth)


def test_graph_kernel_follows_given_centres():
    X, truth = in_a_row([300] * 3, 12)
    model = KernelKMeans(3, kernel="graph", init=[[24, 0], [12, 0], [0, 0]])
    assert_array_equal(model.fit_predict(X), 2 - truth)


def test_one_very_heavy_row_does_not_crowd_the_others_out_of_the_sample():
    X, truth = in_a_row([1500] * 3, 12)
    labels = FuzzyCMeans(3, random_state=0).fit_predict(X, sample_weight=np.r_[1e8, np.ones(4499)])
    assert same_partition(truth, labels)


@every_method
@pytest.mark.parametrize("unit", [1e-3, 100])
def test_a_few_rows_that_differ_from_all_the_rest(method, unit):
    truth = np.repeat([0, 1, 2], [50_000, 20, 20])
    assert same_partition(truth, method(3, random_state=0).fit_predict(unit * np.eye(3)[truth]))


def test_offset_of_a_sparse_column_or_of_half_the_rows():
    X, truth = in_a_row([50] * 4, 12)
    stamped = sparse.csr_array(np.c_[X, np.full(200, 1e9)])
    assert same_partition(truth, FuzzyCMeans(4, random_state=0).fit_predict(stamped))
    X[100:] += 1e9
    assert same_partition(truth, FuzzyCMeans(4, random_state=0).fit_predict(X))


@every_method
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("size", "far"), [(40, 1e6), (40, 1e13), (5000, 1e6)])
def test_far_outlier(method, dtype, size, far):
    X = np.r_[normal(2 * size, 2) + 10 * groups(2, size)[:, None], [[far, far]]].astype(dtype)
    for seed in range(3):
        labels = method(3, random_state=seed).fit_predict(X)
        assert not set(labels[:size]) & set(labels[size:-1])


@every_method
@pytest.mark.parametrize(
    ("X", "k", "scale", "offset"),
    [
        (WIDE_BLOBS, 3, 1e4, 0),
        (WIDE_BLOBS, 3, 1e-4, 0),
        (BLOBS, 2, 1e8, 0),
        (BLOBS, 2, 1e-8, 0),
        (BLOBS, 2, 1, 1e9),
    ],
)
def test_units_and_offset_change_nothing(method, X, k, scale, offset):
    plain = method(k, random_state=0).fit(X)
    moved = method(k, random_state=0).fit(X * scale + offset)
    assert_array_equal(plain.labels_, groups(k, len(X) // k))
    assert_array_equal(moved.labels_, plain.labels_)
    if hasattr(plain, "memberships_"):
        assert_allclose(moved.memberships_, plain.memberships_, atol=1e-6)


@fuzzy_methods
def test_extreme_legal_fuzziness(method):
    model = with_fuzziness(method(2, random_state=0), m=1.0005, lam=1e-8).fit(BLOBS * 1e3)
    assert_allclose(model.memberships_, np.eye(2)[groups(2, 40)])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("m", 1, "> 1"),
        ("m", 0.7, "> 1"),
        ("m", np.nan, "> 1"),
        ("sigma", 0, "> 0"),
        ("sigma", 1e-200, ">= 1e-150"),
        ("lam", -1, "> 0"),
        ("n_clusters", 2.5, "whole"),
        ("rank", 0, ">= 1"),
        ("kernel", "gauss", "'rbf'"),
        ("init", "best", "'random-rows'"),
        ("space", "input", "'metric'"),
    ],
)
def test_illegal_parameter_is_refused_before_the_data_are_read(name, value, message):
    with pytest.raises(ValueError, match=f"{name} must be.*{message}"):
        KernelFuzzyCMeans(**{name: value}).fit("not even data")


@every_method
@pytest.mark.parametrize(
    ("X", "k", "n_distinct"),
    [(normal(5, 2), 9, 5), (np.repeat(normal(3, 2), 20, axis=0), 5, 3), (np.ones((30, 2)), 2, 1)],
)
def test_too_many_clusters(method, X, k, n_distinct):
    with pytest.raises(ValueError, match=f"{n_distinct} distinct row"):
        method(k).fit(X)


@every_method
@pytest.mark.parametrize("copies", [1, 20, 2000])
def test_as_many_clusters_as_distinct_rows(method, copies):
    labels = method(3, random_state=0).fit_predict(np.repeat(normal(3, 2), copies, axis=0))
    assert_array_equal(labels, groups(3, copies))


@every_method
@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "large")]
)
def test_unusable_cell_is_refused(method, value, message):
    X = BLOBS.copy()
    X[3, 1] = value
    with pytest.raises(ValueError, match=message):
        method(2).fit(X)
    with pytest.raises(ValueError, match=message):
        method(2).fit(BLOBS).predict(X)


@every_method
def test_one_column_works_and_a_flat_array_gets_a_hint(method):
    assert same_partition(groups(2, 40), method(2, random_state=0).fit_predict(BLOBS[:, :1]))
    with pytest.raises(ValueError, match="reshape"):
        method(2).fit(BLOBS[:, 0])


@pytest.mark.parametrize(
    ("K", "message"),
    [
        (euclidean_distances(BLOBS), "distances"),
        (np.triu(rbf_kernel(BLOBS)), "symmetric"),
        (normal(30, 4), "square"),
        (euclidean_distances(BLOBS) + np.eye(80), "not a kernel"),
    ],
)
def test_wrong_precomputed_matrix(K, message):
    with pytest.raises(ValueError, match=message):
        KernelKMeans(2, kernel="precomputed").fit(K)


@feature_methods
@pytest.mark.parametrize("n_new", [40, 7])
def test_precomputed_prediction_equals_the_named_kernel(method, n_new):
    train, new = BLOBS[::2] / 5, BLOBS[1::2][-n_new:] / 5
    named = method(2, kernel="polynomial", sigma=1, random_state=0).fit(train)
    given = method(2, kernel="precomputed", random_state=0).fit(polynomial_kernel(train, gamma=1))
    K, diagonal = polynomial_kernel(new, train, gamma=1), polynomial_kernel(new, gamma=1).diagonal()
    assert_array_equal(given.predict(K), named.predict(new))
    assert_allclose(given.transform(K, diagonal), named.transform(new))
    with pytest.raises(ValueError, match="diagonal"):
        given.transform(K)
    if getattr(given, "m_", None):
        assert_allclose(given.predict_proba(K, diagonal), named.predict_proba(new))
        with pytest.raises(ValueError, match="diagonal"):
            given.predict_proba(K)
    elif getattr(given, "lam_", None):
        assert_allclose(given.predict_proba(K), named.predict_proba(new), atol=1e-9)


@every_method
def test_global_generator_is_untouched(method):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    method(2).fit(BLOBS)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002


@every_method
def test_clusters_are_numbered_alike_on_every_seed(method):
    for seed in SEEDS:
        assert_array_equal(method(3, random_state=seed).fit_predict(WIDE_BLOBS), groups(3, 30))
