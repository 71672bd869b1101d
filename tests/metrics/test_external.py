import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import metrics as sklearn_metrics

from kernelclust import metrics
from tests.inputs import groups


def related_labels(n_rows, n_classes, n_clusters):
    rng = np.random.default_rng(n_rows)
    truth = rng.integers(n_classes, size=n_rows)
    random = rng.integers(n_clusters, size=n_rows)
    return truth, np.where(rng.random(n_rows) < 0.6, truth % n_clusters, random)


@pytest.mark.parametrize("shape", [(7, 2, 3), (150, 3, 3), (2000, 900, 700), (200_000, 4, 6)])
def test_indexes_agree_with_scikit_learn_and_scipy(shape):
    truth, labels = related_labels(*shape)
    table = sklearn_metrics.cluster.contingency_matrix(truth, labels)
    information = sklearn_metrics.mutual_info_score(truth, labels)
    matched = table[linear_sum_assignment(table, maximize=True)].sum()
    expected = {
        "misclassifications": len(truth) - table.max(axis=0).sum(),
        "accuracy": table.max(axis=0).sum() / len(truth),
        "one_to_one_accuracy": matched / len(truth),
        "conditional_entropy": sklearn_metrics.mutual_info_score(truth, truth) - information,
        "normalized_mutual_information": sklearn_metrics.normalized_mutual_info_score(
            truth, labels, average_method="geometric"
        ),
        "adjusted_mutual_information": sklearn_metrics.adjusted_mutual_info_score(truth, labels),
        "adjusted_rand": sklearn_metrics.adjusted_rand_score(truth, labels),
    }
    found = metrics.external_indexes(truth, labels)
    assert found == pytest.approx(expected | {"coverage": 1}, abs=1e-10)
    assert np.array_equal(metrics.confusion_matrix(truth, labels), table)
    for name in expected.keys() - {"one_to_one_accuracy"}:
        assert getattr(metrics, name)(truth, labels) == found[name]


def test_a_split_class_costs_nothing_unless_the_match_is_one_to_one():
    truth, labels = groups(2, 4), [0, 0, 0, 1, 2, 2, 2, 2]
    assert metrics.misclassifications(truth, labels) == 0
    assert metrics.misclassifications(truth, labels, one_to_one=True) == 1
    assert metrics.accuracy(truth, labels, one_to_one=True) == 7 / 8


@pytest.mark.parametrize(
    "truth",
    [
        list("aabbbc"),
        [-1, -1, 1, 1, 1, 10**15],
        [0.5, 0.5, 1.5, 1.5, 1.5, 2.5],
        [1, 1, "1", "1", "1", "x"],
        pd.Series(list("zzyyyx"), dtype="category", index=range(6, 0, -1)),
        pd.DataFrame({"class": list("aabbbc")}),
        np.array([1, 1, 2, 2, 2, 3], dtype="datetime64[D]"),
    ],
)
def test_labels_may_be_of_any_type(truth):
    plain, other = [0, 0, 1, 1, 1, 2], [0, 0, 0, 1, 1, 1]
    expected = metrics.external_indexes(plain, other)
    assert metrics.external_indexes(truth, other) == pytest.approx(expected)
    assert metrics.adjusted_rand(plain, truth) == 1


@pytest.mark.parametrize(
    ("truth", "labels", "score"),
    [([0] * 4, [7] * 4, 1), (range(4), range(4), 1), ([0], [1], 1), ([0, 0, 1, 1], [0] * 4, 0)],
)
def test_trivial_partitions_have_a_score(truth, labels, score):
    assert metrics.adjusted_rand(truth, labels) == score
    assert metrics.normalized_mutual_information(truth, labels) == score
    assert metrics.adjusted_mutual_information(truth, labels) == score


def test_a_cluster_per_row_needs_no_square_table():
    rows = np.arange(60_000)
    found = metrics.external_indexes(rows // 2, rows)
    assert found["one_to_one_accuracy"] == 0.5
    assert found["adjusted_mutual_information"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("truth", "labels", "cause"),
    [
        ([0, 1], [0, 1, 1], "2 true classes for 3 labels"),
        ([], [], "one label per row"),
        ([0, 1], np.eye(2), "one label per row"),
        ([0, np.nan], [0, 1], "truth has 1 missing"),
        (["a", np.nan], [0, 1], "position 1"),
        ([0, 1], [None, "a"], "labels has 1 missing"),
    ],
)
def test_bad_labels_are_refused(truth, labels, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.adjusted_rand(truth, labels)


def test_an_unknown_index_is_refused():
    with pytest.raises(ValueError, match="adjusted_rand"):
        metrics.external_indexes([0, 1], [0, 1], ["rand"])


@pytest.mark.parametrize(
    ("truth", "labels"),
    [([0, 0, 0, 1, 1, 1], [0, 0, 0, 1, 1, 1]), ([0, 0, 1, 1, 2, 2], [0, 0, 1, 2, 2, 1])],
)
def test_the_p_value_is_near_the_one_from_every_permutation(truth, labels):
    observed = metrics.conditional_entropy(truth, labels)
    exact = np.mean(
        [
            metrics.conditional_entropy(truth, shuffled) <= observed + 1e-12
            for shuffled in set(itertools.permutations(labels))
        ]
    )
    error = math.sqrt(exact * (1 - exact) / 999)
    assert metrics.permutation_p_value(truth, labels) == pytest.approx(exact, abs=4 * error)


def test_the_p_value_is_never_zero_and_one_cluster_is_no_evidence():
    assert metrics.permutation_p_value(groups(3, 50), groups(3, 50), n_permutations=99) == 0.01
    assert metrics.permutation_p_value(groups(3, 50), np.zeros(150), n_permutations=99) == 1
