import math

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score

from kernelclust import metrics
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal

INTERNAL = [name for name, index in metrics.INDEXES.items() if index.kind == "internal"]


def is_better(name, score, rival):
    return score > rival if metrics.INDEXES[name].higher_is_better else score < rival


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("labels", [groups(3, 30), np.arange(90) % 7])
def test_scatter_indexes_agree_with_scikit_learn(container, labels):
    X = np.maximum(WIDE_BLOBS, 0)
    assert metrics.calinski_harabasz(container(X), labels) == pytest.approx(
        calinski_harabasz_score(X, labels)
    )
    assert metrics.davies_bouldin(container(X), labels) == pytest.approx(
        davies_bouldin_score(X, labels)
    )


@pytest.mark.parametrize("name", INTERNAL)
def test_offset_units_and_column_order_change_nothing(name):
    index, labels = getattr(metrics, name), np.roll(groups(2, 40), 3)
    expected = pytest.approx(index(BLOBS, labels), rel=1e-6)
    for X in (BLOBS + 1e9, BLOBS * 1e8, BLOBS * 1e-8, BLOBS[:, ::-1]):
        before = X.copy()
        assert index(X, labels) == expected
        assert np.array_equal(X, before)


@pytest.mark.parametrize("n_columns", [1, 2, 10])
def test_calling_most_rows_noise_loses_on_every_index(n_columns):
    truth = np.r_[groups(2, 425), [-1] * 150]
    spread = normal(850, n_columns)
    background = np.random.default_rng(1).uniform(-5, 15, (150, n_columns))
    X = np.r_[spread + 10 * truth[:850, None], background]
    rival = np.full(1000, -1)
    cores = np.argsort(np.linalg.norm(spread, axis=1))[:100]
    rival[cores] = truth[cores]

    for honest in (truth, (X.mean(axis=1) > 5).astype(int)):
        ours, theirs = metrics.internal_indexes(X, [honest, rival])
        ours |= metrics.external_indexes(truth, honest)
        theirs |= metrics.external_indexes(truth, rival)
        assert theirs["coverage"] == pytest.approx(0.1)
        for name in ours.keys() - {"coverage"}:
            assert is_better(name, ours[name], theirs[name]), name


def test_only_the_graph_index_prefers_rings_to_halves():
    rings, halves = metrics.internal_indexes(RINGS, [groups(2, 200), RINGS[:, 0] > 0])
    assert rings["neighbour_separation"] == 1 > halves["neighbour_separation"]
    assert rings["silhouette"] < halves["silhouette"]


@pytest.mark.parametrize("n_clusters", [2, 8])
def test_random_labels_have_no_separation(n_clusters):
    labels = np.random.default_rng(1).integers(n_clusters, size=2000)
    assert metrics.neighbour_separation(normal(2000, 2), labels) == pytest.approx(0, abs=0.03)


def test_shared_work_gives_the_same_scores_and_none_for_one_cluster():
    labels = np.r_[[-1] * 5, groups(3, 25)]
    constant, scores, all_noise = metrics.internal_indexes(BLOBS, [[4] * 80, labels, [-1] * 80])
    alone = {name: getattr(metrics, name)(BLOBS, labels) for name in INTERNAL}
    assert scores == pytest.approx(alone | {"coverage": 75 / 80})
    assert constant == dict.fromkeys(INTERNAL) | {"coverage": 1}
    assert all_noise == dict.fromkeys(INTERNAL) | {"coverage": 0}


def test_sampled_scores_are_near_the_exact_ones():
    labels = groups(3, 1000)
    X = normal(3000, 2) + 3 * labels[:, None]
    [exact] = metrics.internal_indexes(X, [labels])
    assert metrics.internal_indexes(X, [labels], sample_size=600) == [
        pytest.approx(exact, abs=0.04)
    ]


@pytest.mark.parametrize("name", INTERNAL)
def test_one_cluster_is_refused(name):
    with pytest.raises(ValueError, match="at least 2 clusters"):
        getattr(metrics, name)(BLOBS, groups(2, 40) - 1)


def test_degenerate_scatter_gets_the_limiting_score():
    labels = groups(2, 2)
    assert metrics.davies_bouldin([[-1], [1], [-2], [2]], labels) == math.inf
    assert metrics.calinski_harabasz([[-1], [1], [-2], [2]], labels) == 0
    assert metrics.davies_bouldin([[0], [0], [1], [1]], labels) == 0
    assert metrics.calinski_harabasz([[0], [0], [1], [1]], labels) == math.inf


def test_neighbour_separation_sees_past_copies_of_a_row():
    X = np.repeat(normal(100, 2) + 10 * groups(2, 50)[:, None], 20, axis=0)
    by_chance = np.repeat(np.arange(100) % 2, 20)
    assert metrics.neighbour_separation(X, groups(2, 1000)) == pytest.approx(1)
    assert metrics.neighbour_separation(X, by_chance) < 0.3
    assert metrics.neighbour_separation(X, np.arange(2000) % 2) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("name", INTERNAL)
@pytest.mark.parametrize(("unit", "cause"), [(1e200, "too large"), (1e-200, "too small")])
def test_rows_that_cannot_be_squared_are_refused(name, unit, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(metrics, name)(BLOBS * unit, groups(2, 40))
