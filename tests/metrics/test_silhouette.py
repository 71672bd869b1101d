import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import threadpool_limits

from kernelclust import metrics
from kernelclust.metrics import _distance_sums as distance_sums
from tests.inputs import BLOBS, groups, normal

LABELS = np.random.default_rng(1).choice(4, 700, p=[0.6, 0.3, 0.09, 0.01])
X = normal(700, 5) + 2 * normal(4, 5, seed=1)[LABELS]


def plain_silhouettes(distances, labels):
    values = np.zeros(len(labels))
    for row, own in enumerate(labels):
        size = np.sum(labels == own)
        if own != -1 and size > 1:
            within = distances[row, labels == own].sum() / (size - 1)
            others = set(labels) - {own, -1}
            between = min(distances[row, labels == other].mean() for other in others)
            values[row] = (between - within) / max(within, between)
    return values


@pytest.mark.parametrize(
    ("options", "scipy_name"),
    [
        ({}, "euclidean"),
        ({"kernel": "linear"}, "euclidean"),
        ({"kernel": lambda A, B: A @ B.T}, "euclidean"),
        ({"metric": "manhattan"}, "cityblock"),
        ({"metric": "cosine"}, "cosine"),
    ],
)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_rows_match_the_definition(options, scipy_name, container):
    expected = plain_silhouettes(cdist(X, X, scipy_name), LABELS)
    assert metrics.silhouette_rows(container(X), LABELS, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "options", "scipy_options"),
    [
        ("minkowski", {"p": 3}, {"p": 3}),
        ("seuclidean", {}, {"V": X.var(axis=0)}),
        ("mahalanobis", {}, {"VI": np.linalg.inv(np.cov(X.T))}),
    ],
)
def test_a_metrics_parameters_hold_for_all_rows(metric, options, scipy_options):
    distances = cdist(X, X, metric, **scipy_options)
    expected = pytest.approx(plain_silhouettes(distances, LABELS))
    assert metrics.silhouette_rows(X, LABELS, metric=metric, **options) == expected
    assert metrics.silhouette_rows(distances, LABELS, metric="precomputed") == expected


def test_kernel_space():
    gram = rbf_kernel(X, gamma=1 / 8)
    expected = pytest.approx(plain_silhouettes(np.sqrt(2 - 2 * gram), LABELS))
    assert metrics.silhouette_rows(X, LABELS, kernel="rbf", sigma=2) == expected
    assert metrics.silhouette_rows(gram, LABELS, kernel="precomputed") == expected


def test_both_averages():
    values = plain_silhouettes(cdist(X, X), LABELS)
    means = [values[cluster == LABELS].mean() for cluster in range(4)]
    assert metrics.silhouette(X, LABELS) == pytest.approx(values.mean())
    assert metrics.silhouette(X, LABELS, average="clusters") == pytest.approx(np.mean(means))


@pytest.mark.parametrize("panel_cells", [2**23, 7000, 1])
def test_many_labellings_in_one_pass(monkeypatch, panel_cells):
    monkeypatch.setattr(distance_sums, "_PANEL_CELLS", panel_cells)
    monkeypatch.setattr(distance_sums, "_TILE_ROWS", 100)
    rng = np.random.default_rng(0)
    with_singleton = np.r_[9, LABELS[1:]]
    labellings = [LABELS, rng.integers(-1, 6, 700), np.where(X[:, 0] > 0, LABELS, -1)]
    labellings.append(with_singleton)
    expected = [plain_silhouettes(cdist(X, X), labels).mean() for labels in labellings]
    assert metrics.silhouettes(X, labellings) == pytest.approx(expected, abs=1e-12)


def test_copies_and_distant_clusters_keep_eight_digits():
    rows = np.repeat(normal(150, 3), 4, axis=0) + 1e9 * (groups(3, 200) == 0)[:, None]
    expected = plain_silhouettes(cdist(rows, rows), groups(3, 200))
    assert metrics.silhouette_rows(rows, groups(3, 200)) == pytest.approx(expected, abs=1e-8)


def test_equal_rows_score_zero():
    assert metrics.silhouette(np.ones((6, 2)), groups(2, 3)) == 0


def test_the_thread_count_changes_no_bit():
    rows, labels = normal(1500, 4), groups(3, 500)
    with threadpool_limits(1):
        serial = metrics.silhouette_rows(rows, labels)
    with threadpool_limits(2):
        assert np.array_equal(metrics.silhouette_rows(rows, labels), serial)


def test_a_sample_keeps_a_rare_cluster():
    labels = np.r_[groups(2, 3000), [2] * 4]
    rows = normal(len(labels), 2) + np.array([[0, 0], [3, 0], [90, 90]])[labels]
    for average in ("rows", "clusters"):
        exact = metrics.silhouette(rows, labels, average=average)
        estimate = metrics.silhouette(rows, labels, average=average, sample_size=400)
        assert estimate == pytest.approx(exact, abs=0.03)
        assert estimate != exact


def test_a_sampled_score_does_not_depend_on_the_other_labellings():
    together = metrics.silhouettes(X, [X[:, 0] > 0, LABELS], sample_size=100)
    assert together[1] == pytest.approx(metrics.silhouette(X, LABELS, sample_size=100))


@pytest.mark.parametrize("n_clusters", [4, 6000])
def test_memory_is_not_quadratic(n_clusters):
    rows, labels = normal(12_000, 5), np.arange(12_000) % n_clusters
    metrics.silhouette(X, LABELS)
    tracemalloc.start()
    metrics.silhouette(rows, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6  # the distances alone would take 1,150 MB


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (BLOBS[:-1], {}, "80 labels for 79 rows"),
        (BLOBS * [1, np.nan], {}, "NaN"),
        (BLOBS, {"average": "median"}, "average"),
        (BLOBS, {"sample_size": 0.5}, "sample_size"),
        (BLOBS, {"kernel": "gauss"}, "kernel must be one of"),
        (BLOBS, {"kernel": "rbf", "sigma": 0}, "sigma"),
        (BLOBS, {"p": 3}, "Minkowski"),
        (BLOBS, {"sigma": 1}, "width of a kernel"),
        (BLOBS, {"kernel": "rbf", "metric": "cosine"}, "not both"),
        (BLOBS * 0, {"metric": "correlation"}, "NaN"),
        (BLOBS, {"metric": "precomputed"}, "square"),
        (rbf_kernel(BLOBS), {"metric": "precomputed"}, "zero on the diagonal"),
        (np.triu(cdist(BLOBS, BLOBS)), {"metric": "precomputed"}, "symmetric"),
    ],
)
def test_bad_input_is_refused(rows, options, cause):
    with pytest.raises(ValueError, match=cause):
        metrics.silhouette(rows, groups(2, 40), **options)
