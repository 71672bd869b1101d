import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from kernelclust import datasets, metrics
from tests.inputs import BLOBS, groups, normal

IRIS, _ = datasets.load("iris")

# R, e1071 1.7-13: f <- cmeans(x, x[c(1, 51, 101), ], m = m, control = list(reltol = 1e-16)),
# then f$centers and fclustIndex(f, x).
E1071 = {
    2.0: {
        "centres": [
            [5.00356136806634, 3.40303566755965, 1.48500156412452, 0.251541074735355],
            [5.88919979011280, 2.76123495065813, 4.36425512771088, 1.397446546644614],
            [6.77511899093587, 3.05243091444911, 5.64691442544767, 2.053608512298077],
        ],
        "xb": 0.000914053895162068,
        "pc": 0.783195621704121,
        "pe": 0.395926958676976,
    },
    1.5: {
        "centres": [
            [5.00597556198264, 3.41018001534428, 1.47700272121583, 0.249919254566576],
            [5.88894736308401, 2.74863204104813, 4.37783137284478, 1.414499465706760],
            [6.82738272153600, 3.06618772922124, 5.70588200383260, 2.066847990186921],
        ],
        "xb": 0.00104373058165992,
        "pc": 0.918980856861993,
        "pe": 0.145958874664135,
    },
}


def iris_memberships(m):
    closeness = cdist(IRIS, E1071[m]["centres"]) ** (-2 / (m - 1))
    return closeness / closeness.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("m", E1071)
def test_indexes_match_e1071(m):
    expected, memberships = E1071[m], iris_memberships(m)
    assert metrics.partition_coefficient(memberships) == pytest.approx(expected["pc"])
    assert metrics.partition_entropy(memberships) == pytest.approx(expected["pe"])
    # e1071 divides the scatter by the number of rows twice.
    xie_beni = pytest.approx(expected["xb"] * len(IRIS))
    assert metrics.xie_beni(IRIS, memberships, expected["centres"], m=m) == xie_beni
    assert metrics.xie_beni(IRIS, memberships, m=m) == xie_beni
    assert metrics.xie_beni(IRIS + 1e9, memberships, m=m) == xie_beni


def test_the_fuzzy_silhouette_weighs_rows_by_their_lead():
    memberships = iris_memberships(2)
    ranked = np.sort(memberships, axis=1)
    weights = (ranked[:, -1] - ranked[:, -2]) ** 2
    values = silhouette_samples(IRIS, memberships.argmax(axis=1))
    assert metrics.fuzzy_silhouette(IRIS, memberships, alpha=2) == pytest.approx(
        weights @ values / weights.sum()
    )


def test_a_sample_weighs_clusters_by_their_full_size():
    labels = np.r_[groups(2, 1500), [2] * 30]
    X = normal(len(labels), 2) + np.array([0, 2, 90])[labels, None]
    crisp = np.eye(3)[labels]
    assert metrics.fuzzy_silhouette(X, crisp, sample_size=200) == pytest.approx(
        metrics.silhouette(X, labels, sample_size=200)
    )


def test_crisp_memberships():
    crisp = np.eye(2)[groups(2, 40)]
    assert metrics.partition_coefficient(crisp) == 1
    assert metrics.partition_entropy(crisp) == 0
    assert metrics.fuzzy_silhouette(BLOBS, crisp) == pytest.approx(0.875, abs=5e-4)


def test_flat_memberships():
    flat = np.full((80, 5), 0.2)
    assert metrics.partition_coefficient(flat) == pytest.approx(1 / 5)
    assert metrics.partition_entropy(flat) == pytest.approx(math.log(5))
    assert metrics.fuzzy_silhouette(BLOBS, flat) == 0
    assert metrics.xie_beni(BLOBS, flat) == math.inf


@pytest.mark.parametrize(
    ("memberships", "centres", "cause"),
    [
        (np.full((2, 80), 0.5), None, "sum to 1"),
        (np.tile([1.5, -0.5], (80, 1)), None, "Negative"),
        (np.full((80, 2), np.nan), None, "NaN"),
        (np.full((79, 2), 0.5), None, "80 rows"),
        (np.ones((80, 1)), None, "2 clusters"),
        (np.full((80, 2), 0.5), np.eye(3), "centres must have shape"),
    ],
)
def test_bad_memberships_are_refused(memberships, centres, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.xie_beni(BLOBS, memberships, centres)
