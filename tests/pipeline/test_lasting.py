"""Clusters keep their numbers and names."""

import numpy as np
import pandas as pd
import pytest

import kernelclust
from tests.inputs import groups, normal, same_partition

CORNERS = np.array([[0, 0], [12, 0], [0, 12], [12, 12], [40, 40]])


def month(sizes, seed=0):
    """Groups at the corners. An id says which group it was made for."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    table = pd.DataFrame(CORNERS[group] + normal(len(group), 2, seed=seed), columns=["x", "y"])
    ids = [f"={each}-{number}" for each, size in enumerate(sizes) for number in range(size)]
    return table.assign(id=ids, note=normal(len(group), seed=9)), group


def clusters_of(result, group):
    return result.labels["cluster"].groupby(group).agg(lambda each: each.mode()[0]).to_dict()


@pytest.fixture(scope="module")
def first():
    table = month([40, 80, 60])[0]
    return kernelclust.cluster(table, 3, method="K-means", drop=["note"], names={0: "Regulars"})


@pytest.mark.parametrize(
    "method",
    ["K-means", "Gaussian-mixture", "FCM-I", "FCM-II-fs", "K-medoids", "CURE", "BIRCH", "SVC"],
)
def test_clusters_are_numbered_by_size_in_the_labels_the_model_and_the_estimator(method, tmp_path):
    table, group = month([20, 50, 35])
    table = table[["x", "y"]]
    result = kernelclust.cluster(table, 3, method=method, scale="none")
    assert clusters_of(result, group) == {0: 2, 1: 0, 2: 1}
    assert list(result.estimator.predict(table.to_numpy())) == list(result.labels["cluster"])
    kernelclust.save(result.model, tmp_path / "model.kcm")
    again = kernelclust.load(tmp_path / "model.kcm").assign(table).table
    pd.testing.assert_frame_equal(again, result.labels)
    if method in ("K-means", "FCM-I", "K-medoids"):
        np.testing.assert_allclose(result.estimator.cluster_centers_, CORNERS[[1, 2, 0]], atol=1)
    if method == "FCM-I":
        memberships = result.labels.filter(like="membership")
        np.testing.assert_allclose(result.estimator.memberships_, memberships, atol=1e-5)


@pytest.mark.parametrize("saved", [False, True])
def test_numbers_names_and_options_last_and_movers_are_counted(first, saved, tmp_path):
    table, group = month([90, 30, 60], seed=1)
    table.loc[:4, ["x", "y"]] += CORNERS[2]
    first.save(tmp_path / "first")
    result = kernelclust.cluster(table, like=tmp_path / "first" if saved else first)
    assert clusters_of(result, group) == {0: 2, 1: 0, 2: 1}
    assert set(result.labels["cluster_name"][group == 1]) == {"Regulars"}
    assert result.summary["method"]["name"] == "K-means"
    assert [each.name for each in result.model.recipe.used] == ["x", "y"]
    changes = result.summary["changes"]
    assert (changes["n_rows"], changes["kept"]) == (130, 125 / 130)
    assert {"before": 2, "now": 1, "rows": 5} in changes["moves"]
    assert "5 to cluster 1" in result.html


@pytest.mark.parametrize("method", [None, "FCM-I", "Ward", "auto"])
def test_a_new_cluster_gets_a_new_number_and_one_that_is_gone_leaves_its_own(first, method):
    table, group = month([40, 0, 60, 0, 50], seed=2)
    result = kernelclust.cluster(table, like=first, method=method)
    assert clusters_of(result, group) == {0: 2, 2: 1, 4: 3}
    assert "Cluster 3 is new. Cluster 0 is gone." in result.html
    assert "Regulars" not in result.html
    assert list(result.model.predict(table)) == list(result.labels["cluster"])
    assert result.summary["verdict"]["headline"] == "3 stable clusters"


def test_a_cluster_that_moves_as_a_whole_keeps_its_number(first):
    table, group = month([40, 80, 60])
    table.loc[group == 1, "x"] += 25
    assert clusters_of(kernelclust.cluster(table, like=first), group) == {0: 2, 1: 0, 2: 1}


def test_another_number_of_clusters_keeps_what_it_can(first):
    table, group = month([40, 80, 60, 30])
    assert clusters_of(kernelclust.cluster(table, 4, like=first), group) == {0: 2, 1: 0, 2: 1, 3: 3}


def test_ids_that_only_count_the_rows_link_nobody():
    old, group = month([60, 60, 60])
    new = old.sample(frac=1, random_state=0)
    old, new = (table[["x", "y"]].assign(id=range(180)) for table in (old, new))
    earlier = kernelclust.cluster(old, 3, method="K-means")
    result = kernelclust.cluster(new, like=earlier)
    assert (result.summary["changes"]["by_id"], result.summary["changes"]["kept"]) == (False, 1)
    assert same_partition(group, result.labels["cluster"].sort_index())


def test_slices_of_one_blob_stay_where_they_were():
    """Any turn of the slices fits as well, so a fresh fit would move most rows."""
    table = pd.DataFrame(normal(3000, 3)).assign(id=[f"r{number}" for number in range(3000)])
    earlier = kernelclust.cluster(table.sample(frac=0.8, random_state=1), 5, method="K-means")
    later = kernelclust.cluster(table.sample(frac=0.8, random_state=2), like=earlier)
    assert later.summary["changes"]["kept"] > 0.9


def test_a_column_that_was_left_out_may_be_absent(first):
    table, group = month([40, 80, 60])
    result = kernelclust.cluster(table.drop(columns="note"), like=first)
    assert clusters_of(result, group) == {0: 2, 1: 0, 2: 1}


def test_a_wrong_folder_or_number_is_refused(tmp_path):
    table = month([20, 20])[0]
    with pytest.raises(ValueError, match="not the folder of a result"):
        kernelclust.cluster(table, like=tmp_path)
    with pytest.raises(ValueError, match="no cluster 2"):
        kernelclust.cluster(table, 2, method="K-means", names={2: "VIP"})


def test_a_method_whose_init_takes_no_centres_can_follow_an_earlier_result():
    X = normal(90, 2) + 10 * groups(3, 30)[:, None]
    earlier = kernelclust.cluster(X, 3, method="K-means")
    later = kernelclust.cluster(X, 3, method="Divisive", like=earlier)
    assert later.labels["cluster"].equals(earlier.labels["cluster"])


@pytest.mark.parametrize("columns", [pd.Index(["x", "y"]), {"x", "y"}], ids=["index", "set"])
def test_columns_in_any_collection_are_taken_over(columns):
    table = month([20, 30])[0]
    earlier = kernelclust.cluster(table, 2, method="K-means", columns=columns)
    later = kernelclust.cluster(table, like=earlier)
    assert later.labels.equals(earlier.labels)
    assert "matched to those of an earlier result" in later.summary["methods"]
