"""Consensus over a range of k, and the fuzzy indexes in a comparison."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs

import kernelclust as kc
from kernelclust import metrics

# Two pairs of groups, so that 2 is as stable as 4.
X, Y = make_blobs(200, centers=[[0, 0], [0, 9], [30, 0], [30, 9]], random_state=0)


@pytest.mark.parametrize("estimators", [None, AgglomerativeClustering()])
def test_a_range_gives_the_finest_unambiguous_count(estimators):
    model = kc.ConsensusClustering(range(2, 7), estimators=estimators, random_state=0).fit(X)
    assert model.n_clusters_ == 4
    assert metrics.adjusted_rand(Y, model.labels_) == 1
    assert list(model.pac_.index) == [2, 3, 4, 5, 6]
    assert model.pac_[2] == model.pac_[4] == 0 < model.pac_[5]
    np.testing.assert_array_equal(kc.plots.pac(model).lines[0].get_ydata(), model.pac_)


def test_bad_ranges_are_refused():
    with pytest.raises(ValueError, match="from 2"):
        kc.ConsensusClustering(range(1, 5)).fit(X)
    with pytest.raises(ValueError, match="takes no number of clusters"):
        kc.ConsensusClustering(range(2, 5), estimators=DBSCAN()).fit(X)
    with pytest.raises(ValueError, match="with a range"):
        kc.plots.pac(kc.ConsensusClustering(2, n_partitions=3).fit(X))


def test_compare_reports_the_fuzzy_indexes():
    methods = {"fuzzy": ("FCM-I", {"m": [2.0]}), "hard": "K-means"}
    table = kc.compare(X, methods=methods, n_clusters=4, repeats=5).table.set_index("method")
    shares = kc.FuzzyCMeans(4, m=2.0, random_state=0).fit(X).memberships_
    expected = {
        "partition_coefficient": metrics.partition_coefficient(shares),
        "partition_entropy": metrics.partition_entropy(shares),
        "xie_beni": metrics.xie_beni(X, shares),
        "fuzzy_silhouette": metrics.fuzzy_silhouette(X, shares),
    }
    assert table.loc["fuzzy", list(expected)].to_dict() == pytest.approx(expected, rel=1e-2)
    assert table.loc["hard", list(expected)].isna().all()
