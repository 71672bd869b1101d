import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from kernelclust import AutoCluster, load, save
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal, rings, same_partition

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TOUCHING = normal(300, 2) + [4, 0] * groups(2, 150)[:, None]
UNIFORM = np.random.default_rng(1).random(600)
CASES = {
    "blobs": (BLOBS, groups(2, 40)),
    "rings": (RINGS, groups(2, 200)),
    "moons": make_moons(300, noise=0.05, random_state=0),
    "wide": (WIDE_BLOBS, groups(3, 30)),
    "faint and wide": (normal(150, 200) + normal(5, 200, seed=1)[groups(5, 30)], groups(5, 30)),
    "very wide": (normal(45, 3000) + 0.35 * normal(3, 3000, seed=1)[groups(3, 15)], groups(3, 15)),
    "twenty": (normal(600, 60) + 5 * normal(20, 60, seed=1)[groups(20, 30)], groups(20, 30)),
    "one column": (BLOBS[:, :1], groups(2, 40)),
    "thin lines": (np.c_[UNIFORM * 10, groups(3, 200) + 0.03 * normal(600)], groups(3, 200)),
    "repeated rows": (np.repeat(BLOBS, 20, axis=0), groups(2, 800)),
    "three points": (np.repeat(normal(3, 2), 20, axis=0), groups(3, 20)),
}


@parametrize_with_checks(
    [AutoCluster(3)],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{kind}_data": "random starts, as in KMeans"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("k_given", [True, False])
def test_finds_the_groups(case, k_given):
    X, truth = CASES[case]
    model = AutoCluster(truth.max() + 1 if k_given else None).fit(X)
    assert same_partition(truth, model.labels_)
    assert model.n_clusters_ == truth.max() + 1
    assert np.array_equal(model.predict(X), model.labels_)


def test_one_long_blob_is_one_cluster():
    model = AutoCluster().fit(normal(150, 20) * np.r_[10, np.ones(19)])
    assert model.n_clusters_ == 1
    assert not model.labels_.any()
    assert model.structure_.verdict == "no evidence of clusters"
    assert model.alternatives_["n_clusters"][0] == 1
    assert model.alternatives_["n_clusters"][1] > 1


def test_a_dominant_cluster_is_not_cut_up():
    truth = np.repeat([0, 1], [680, 20])
    labels = AutoCluster().fit_predict(normal(700, 2) + [7, 0] * truth[:, None])
    assert adjusted_rand_score(truth, labels) > 0.95


@pytest.mark.parametrize("sizes", [(1000, 30, 10), (20_000, 100, 100)])
@pytest.mark.parametrize("n_clusters", [3, None])
def test_small_far_groups_beside_a_large_one(sizes, n_clusters):
    truth = np.repeat([0, 1, 2], sizes)
    X = normal(len(truth), 2) + [30, 0] * truth[:, None]
    assert adjusted_rand_score(truth, AutoCluster(n_clusters).fit_predict(X)) > 0.98


def test_groups_within_groups_show_both_answers():
    pairs = np.array([[0, 0], [0, 7], [60, 0], [60, 7], [30, 60], [30, 67]])
    model = AutoCluster().fit(normal(360, 2) + pairs[groups(6, 60)])
    assert {3, 6} <= set(model.alternatives_["n_clusters"][:4])


def test_candidates_are_ranked_with_their_evidence():
    model = AutoCluster(2).fit(RINGS)
    table = model.candidates_
    assert table["score"].is_monotonic_decreasing
    assert table["vote"].sum() == pytest.approx(1)
    assert table["method"][0] == model.method_
    assert model.alternatives_["dip"][0] > 0.7
    assert table.query("method == 'K-means'")["vote"].sum() < 0.01
    assert same_partition(model.labels_, clone(model.winner_).fit_predict(RINGS))


def test_gaps_from_coded_categories_do_not_win():
    truth = groups(2, 200)
    unrelated = np.random.default_rng(1).integers(2, size=400)
    X = np.c_[normal(400, 3) + 2.5 * truth[:, None], unrelated]
    labels = AutoCluster(2).fit_predict(X / X.std(axis=0))
    assert adjusted_rand_score(truth, labels) > 0.8


def test_unrelated_categories_are_one_cluster():
    category = np.random.default_rng(1).integers(3, size=300)
    X = np.c_[normal(300, 4), np.eye(3)[category], normal(300, seed=2) > 0]
    assert AutoCluster().fit(X).n_clusters_ == 1


def test_categories_that_go_together_mark_groups():
    truth = groups(2, 150)
    answers = (normal(300, 6) + 2 * truth[:, None] > 1).astype(float)
    assert adjusted_rand_score(truth, AutoCluster().fit_predict(answers)) > 0.6


def test_confidence_is_lower_on_the_border():
    model = AutoCluster(2).fit(TOUCHING)
    from_border = abs(TOUCHING[:, 0] - 2)
    assert model.confidence_[from_border < 0.3].mean() < 0.85
    assert model.confidence_[from_border > 1.5].mean() > 0.95
    assert np.array_equal(model.predict_confidence(TOUCHING), model.confidence_)


def test_a_saved_model_labels_fresh_rings(tmp_path):
    model = AutoCluster(2).fit(RINGS)
    save(model, tmp_path / "model.kcm")
    assert np.array_equal(
        load(tmp_path / "model.kcm").predictor.labels(rings(seed=1)), model.labels_
    )


@pytest.mark.parametrize("n_clusters", [3, None])
def test_a_far_outlier_never_joins_the_blobs(n_clusters):
    labels = AutoCluster(n_clusters).fit_predict(np.r_[BLOBS, [[1e6, 1e6]]])
    assert not set(labels[:40]) & set(labels[40:80])


@pytest.mark.parametrize(
    "change",
    [lambda X: X * 1e8, lambda X: X * 1e-8, lambda X: X + 1e9, np.fliplr, sparse.csr_array],
    ids=["large", "small", "offset", "column order", "sparse"],
)
def test_labels_ignore_how_the_rows_are_written(change):
    expected = AutoCluster().fit_predict(TOUCHING)
    assert np.array_equal(AutoCluster().fit_predict(change(TOUCHING)), expected)


def test_thread_count_changes_nothing():
    with threadpool_limits(1):
        one = AutoCluster(3).fit(TOUCHING)
    with threadpool_limits(2):
        two = AutoCluster(3).fit(TOUCHING)
    assert one.candidates_.equals(two.candidates_)
    assert np.array_equal(one.labels_, two.labels_)


def test_a_weight_of_zero_drops_the_row():
    weights = np.r_[np.ones(300), np.zeros(80)]
    labels = AutoCluster(2).fit(np.r_[TOUCHING, BLOBS + 50], sample_weight=weights).labels_
    assert np.array_equal(labels[:300], AutoCluster(2).fit_predict(TOUCHING))


def test_a_choice_on_a_sample_reaches_all_rows():
    assert same_partition(groups(2, 10_000), AutoCluster(2).fit_predict(rings(20_000)))


def test_a_small_far_group_survives_sampling():
    truth = np.r_[groups(2, 30_000), np.full(5, 2)]
    X = normal(len(truth), 2) + np.array([0, 12, 300])[truth, None]
    assert same_partition(truth, AutoCluster(3).fit_predict(X))


@pytest.mark.parametrize("n_rows", [1, 2, 3, 5])
def test_very_few_rows(n_rows):
    X = normal(n_rows, 2)
    assert AutoCluster().fit(X).n_clusters_ == 1
    assert sorted(AutoCluster(n_rows).fit_predict(X)) == list(range(n_rows))


def test_equal_rows_are_one_cluster():
    assert AutoCluster().fit(np.ones((50, 3))).n_clusters_ == 1


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (AutoCluster(5), "3 distinct rows"),
        (AutoCluster(0), "n_clusters must be"),
        (AutoCluster(methods="k-means"), "list of names"),
        (AutoCluster(methods=["magic"]), "'magic'"),
    ],
)
def test_refusals_name_the_cause(model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(CASES["three points"][0])
