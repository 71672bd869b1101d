"""`metric=` in every entry point, and the coordinates below them."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.datasets import make_blobs, make_moons
from sklearn.neighbors import kneighbors_graph

import kernelclust as kc
from kernelclust._numerics.coordinates import MetricSpace
from kernelclust.metrics import adjusted_rand

X, Y = make_blobs(180, centers=[[9, 1, 1], [1, 9, 1], [1, 1, 9]], random_state=0)
D = cdist(X, X)
KERNELS = {
    "linear": lambda rows: rows @ rows.T,
    "gaussian": lambda rows: np.exp(-cdist(rows, rows, "sqeuclidean") / 2),
    "laplacian": lambda rows: np.exp(-cdist(rows, rows)),
    "inverse": lambda rows: 1 / (1 + cdist(rows, rows)),
    "cauchy": lambda rows: 1 / (1 + cdist(rows, rows, "sqeuclidean")),
}


def graph(rows):
    directed = kneighbors_graph(rows, 12)
    return sparse.csr_array(directed + directed.T)


def manhattan(one, other):
    return abs(one - other).sum()


def test_distances_are_recovered_beyond_the_landmarks():
    rows = np.random.default_rng(0).normal(size=(1200, 4)) * [100, 10, 1, 0.1]
    found = MetricSpace.of(cdist(rows, rows), "precomputed").rows
    assert found.shape == rows.shape
    np.testing.assert_allclose(cdist(found, found), cdist(rows, rows), atol=1e-6)


@pytest.mark.parametrize("name", ["cosine", "correlation"])
def test_angles_are_exact(name):
    found = MetricSpace.of(X, name).rows
    np.testing.assert_allclose(cdist(found, found) ** 2 / 2, cdist(X, X, name), atol=1e-12)


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_a_kernel_shows_clusters_only_where_there_are_some(kernel):
    for seed in range(5):
        rows = np.random.default_rng(seed).normal(size=(150, 2 + seed))
        assert not kc.structure_test(kernel(rows), metric="similarity").has_clusters
    assert kc.structure_test(kernel(X), metric="similarity").has_clusters


def test_a_graph_shows_clusters_only_where_there_are_some():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    assert kc.AutoCluster(metric="similarity").fit(graph(rows)).n_clusters_ == 1
    moons, sides = make_moons(400, noise=0.06, random_state=0)
    model = kc.AutoCluster(metric="similarity").fit(graph(moons))
    assert model.structure_.has_clusters
    assert adjusted_rand(sides, model.labels_at(2)) == 1


@pytest.mark.parametrize(
    ("metric", "data"),
    [
        ("cosine", X),
        ("correlation", X),
        ("manhattan", X),
        ("jaccard", np.repeat(np.eye(3)[Y], 20, 1) * (np.sin(X.repeat(20, 1) * range(60)) < 0.8)),
        ("precomputed", D),
        ("similarity", KERNELS["gaussian"](X)),
        ("similarity", graph(X)),
    ],
)
def test_a_saved_model_labels_new_rows(metric, data, tmp_path):
    is_square = metric in ("precomputed", "similarity")
    data = data[:, :150] if is_square else data
    model = kc.AutoCluster(3, metric=metric).fit(data[:150])
    assert model.representation_ == "as given"
    assert adjusted_rand(Y, model.predict(data)) == 1
    np.testing.assert_array_equal(model.predict(data[:150]), model.labels_)
    np.testing.assert_allclose(model.predict_confidence(data[:150]), model.confidence_)
    kc.save(model, tmp_path / "model")
    np.testing.assert_array_equal(kc.load(tmp_path / "model").predict(data), model.predict(data))


def test_a_function_is_a_metric():
    assert adjusted_rand(Y, kc.AutoCluster(3, metric=manhattan).fit_predict(X)) == 1


def test_a_metric_keeps_the_scale_of_the_columns():
    rng, sides = np.random.default_rng(0), np.arange(300) % 2
    rows = np.column_stack([rng.normal(0, 100, 300), sides + rng.normal(0, 0.05, 300)])
    assert adjusted_rand(sides, kc.AutoCluster(2).fit_predict(rows)) == 1
    assert adjusted_rand(sides, kc.AutoCluster(2, metric="euclidean").fit_predict(rows)) < 0.1


ENTRY_POINTS = [
    lambda data: kc.AutoCluster().fit(data),
    lambda data: kc.ConsensusClustering(2).fit(data),
    lambda data: kc.stability(KMeans(2), data),
    lambda data: kc.compare(data, n_clusters=2),
    kc.structure_test,
]


@pytest.mark.parametrize("call", ENTRY_POINTS)
@pytest.mark.parametrize("data", [D, KERNELS["gaussian"](X), graph(X)])
def test_a_symmetric_matrix_is_not_taken_for_rows(call, data):
    with pytest.raises(ValueError, match=r"metric='precomputed'.*metric='similarity'"):
        call(data)


@pytest.mark.parametrize("rows", [np.eye(20), D[:3, :3], np.triu(D[:20, :20])])
def test_a_square_table_is_rows(rows):
    assert MetricSpace.of(rows, "auto").rows is rows


@pytest.mark.parametrize(
    ("metric", "data", "message"),
    [
        ("cosin", X, "must be one of"),
        ("precomputed", X, "must be square"),
        ("similarity", X, "must be square"),
        ("precomputed", graph(X), "lacks most distances"),
        ("precomputed", KERNELS["gaussian"](X), "metric='similarity'"),
        ("similarity", D, "metric='precomputed'"),
        ("similarity", X @ (X + 1).T, "symmetric"),
        ("similarity", np.eye(20), "No two rows"),
    ],
)
def test_a_matrix_of_the_wrong_kind_is_refused(metric, data, message):
    with pytest.raises(ValueError, match=message):
        kc.AutoCluster(metric=metric).fit(data)


def test_compare_gives_the_metric_itself_to_those_that_take_it():
    rows = np.random.default_rng(0).normal(size=(80, 12))
    linkage = AgglomerativeClustering(4, linkage="complete")
    methods = {"linkage": linkage, "own": DBSCAN(metric="cosine"), "centres": "K-means"}
    result = kc.compare(rows, metric="manhattan", methods=methods, n_clusters=4, repeats=2)
    expected = linkage.set_params(metric="manhattan").fit_predict(rows)
    assert adjusted_rand(expected, result.partitions["linkage"]) == 1
    assert sorted(result.table["method"]) == ["centres", "linkage"]
    assert "own was left out: it has a metric of its own, 'cosine'." in result.notes


def test_compare_samples_a_matrix_of_distances():
    methods = ["K-medoids", "DBSCAN", "HDBSCAN", "Agglomerative", "Ward", "FCM-I", "Auto"]
    result = kc.compare(D, Y, metric="precomputed", methods=methods, repeats=2, max_rows=120)
    assert (result.table["ari"] > 0.9).all()


@pytest.mark.parametrize("estimator", [KMeans(3, n_init=5), kc.KMedoids(3)])
def test_stability_and_consensus_take_distances(estimator):
    assert kc.stability(estimator, D, metric="precomputed", n_repeats=3).agreement == 1
    with pytest.raises(ValueError, match="changes columns"):
        kc.stability(estimator, D, "features", metric="precomputed")
    model = kc.ConsensusClustering(
        3, metric="precomputed", estimators=estimator, n_partitions=4, random_state=0
    )
    assert adjusted_rand(Y, model.fit(D[:150, :150]).predict(D[:, :150])) == 1


def test_stability_follows_the_estimators_own_metric():
    model = kc.AutoCluster(3, metric="similarity", methods=["K-means"])
    assert kc.stability(model, graph(X), n_repeats=3).agreement == 1
