"""`cluster` and its command on distances, similarities and AnnData."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph

import kernelclust as kc
from kernelclust.cli import main
from kernelclust.metrics import adjusted_rand
from kernelclust.report._folder import MODEL_FILE

X, Y = make_blobs([50, 40, 30], centers=10 * np.eye(3) + 1, random_state=0)
D = cdist(X, X)
NAMES = [f"item {at}" for at in range(len(X))]
BASKETS = np.repeat(np.eye(3)[Y], 8, 1) * (np.random.default_rng(0).random((120, 24)) < 0.8)


@pytest.mark.parametrize(
    ("metric", "data", "method"),
    [
        ("cosine", X * np.geomspace(1, 1000, len(X))[:, None], None),
        ("jaccard", BASKETS, None),
        ("manhattan", X, "K-medoids"),
        ("precomputed", D, "Agglomerative"),
        ("precomputed", D, "FCM-I"),
        ("similarity", np.exp(-D), None),
        ("similarity", kneighbors_graph(X, 10), None),
    ],
)
def test_cluster_keeps_to_the_metric(metric, data, method, tmp_path):
    result = kc.cluster(data, 3, metric=metric, method=method)
    assert adjusted_rand(Y, result.labels["cluster"]) == 1
    result.save(tmp_path)
    model = kc.load(tmp_path / MODEL_FILE)
    np.testing.assert_array_equal(model.assign(data).table["cluster"], result.labels["cluster"])
    if metric != "manhattan":  # the preparation has left the numbers as they were
        given = data.toarray() if sparse.issparse(data) else data
        np.testing.assert_allclose(model.recipe.transform(data), given)


@pytest.mark.parametrize("index", [NAMES, None])
def test_the_commands_take_a_file_of_distances(index, tmp_path, capsys):
    path, out = str(tmp_path / "distances.csv"), str(tmp_path / "out")
    pd.DataFrame(D, index, NAMES).round(3).to_csv(path)
    assert main(["cluster", path, "--out", out]) != 0
    assert "--metric" in capsys.readouterr().err
    assert main(["cluster", path, "--metric", "precomputed", "--out", out]) == 0
    assert adjusted_rand(Y, pd.read_csv(f"{out}/labels.csv")["cluster"]) == 1
    options = ["-k", "3", "--methods", "K-medoids", "Ward", "--out", f"{out}-compared"]
    assert main(["compare", path, "--metric", "precomputed", *options]) == 0


def test_a_later_fit_takes_over_the_metric():
    rows = X * np.geomspace(1, 1000, len(X))[:, None]
    later = kc.cluster(rows[::-1], like=kc.cluster(rows, 3, metric="cosine"))
    assert adjusted_rand(Y[::-1], later.labels["cluster"]) == 1


def test_no_representation_undoes_the_users_scale():
    frame = pd.DataFrame(X * [1, 3, 9], columns=list("abc"))

    def tried(**options):
        return set(kc.cluster(frame, 3, **options).estimator.candidates_["representation"])

    assert tried(weights={"a": 2}) == {"as given"}
    assert {"as given"} < (found := tried(scale="none"))
    assert not found & {"standardised", "ranges"}


@pytest.fixture
def cells():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"batch": pd.Categorical(np.arange(120) % 2)}, pd.Index(NAMES, object))
    counts = sparse.csr_matrix(BASKETS[::-1])
    var = pd.DataFrame(index=pd.Index([f"gene {at}" for at in range(24)], object))
    return anndata.AnnData(counts, obs, var, obsm={"X_pca": X})


def test_anndata_gets_labels_that_line_up_with_obs(cells):
    result = kc.cluster(cells, 3)
    cells.obs["found"] = result.labels["cluster"]
    assert adjusted_rand(Y, cells.obs["found"]) == 1
    assert result.model.n_features == 3
    assert "batch" in set(result.profile["column"])
    assert adjusted_rand(Y[:9], result.model.assign(cells[:9]).table["cluster"]) == 1
    assert adjusted_rand(Y[::-1], kc.cluster(cells, 3, use_rep="X").labels["cluster"]) == 1
    with pytest.raises(ValueError, match=r"it has .?X_pca"):
        kc.cluster(cells, use_rep="X_umap")


@pytest.mark.parametrize(("flags", "classes"), [([], Y), (["--use-rep", "X"], Y[::-1])])
def test_an_h5ad_file(cells, flags, classes, tmp_path):
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    assert main(["cluster", str(path), "-k", "3", *flags, "--out", str(tmp_path / "out")]) == 0
    labels = pd.read_csv(tmp_path / "out" / "labels.csv")
    assert list(labels["obs"]) == NAMES
    assert adjusted_rand(classes, labels["cluster"]) == 1


def test_a_damaged_h5ad_file_is_named(cells, tmp_path):
    (path := tmp_path / "cells.h5ad").write_text("a,b")
    with pytest.raises(ValueError, match="holds no AnnData"):
        kc.read_table(path)


def city_blocks(a, b):
    return np.abs(a - b).sum()


@pytest.mark.parametrize(
    ("metric", "data"),
    [("cosine", X), ("precomputed", D), (city_blocks, X)],
    ids=["name", "D", "f"],
)
def test_a_suggested_call_keeps_the_metric(metric, data):
    compared = kc.compare(data, Y, metric=metric, methods=["K-medoids"], repeats=1)
    report = kc.comparison_report(compared, data, Y)
    call = report.summary["datasets"][0]["commands"][0]["command"]
    names = {"kernelclust": kc, "X": data, "table": data, "city_blocks": city_blocks}
    result = eval(call, names)
    name = getattr(metric, "__name__", metric)
    assert f"by the metric “{name}”" in result.summary["methods"]
    assert eval(result.summary["rerun"], names).summary["method"]["metric"] == name
