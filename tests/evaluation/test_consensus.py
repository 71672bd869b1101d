import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.exceptions import FitFailedWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernelclust import ConsensusClustering, consensus, load, metrics, save
from kernelclust.evaluation._consensus import CUTS
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal, rings, same_partition

each_method = pytest.mark.parametrize("method", CUTS)


def corrupted(truth, n_partitions, share):
    """Copies of `truth`, each with its clusters renamed and a share of its labels redrawn."""
    rng, k = np.random.default_rng(0), truth.max() + 1
    for _ in range(n_partitions):
        wrong = rng.random(len(truth)) < share
        yield rng.permutation(k)[np.where(wrong, rng.integers(k, size=len(truth)), truth)]


@each_method
def test_consensus_is_better_than_every_partition(method):
    truth = groups(4, 100)
    partitions = list(corrupted(truth, 25, 0.3))
    assert max(metrics.adjusted_rand(truth, labels) for labels in partitions) < 0.65
    assert same_partition(truth, consensus(partitions, method=method).labels)


@each_method
def test_partitions_may_differ_in_type_and_number_of_clusters(method):
    table = pd.DataFrame(
        {
            "words": list("aaabbbccc"),
            "fine": [0, 0, 1, 2, 2, 2, 3, 3, 3],
            "coarse": [5] * 6 + [9] * 3,
        }
    )
    assert consensus(table, 3, method=method).labels.tolist() == groups(3, 3).tolist()


@each_method
def test_the_matrix_is_divided_by_the_times_sampled_together(method):
    rng = np.random.default_rng(0)
    truth = rng.permutation(groups(2, 20))
    partitions = np.full((3, 40), np.nan)
    for labels, right in zip(partitions, corrupted(truth, 3, 0.2), strict=True):
        half = rng.choice(40, 20, replace=False)
        labels[half] = right[half]

    expected = np.eye(40)
    for a, b in itertools.permutations(range(40), 2):
        both = partitions[:, [a, b]][~np.isnan(partitions[:, [a, b]]).any(axis=1)]
        expected[a, b] = np.mean(both[:, 0] == both[:, 1]) if len(both) else 0
    result = consensus(partitions, 2, method=method)
    assert np.array_equal(result.matrix(), expected)
    assert np.array_equal(result.matrix([5, 3]), expected[np.ix_([5, 3], [5, 3])])
    assert np.array_equal(result.labels == -1, np.isnan(partitions).all(axis=0))


def test_confidence_is_the_share_of_the_mean_coassociation():
    result = consensus(corrupted(groups(3, 30), 20, 0.2), 3)
    means = np.array([result.matrix()[:, result.labels == c].mean(axis=1) for c in range(3)])
    assert result.confidence == pytest.approx(means.max(axis=0) / means.sum(axis=0))


@each_method
def test_noise_is_together_with_nothing_and_a_majority_keeps_it(method):
    partitions = [[0, 0, 1, 1, -1, -1], [0, 0, 1, 1, -1, 1], [0, 0, 1, 1, 0, 1]]
    result = consensus(partitions, 2, method=method)
    assert result.labels.tolist() == [0, 0, 1, 1, -1, 1]
    assert result.confidence == pytest.approx([1, 1, 1, 1, 0, 2 / 3])
    assert result.matrix()[4, 5] == 0


@each_method
def test_many_rows_need_little_memory_and_keep_a_rare_cluster(method):
    truth = np.r_[groups(2, 100_000), [2, 2]]
    tracemalloc.start()
    result = consensus([truth] * 20, 3, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert same_partition(truth, result.labels)
    assert peak < 100e6  # a rows x rows matrix would take 320 GB
    with pytest.raises(ValueError, match="at most 20,000 rows"):
        result.matrix()


@pytest.mark.parametrize("k", [126, 127, 128, 300])
def test_narrow_codes_hold_every_cluster(k):
    assert same_partition(
        groups(k, 2), consensus([groups(k, 2)] * 2, method="coassociation").labels
    )


@pytest.mark.parametrize(
    ("partitions", "options", "cause"),
    [
        ([], {}, "got 0"),
        ([[0, 1], [0, 1, 1]], {}, r"lengths \[2, 3\]"),
        ([0, 1, 1], {}, "one label per row"),
        ([[-1, -1]], {}, "every row noise"),
        ([[0, 0, 1, 1]], {"n_clusters": 3}, "only 2 group"),
        ([[0, 1]], {"n_clusters": 0}, "n_clusters"),
        ([[0, 1]], {"method": "vote"}, "bipartite"),
    ],
)
def test_bad_partitions_are_refused(partitions, options, cause):
    with pytest.raises(ValueError, match=cause):
        consensus(partitions, **options)


@parametrize_with_checks([ConsensusClustering(3, n_partitions=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "X", [WIDE_BLOBS, WIDE_BLOBS * 1e-8, WIDE_BLOBS + 1e9, sparse.csr_matrix(WIDE_BLOBS)]
)
def test_defaults_find_clear_groups_without_keeping_rows(X):
    model = ConsensusClustering(3, random_state=0).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == groups(3, 30).tolist()
    assert model.confidence_.min() == 1
    assert not model.predictor_.holds_rows


@each_method
def test_a_large_cluster_stays_whole_beside_small_ones(method):
    truth = np.repeat(range(4), [1000, 100, 15, 5])
    X = normal(len(truth), 5) + 8 * normal(4, 5, seed=2)[truth]
    model = ConsensusClustering(4, method=method, random_state=0)
    assert same_partition(truth, model.fit_predict(X))


@each_method
@pytest.mark.parametrize("seed", [0, 6, 24])
def test_a_far_outlier_neither_merges_nor_splits_the_blobs(method, seed):
    model = ConsensusClustering(3, method=method, random_state=seed)
    assert model.fit_predict(np.r_[BLOBS, [[1e6, 1e6]]]).tolist() == [*groups(2, 40), 2]


def test_a_saved_model_predicts_the_same(tmp_path):
    X, new_rows = normal(100, 3), normal(50, 3, seed=1)
    model = ConsensusClustering(3, n_partitions=5, random_state=0).fit(X)
    save(model, tmp_path / "model")
    assert np.array_equal(load(tmp_path / "model").predict(new_rows), model.predict(new_rows))


def test_the_number_of_clusters_can_be_left_open():
    assert ConsensusClustering(random_state=0).fit(WIDE_BLOBS).n_clusters_ == 3


@each_method
def test_fine_pieces_add_up_to_rings(method):
    model = ConsensusClustering(2, estimators=KMeans(20), method=method, random_state=0).fit(RINGS)
    assert same_partition(groups(2, 200), model.labels_)
    assert np.array_equal(model.predict(rings(seed=1)), model.labels_)


@pytest.mark.parametrize("perturbation", ["subsample", "projection"])
def test_any_clusterers_can_take_turns(perturbation):
    estimators = [DBSCAN(3), AgglomerativeClustering(), make_pipeline(StandardScaler(), KMeans(2))]
    model = ConsensusClustering(
        estimators=estimators, n_partitions=9, perturbation=perturbation, random_state=0
    ).fit(BLOBS)
    assert same_partition(groups(2, 40), model.labels_)
    assert np.array_equal(model.predict(BLOBS), model.labels_)
    assert model.partitions_.shape == (9, 80)


def test_border_rows_are_less_certain():
    X = normal(400, 2) + [4, 0] * groups(2, 200)[:, None]
    models = [ConsensusClustering(2, max_rows=150, random_state=seed).fit(X) for seed in range(5)]
    confidence, model = np.mean([model.confidence_ for model in models], axis=0), models[0]
    from_border = abs(X[:, 0] - 2)
    assert confidence[from_border < 0.4].mean() < 0.85
    assert confidence[from_border > 2].mean() > 0.95
    together = (model.partitions_[:, :, None] == model.partitions_[:, None]).mean(axis=0)
    assert model.consensus_matrix() == pytest.approx(together)


def test_the_number_of_workers_changes_nothing():
    X = normal(300, 3)
    one, two = (ConsensusClustering(4, random_state=0, n_jobs=n).fit(X) for n in (1, 2))
    assert np.array_equal(one.labels_, two.labels_)
    assert np.array_equal(one.confidence_, two.confidence_)


def test_a_failing_estimator_costs_only_its_own_partitions():
    model = ConsensusClustering(2, estimators=[KMeans(2), KMeans(500)], n_partitions=6)
    with pytest.warns(FitFailedWarning, match="3 of 6"):
        assert same_partition(groups(2, 40), model.fit_predict(BLOBS))


def test_too_many_clusters_are_refused_with_the_number_of_distinct_rows():
    with pytest.raises(ValueError, match="3 distinct"):
        ConsensusClustering(5).fit(np.repeat(normal(3, 2), 20, axis=0))
