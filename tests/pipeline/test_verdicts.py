"""A verdict says only what is true of the table, of each cluster and of the choice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_wine, make_circles, make_moons

import kernelclust
from kernelclust import cluster
from kernelclust.pipeline import _checks
from kernelclust.selection import _auto_cluster
from kernelclust.selection._separation import separated


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def kmeans(X, k):
    return KMeans(k, n_init=2, random_state=0).fit_predict(X)


def words(summary):
    return " ".join([summary["verdict"]["headline"], *summary["verdict"]["reasons"]])


@pytest.mark.parametrize("shape", [(60, 500), (200, 200), (500, 2), (500, 30), (3000, 12)])
@pytest.mark.parametrize("k", [2, 3, 9])
def test_no_cut_through_one_gaussian_is_separated(shape, k):
    X = normal(*shape)
    assert not any(separated(X, kmeans(X, k)).values())


def test_groups_of_any_shape_and_size_are_separated():
    y = np.arange(1000) % 5
    rare = np.arange(506) // 500
    for X, labels in [
        make_moons(300, noise=0.08, random_state=0),
        make_circles(400, noise=0.05, factor=0.5, random_state=0),
        (normal(1000, 50) + 4 * np.eye(5, 50)[y], y),
        (normal(506, 3) + 30 * rare[:, None], rare),
    ]:
        assert set(separated(X, labels).values()) == {True}


def test_a_core_is_not_separated_from_its_own_tail_nor_by_calling_a_border_noise():
    X = normal(2000, 2)
    assert not any(separated(X, (np.linalg.norm(X, axis=1) > 2) * 1).values())
    assert not any(separated(X, np.where(abs(X[:, 0]) < 0.5, -1, X[:, 0] > 0)).values())


def test_each_cluster_says_whether_it_is_separated():
    X = np.r_[normal(600, 2) * [4, 1], normal(300, 2, seed=1) + np.array([0, 20])]
    result = cluster(X, 3, method="K-means", scale="none")
    round_one = result.labels["cluster"].iloc[-1]
    assert [card["cluster"] for card in result.summary["clusters"] if card["separated"]] == [
        round_one
    ]
    assert result.summary["verdict"]["headline"] == "3 stable clusters, 1 of them separated"
    assert result.summary["verdict"]["level"] == "mixed"
    assert result.html.count(">not separated<") == 2


def test_time_courses_sliced_by_level_are_reproducible_segments_and_not_red():
    X = 3 * normal(600, 1) + normal(600, 8, seed=1)
    summary = cluster(X, 3, method="FCM-I").summary
    assert summary["verdict"]["headline"] == "No evidence of clusters, but 3 reproducible segments"
    assert summary["verdict"]["level"] == "mixed"
    assert summary["rows"]["core"] > 300


def test_overlapping_classes_are_given_but_not_called_separated():
    X, y = load_breast_cancer(return_X_y=True)
    result = cluster(X, 2)
    assert kernelclust.metrics.adjusted_rand(y, result.labels["cluster"].to_numpy(int)) > 0.65
    assert "No cluster is separated" in words(result.summary)
    assert "2 reproducible segments" in words(result.summary)


def test_few_rows_are_too_few_to_tell():
    verdict = cluster(normal(38, 300), 2, method="K-means").summary["verdict"]
    assert verdict["headline"].startswith("Too few rows to tell")


def one_group(kind):
    rng = np.random.default_rng(0)
    if kind == "categories":
        return pd.DataFrame(rng.choice(list("abc"), (600, 5)), columns=list("vwxyz"))
    if kind == "items":
        return (normal(600, 1) + normal(600, 10, seed=1) > 0) * 1
    return np.where(rng.random((1000, 2)) < [0.4, 0], np.nan, normal(1000, 2, seed=1))


@pytest.mark.parametrize("kind", ["categories", "items", "missing values"])
def test_codes_and_filled_values_are_no_evidence(kind):
    summary = cluster(one_group(kind), 3, method="K-means").summary
    assert summary["verdict"]["headline"].startswith("No evidence of clusters")
    assert not any(card["separated"] for card in summary["clusters"])


def test_classes_are_not_called_dips():
    chances = np.array([[0.15] * 8, [0.85] * 4 + [0.15] * 4, [0.85] * 8])[np.arange(600) % 3]
    result = cluster((np.random.default_rng(0).random((600, 8)) < chances) * 1, 3, method="K-means")
    assert result.summary["structure"]["evidence"] == "classes"
    assert "dip" not in words(result.summary)


def test_a_table_has_one_verdict_and_is_tested_once(monkeypatch):
    X, sizes = normal(120, 2) + np.outer(np.arange(120) % 2, [4, 0]), []

    def counted(rows, *arguments, **options):
        sizes.append(len(rows))
        return kernelclust.structure_test(rows, *arguments, **options)

    for module in (_checks, _auto_cluster):
        monkeypatch.setattr(module, "structure_test", counted)
    chosen, given = cluster(X).summary, cluster(X, 4, method="Ward").summary
    assert sizes.count(len(X)) == 2
    assert 0.001 < chosen["structure"]["p_value"] < 1  # so that it depends on the draws
    assert chosen["structure"] == given["structure"]
    assert chosen["verdict"]["reasons"][0] == given["verdict"]["reasons"][0]


def test_the_report_says_when_the_number_of_clusters_is_in_doubt():
    summary = cluster(load_wine().data[9:]).summary
    assert set(summary["checks"]["choice"]["n_clusters"]) == {2, 3}
    assert "it also gave" in words(summary)
    clear = cluster(normal(150, 2) + 12 * np.eye(3, 2)[np.arange(150) % 3]).summary
    assert (clear["verdict"]["level"], clear["verdict"]["headline"]) == (
        "good",
        "3 stable clusters",
    )
    assert "The whole choice comes back" in words(clear)


def compared(X, y=None):
    result = kernelclust.compare(X, y, methods=["K-means", "Ward"], repeats=2)
    return result, kernelclust.comparison_report(result, X, y)


def test_compare_says_when_there_are_no_clusters():
    _, report = compared(normal(300, 3))
    assert report.summary["verdict"]["headline"] == "No evidence of clusters"


def test_compare_says_when_all_methods_are_near_chance():
    X = normal(200, 2) + np.outer(np.arange(200) % 2, [9, 0])
    verdict = compared(X, np.arange(200) // 100)[1].summary["verdict"]
    assert (verdict["level"], verdict["headline"]) == ("none", "Every method is near chance")


def test_compare_leads_with_the_winner_without_labels():
    X, y = make_moons(200, noise=0.05, random_state=0)
    result, _ = compared(X, y)
    table = result.table
    table["free_rank"], table["free_within_noise"] = [2, 1], [False, True]
    report = kernelclust.comparison_report(result, X, y)
    assert report.summary["verdict"]["headline"] == f"{table['method'][1]} does best"
    assert str(report).index("Tuned without the labels") < str(report).index("Tuned on the labels")
