"""Rare groups, many groups and dirty rows, under the defaults."""

import pickle

import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from kernelclust import AutoCluster, KMedoids, cluster, fit_method, load, save
from tests.inputs import groups, normal, same_partition

SQUARE = np.array([[0, 0], [0, 8], [8, 0], [8, 8]])


def by_cluster(X, k=None):
    return cluster(X, k).labels["cluster"].to_numpy(int)


def by_auto(X, k=None):
    return AutoCluster(k).fit_predict(X)


both_ways = pytest.mark.parametrize("find", [by_auto, by_cluster])


def far_apart(k, n_columns, gap=10):
    rng, centres = np.random.default_rng(3), np.zeros((1, n_columns))
    while len(centres) < k:
        trial = rng.uniform(-1.5 * gap, 1.5 * gap, n_columns)
        if np.linalg.norm(centres - trial, axis=1).min() >= gap:
            centres = np.vstack([centres, trial])
    return centres


@both_ways
@pytest.mark.parametrize(
    ("sizes", "places", "k"),
    [
        ((1000, 1000, 20), (0, 10, 200), None),
        ((100_000, 1000), (0, 12), None),
        ((100_000, 300), (0, 12), None),
        ((100_000, 100), (0, 50), 2),
    ],
)
def test_rare_groups(find, sizes, places, k):
    truth = np.repeat(range(len(sizes)), sizes)
    X = normal(len(truth), 3) + np.outer(np.array(places)[truth], [0.8, 0.6, 0])
    labels = find(X, k)
    assert adjusted_rand_score(truth, labels) > 0.98
    assert np.array_equal(labels == labels.max(), truth == truth.max())


@pytest.mark.parametrize(("n_groups", "given"), [(100, False), (1000, False), (1000, True)])
def test_many_groups(n_groups, given):
    truth = groups(n_groups, 50)
    X = normal(len(truth), 10) + far_apart(n_groups, 10)[truth]
    model = AutoCluster(n_groups if given else None).fit(X)
    assert model.n_clusters_ == n_groups
    assert adjusted_rand_score(truth, model.labels_) > 0.999


def test_a_search_that_ends_at_its_limit_says_so():
    X = 0.01 * normal(200, 6) + far_apart(50, 6)[groups(50, 4)]
    with pytest.warns(ConvergenceWarning, match="limit of 40") as caught:
        AutoCluster(range(2, 5001), methods=["Ward"]).fit(X)
    assert caught[0].filename == __file__


@both_ways
@pytest.mark.parametrize("dirt", ["wild cells", "copies", "noise columns"])
def test_dirt_merges_no_groups(find, dirt):
    truth = groups(4, 500)
    X = normal(2000, 2) + SQUARE[truth]
    if dirt == "wild cells":
        X = np.where(np.random.default_rng(1).random(X.shape) < 0.01, 100 * X, X)
    elif dirt == "copies":
        X = np.r_[X, np.repeat(X[:1], 8000, axis=0)]
    else:
        X = np.c_[X, normal(2000, 100, seed=1)]
    labels = find(X)
    assert labels.max() == 3
    assert adjusted_rand_score(truth, labels[:2000]) > 0.95


def test_light_rows_get_no_cluster():
    X = np.r_[normal(90, 2) + SQUARE[groups(3, 30)], normal(200, 2, seed=1) + 100]
    weights = np.r_[np.ones(90), np.full(200, 1e-5)]
    assert same_partition(groups(3, 30), AutoCluster(3).fit(X, sample_weight=weights).labels_[:90])


@both_ways
@pytest.mark.parametrize("n_rows", [200, 6000])
def test_the_order_of_the_rows_changes_nothing(find, n_rows):
    X = np.round(10 * normal(n_rows, 4) + 25 * (normal(n_rows, 4, seed=1) > 0.5))
    order = np.random.default_rng(2).permutation(n_rows)
    assert np.array_equal(find(X, 7)[order], find(X[order], 7))


def test_labels_at_is_what_that_number_gives():
    X = normal(400, 5) + 3 * normal(4, 5, seed=1)[groups(4, 100)]
    model = AutoCluster().fit(X)
    for k in (1, 2, 4, 7, 30):
        assert np.array_equal(model.labels_at(k), AutoCluster(k).fit_predict(X))
        assert model.labels_at(k).max() == k - 1
    with pytest.raises(ValueError, match=r"training rows.*pickled.*n_clusters=7"):
        pickle.loads(pickle.dumps(model)).labels_at(7)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [(range(3, 9), {4}), (range(5, 9), {5, 6, 7, 8}), (range(2, 99, 2), {4})],
)
def test_a_range_holds_the_choice(counts, expected):
    model = AutoCluster(counts).fit(normal(400, 2) + SQUARE[groups(4, 100)])
    assert model.n_clusters_ in expected
    assert set(model.alternatives_["n_clusters"]) <= set(counts)


@pytest.mark.parametrize("n_clusters", [None, 3, 5])
@pytest.mark.parametrize("scale", [1, 10])
def test_no_cluster_is_below_the_least_size(n_clusters, scale):
    truth = np.repeat([0, 1, 2], np.array([300, 300, 20]) * scale)
    X = normal(len(truth), 2) + np.array([[0, 0], [10, 0], [0, 60]])[truth]
    labels = AutoCluster(n_clusters, min_cluster_size=100 * scale).fit_predict(X)
    assert np.bincount(labels).min() >= 100 * scale
    assert labels.max() + 1 == (n_clusters or 2)


def test_cluster_gives_segments_where_there_is_one_group():
    X = normal(500, 3) * [3, 1, 1]
    assert AutoCluster().fit(X).n_clusters_ == 1
    result = cluster(X)
    assert 2 <= result.summary["n_clusters"] <= 6
    assert not result.summary["structure"]["has_clusters"]


def test_any_clusterer_can_be_a_candidate_and_any_winner_runs_by_name():
    X = normal(200, 2) + SQUARE[groups(4, 50)]
    own = AutoCluster(methods=["K-means", KMedoids(), AgglomerativeClustering(), "HDBSCAN"]).fit(X)
    assert own.n_clusters_ == 4
    assert {"K-means", "KMedoids", "AgglomerativeClustering"} <= set(own.candidates_["method"])
    for rows in (X, X @ normal(2, 100, seed=1) + normal(200, 100, seed=2)):
        for name in AutoCluster(4).fit(rows).candidates_["method"].unique():
            assert fit_method(name, rows, 4).n_clusters == 4


@pytest.mark.parametrize("name", ["standardised", "informative columns", "locality preserving"])
def test_a_saved_model_represents_new_rows(name, tmp_path):
    truth = np.tile(groups(4, 100), 2)
    X = np.c_[
        np.exp((normal(800, 2) + SQUARE[truth]) / [3, 1e3]) * [1, 1e4], normal(800, 6, seed=1)
    ]
    model = AutoCluster(4, representations=[name]).fit(X[:400])
    save(model, tmp_path / "model.kcm")
    assert model.representation_ == name
    assert np.array_equal(load(tmp_path / "model.kcm").predict(X[400:]), model.predict(X[400:]))
    assert np.array_equal(model.predict(X[:400]), model.labels_)


@pytest.mark.parametrize("change", [np.asarray, np.log])
def test_segments_of_days_orders_and_money(change):
    truth = np.repeat(range(4), [800, 600, 400, 200])
    medians = np.array([[200, 1.5, 40], [30, 3, 150], [90, 8, 600], [8, 25, 4000]])
    amounts = medians[truth] * np.exp(0.35 * normal(2000, 3))
    amounts[:, :2] = amounts[:, :2].round().clip(1)
    assert adjusted_rand_score(truth, by_cluster(change(amounts))) > 0.97


def test_one_skewed_cloud_is_cut_alike_on_any_seed():
    X = np.exp(normal(6000, 3) @ [[1, 0.6, 0.6], [0, 0.5, 0.2], [0, 0, 0.4]])
    one, other = (cluster(X, 4, random_state=seed).labels["cluster"] for seed in (1, 2))
    assert adjusted_rand_score(one, other) > 0.95
