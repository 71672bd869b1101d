from dataclasses import is_dataclass, replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import OPTICS, AgglomerativeClustering, Birch, KMeans, MiniBatchKMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelclust import compare
from kernelclust.methods._fitting import fit_sample
from kernelclust.methods._graph_methods import GraphCommunities, SeededMeanShift
from kernelclust.methods._knn_methods import SpectralCut
from kernelclust.methods._registry import find_method, select_methods
from kernelclust.selection import all_methods
from kernelclust.selection._fit_method import fit_method
from tests.inputs import RINGS, groups, normal, same_partition

TRUTH = groups(3, 40)
CENTRES = np.array([[0, 0], [14, 0], [0, 14]])
THREE_BLOBS = normal(120, 2) + CENTRES[TRUTH]
NAMES = [method.name for method in all_methods()]


@pytest.mark.parametrize("name", NAMES)
def test_every_method_finds_three_blobs_and_assigns_new_rows(name):
    fit = fit_method(name, THREE_BLOBS, 3)
    clustered = fit.labels >= 0
    assert clustered.mean() > 0.95
    assert same_partition(TRUTH[clustered], fit.labels[clustered])
    assert is_dataclass(fit.predictor)
    np.testing.assert_array_equal(fit.predictor.labels(THREE_BLOBS), fit.labels)
    expected = [np.median(fit.labels[group == TRUTH]) for group in range(3)]
    np.testing.assert_array_equal(fit.predictor.labels(CENTRES + 0.1), expected)


@pytest.mark.parametrize("name", NAMES)
def test_no_method_depends_on_units_or_offset(name):
    X = np.c_[THREE_BLOBS, 0.1 * normal(120, 18, seed=1)]
    labels = fit_method(name, X, 3).labels
    for changed in (X * 1e-8, X * 1e8, X + 1e9):
        assert same_partition(labels, fit_method(name, changed, 3).labels)


def test_every_grid_holds_a_setting_that_finds_three_blobs():
    table = compare(THREE_BLOBS, TRUTH, methods="all", repeats=1).table
    assert list(table["error"]) == [""] * len(all_methods())
    assert table["ari"].min() > 0.95
    assert table["free_ari"].min() > 0.9


def test_density_graph_and_linkage_methods_find_rings_where_k_means_cannot():
    methods = ["DBSCAN", "HDBSCAN", "Spectral", "Leiden", "Louvain", "Agglomerative", "K-means"]
    scores = compare(RINGS, groups(2, 200), methods=methods, repeats=2).table.set_index("method")
    assert scores["ari"].drop("K-means").min() > 0.99
    assert scores.loc["K-means", "ari"] < 0.1


def test_the_mixture_separates_crossed_ellipses():
    X = np.r_[normal(200, 2) * [10, 0.1], normal(200, 2, seed=1) * [0.1, 10]]
    table = compare(X, groups(2, 200), methods="gaussian-mixture", repeats=3).table
    assert table.loc[0, "accuracy"] > 0.95


@pytest.mark.parametrize("name", ["Gaussian-mixture", "Dirichlet-process"])
def test_mixtures_take_coded_categories_and_constant_columns(name):
    X = np.c_[THREE_BLOBS, np.eye(3)[TRUTH], np.zeros(120)]
    assert same_partition(TRUTH, fit_method(name, X, 3, covariance_type="full").labels)


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize(
    "mixture",
    [
        GaussianMixture(),
        BayesianGaussianMixture(max_iter=500),
        BayesianGaussianMixture(weight_concentration_prior_type="dirichlet_distribution", tol=0.1),
    ],
)
def test_the_plain_mixture_rule_is_scikit_learns(mixture, covariance):
    X = normal(300, 3) @ normal(3, 3, seed=1) + 5 * normal(3, 3, seed=2)[groups(3, 100)]
    X, new = X - X.mean(axis=0), 4 * normal(50, 3, seed=3)
    mixture.set_params(n_components=3, covariance_type=covariance, random_state=0)
    rule = fit_sample(mixture, X).predictor
    np.testing.assert_allclose(rule.memberships(new), mixture.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize(
    "estimator", [KMeans(5, random_state=0), MiniBatchKMeans(5, random_state=0), Birch()]
)
def test_the_plain_centre_rule_is_scikit_learns(estimator):
    X, new = THREE_BLOBS - THREE_BLOBS.mean(axis=0), 8 * normal(200, 2, seed=1)
    rule = fit_sample(estimator, X).predictor
    np.testing.assert_array_equal(rule.labels(new), estimator.predict(new))


def test_past_its_size_a_method_is_fitted_on_a_sample_and_says_so():
    ward = replace(find_method("ward"), max_rows=50)
    fit = fit_method(ward, THREE_BLOBS, 3)
    assert fit.n_fitted == 50
    assert "sample of 50 of the 120 rows" in fit.notes[0]
    assert same_partition(TRUTH, fit.labels)
    row = compare(THREE_BLOBS, TRUTH, methods=[ward]).table.iloc[0]
    assert (row["ari"], row["note"]) == (1, fit.notes[0])


def test_a_method_says_when_it_finds_another_number_of_clusters():
    fit = fit_method("hdbscan", THREE_BLOBS, 5, min_cluster_size=10)
    assert "found 3 cluster(s), not 5" in fit.notes[0]


def test_a_method_that_takes_no_k_is_steered_towards_it():
    assert fit_method("louvain", RINGS).n_clusters > 2
    assert same_partition(groups(2, 200), fit_method("louvain", RINGS, 2).labels)


@pytest.mark.parametrize("name", ["Leiden", "Louvain"])
def test_a_higher_resolution_gives_more_communities(name):
    low, high = (fit_method(name, RINGS, resolution=value).n_clusters for value in (0.01, 2))
    assert 2 == low < high


def test_leiden_finds_many_small_groups_by_default():
    truth = groups(60, 25)
    X = normal(1500, 20) + 3 * normal(60, 20, seed=1)[truth]
    assert adjusted_rand_score(truth, fit_method("Leiden", X, None).labels) > 0.95


def test_a_method_that_needs_k_gets_it_from_the_data():
    fit = fit_method("k-means", THREE_BLOBS)
    assert same_partition(TRUTH, fit.labels)
    assert "chose 3" in fit.notes[0]


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), KMeans()),
        OPTICS(min_samples=20, xi=0.3),
        AgglomerativeClustering(None, distance_threshold=30),
    ],
)
def test_a_users_estimator_gets_k_and_assigns_new_rows(estimator):
    fit = fit_method(estimator, THREE_BLOBS, 3)
    assert same_partition(TRUTH, fit.labels)
    assert len(set(fit.predictor.labels(CENTRES + 0.1))) == 3


def test_sparse_rows_can_be_compared_by_every_method():
    X = sparse.csr_array(THREE_BLOBS)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    table = compare(X, TRUTH, methods="all", repeats=1).table
    assert table["ari"].min(skipna=False) > 0.95
    methods = ["DBSCAN", "HDBSCAN", "K-medoids", "Agglomerative"]
    runs = compare(X, TRUTH, methods=methods, distances="manhattan", repeats=1).runs
    assert set(runs["error"]) == {""}


@pytest.mark.parametrize("name", ["Ward", "Gaussian-mixture", "Mean-shift"])
def test_a_method_for_dense_rows_takes_sparse_ones_up_to_a_size(name):
    X = sparse.csr_array(THREE_BLOBS)
    fit = fit_method(name, X, 3)
    assert same_partition(TRUTH, fit.labels)
    np.testing.assert_array_equal(fit.predictor.labels(X), fit.labels)
    with pytest.raises(ValueError, match="needs dense rows"):
        fit_sample(find_method(name).estimator, sparse.eye_array(10_000, format="csr"))


def test_names_match_in_any_case_and_a_misspelling_gets_a_hint():
    assert find_method("fcm-ii-FS").name == "FCM-II-fs"
    assert find_method("kmeans").name == "K-means"
    with pytest.raises(ValueError, match="Did you mean Louvain"):
        find_method("luvain")


def test_groups_expand_and_namesakes_are_told_apart():
    chosen = select_methods(["hierarchical", "ward", KMeans(), KMeans(init="random")])
    names = [method.name for method in chosen]
    assert names == ["Ward", "Agglomerative", "Divisive", "KMeans", "KMeans (2)"]
    assert select_methods(np.array(names[:3])) == chosen[:3]


@parametrize_with_checks([SpectralCut(3), GraphCommunities(), SeededMeanShift(n_seeds=8)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)
