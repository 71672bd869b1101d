"""Support Vector Clustering against a plain all-pairs test, libsvm and the paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import OneClassSVM

from kernelclust import SupportVectorClustering, datasets, metrics, stability
from kernelclust._warnings import CollapseWarning
from tests.inputs import BLOBS, RINGS, groups, normal, rings, same_partition

MOONS, MOON_LABELS = make_moons(150, noise=0.06, random_state=0)
CIRCLE = np.c_[np.cos(np.arange(300) / 48), np.sin(np.arange(300) / 48)]


def heights(model, X):
    squared = cdist(X, model.support_vectors_, "sqeuclidean")
    return np.exp(-squared / (2 * model.sigma_**2)) @ model.dual_coef_


def all_pairs_labels(model, X):
    """Every segment between rows inside the sphere, at 20 points; -1 for rows outside."""
    bound = model.C if model.C < 1 else np.inf
    level = heights(model, model.support_vectors_[model.dual_coef_ < bound]).mean() * (1 - 1e-7)
    inside = heights(model, X) >= level
    rows = X[inside]
    first, second = np.triu_indices(len(rows), 1)
    for t in np.linspace(0, 1, 22)[1:-1]:
        stays = heights(model, (1 - t) * rows[first] + t * rows[second]) >= level
        first, second = first[stays], second[stays]
    joined = np.zeros((len(rows), len(rows)), dtype=bool)
    joined[first, second] = True
    labels = np.full(len(X), -1)
    labels[inside] = connected_components(joined, directed=False)[1]
    return labels


@pytest.mark.parametrize("C", [1, 0.03])
@pytest.mark.parametrize(
    ("X", "sigma"),
    [
        *[(MOONS, sigma) for sigma in (0.4, 0.25, 0.1, 0.05, 0.02, 0.003)],
        *[(normal(120, 12), sigma) for sigma in (1.5, 1.2, 1.0)],
        (np.r_[BLOBS, BLOBS + 1e6], 0.6),
        (normal(100, 1), 0.05),
        (normal(90, 60), 3.5),
        (RINGS, 1.0),
    ],
)
def test_labels_equal_the_all_pairs_test(X, sigma, C):
    model = SupportVectorClustering(sigma, C, outliers="mark").fit(X)
    assert model.exact_
    assert_array_equal(model.labels_, all_pairs_labels(model, X))


@pytest.mark.parametrize(
    ("X", "sigma"), [(MOONS, 0.2), (CIRCLE, 0.3), (normal(400, 4), 0.6), (normal(500, 2), 0.15)]
)
def test_sphere_is_the_smallest(X, sigma):
    """It is, just when the support vectors are on its surface and no row is outside."""
    model = SupportVectorClustering(sigma).fit(X)
    surface = heights(model, model.support_vectors_)
    assert model.dual_coef_.min() > 0
    assert model.dual_coef_.sum() == pytest.approx(1, abs=1e-9)
    assert heights(model, X).min() >= surface.max() * (1 - 1e-9)
    assert (model.decision_function(X) >= 0).all()


def test_evenly_spaced_rows_are_enclosed_though_rounding_makes_their_kernel_indefinite():
    X = np.arange(1000)[:, None] / 159
    model = SupportVectorClustering(0.02).fit(X)
    assert model.n_clusters_ == 1
    assert (model.decision_function(X) >= 0).all()


def test_sphere_is_the_one_class_svm():
    weights = np.random.default_rng(0).uniform(0.5, 2, len(MOONS))
    svm = OneClassSVM(gamma=8, nu=0.2, tol=1e-8).fit(MOONS, sample_weight=weights)
    total, points = 0.2 * weights.sum(), normal(50, 2)
    for option in ({"nu": 0.2}, {"C": 1 / total}):
        model = SupportVectorClustering(0.25, **option).fit(MOONS, sample_weight=weights)
        expected = 2 * svm.decision_function(points) / total
        assert_allclose(model.decision_function(points), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "sigma", "errors", "information", "entropy"),
    [
        ("iris", 0.35, 48, 0.736, 0.453),
        ("breast", 3.75, 238, 0.018, 0.646),
        ("glass", 1.3, 133, 0.129, 1.443),
        ("lung", 1.9, 16, 0.173, 0.970),
        ("ecoli", 0.22, 192, 0.092, 1.501),  # from a plain reimplementation; the paper has 186
    ],
)
def test_rows_of_the_paper(name, sigma, errors, information, entropy):
    X, y = datasets.load(name)
    labels = SupportVectorClustering(sigma).fit_predict(X)
    assert metrics.misclassifications(y, labels) == errors
    assert metrics.normalized_mutual_information(y, labels) == pytest.approx(information, abs=1e-3)
    assert metrics.conditional_entropy(y, labels) == pytest.approx(entropy, abs=1e-3)


def test_outliers_are_marked_or_assigned():
    X = np.r_[BLOBS, [[-6, -6], [16, 16]]]
    marked = SupportVectorClustering(3, nu=0.2, outliers="mark").fit(X)
    assigned = SupportVectorClustering(3, nu=0.2).fit(X)
    outside = marked.labels_ == -1
    assert outside[-2:].all()
    assert outside.mean() <= 0.2
    assert_array_equal(outside, marked.decision_function(X) < 0)
    assert same_partition([*groups(2, 40), 0, 1], assigned.labels_)
    assert marked.predict([[5, 5], [10, 10]]).tolist() == [-1, marked.labels_[40:80].max()]


def test_new_row_follows_its_contour_and_not_its_nearest_row():
    X = BLOBS[:40]
    model = SupportVectorClustering(0.55).fit(X)
    points = np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (3000, 2))
    points = points[model.decision_function(points) > 0]
    labels = model.predict(points)
    overruled = labels != model.labels_[cdist(points, X).argmin(axis=1)]
    assert overruled.any()
    for point, label in zip(points[overruled], labels[overruled], strict=True):
        paths = np.linspace(point, X[model.labels_ == label], 22)
        inside = model.decision_function(paths.reshape(-1, 2)).reshape(22, -1) >= 0
        assert inside.all(axis=0).any()


@pytest.mark.parametrize("k_given", [False, True])
@pytest.mark.parametrize(
    ("X", "truth"),
    [
        (RINGS, groups(2, 200)),
        make_moons(300, noise=0.06, random_state=1),
        make_moons(100, noise=0.05, random_state=12),
        make_moons(100, noise=0.07, random_state=5),
        make_circles(300, noise=0.04, factor=0.5, random_state=0),
        make_blobs(300, centers=[[0, 0], [12, 0], [0, 12], [30, 30]], random_state=0),
        (np.repeat(normal(3, 2), 20, axis=0), groups(3, 20)),
    ],
    ids=["rings", "moons", "few-moons", "noisy-moons", "circles", "blobs", "copies"],
)
def test_default_width_finds_the_shapes(X, truth, k_given):
    model = SupportVectorClustering(n_clusters=truth.max() + 1 if k_given else None).fit(X)
    assert same_partition(truth, model.labels_)
    assert_array_equal(SupportVectorClustering(model.sigma_).fit_predict(X), model.labels_)


def test_fresh_ring_points_join_their_ring():
    model = SupportVectorClustering(1.0).fit(RINGS)
    assert_array_equal(model.predict(rings(seed=1)), groups(2, 200))


def test_default_width_parts_close_blobs_at_the_price_of_a_few_rows():
    X, truth = make_blobs(300, 5, centers=5, random_state=2)
    assert adjusted_rand_score(truth, SupportVectorClustering().fit_predict(X)) > 0.95


def test_default_width_keeps_small_far_groups_apart():
    truth = np.repeat(range(3), [250, 12, 6])
    X = normal(268, 2) + np.array([0, 30, 1000])[truth, None]
    assert same_partition(truth, SupportVectorClustering().fit_predict(X))


@pytest.mark.parametrize(
    "X",
    [
        *[normal(*shape) for shape in [(200, 2), (100, 10), (60, 1)]],
        np.random.default_rng(5).exponential(size=(400, 1)),
        np.repeat(normal(80, 2), 2, axis=0),
        np.random.default_rng(0).integers(1, 6, size=(300, 2)),
        np.ones((5, 2)),
        np.ones((1, 2)),
    ],
)
def test_one_group_is_one_cluster(X):
    assert SupportVectorClustering().fit(X).n_clusters_ == 1


def test_clusters_that_touch_are_parted_by_default():
    truth = np.repeat(range(3), 100)
    X = np.random.default_rng(0).normal(size=(300, 2)) + np.array([[0, 0], [4, 0], [2, 3.5]])[truth]
    model = SupportVectorClustering(n_clusters=3).fit(X)
    assert metrics.adjusted_rand(truth, model.labels_) > 0.8
    again = SupportVectorClustering(model.sigma_, n_clusters=3, nu=model.nu_).fit(X)
    assert np.array_equal(again.labels_, model.labels_)
    assert stability(model, X, "parameter", n_repeats=3).agreement > 0.8
    with pytest.warns(CollapseWarning):
        SupportVectorClustering(n_clusters=3, nu=None).fit(X)


def test_says_when_clusters_are_spent_on_single_rows():
    with pytest.warns(CollapseWarning, match="1 of the 3 clusters .* only a few rows"):
        SupportVectorClustering(n_clusters=3, nu=None).fit(datasets.load("iris")[0])


@pytest.mark.filterwarnings("error")
def test_far_outlier_is_a_cluster_without_a_warning():
    model = SupportVectorClustering(n_clusters=3).fit(np.r_[BLOBS, [[1e3, 1e3]]])
    assert np.bincount(model.labels_).tolist() == [40, 40, 1]


def test_says_when_no_width_gives_the_number():
    corners = [[0, 0], [0, 1], [1, 0], [1, 1]]  # by symmetry, all four part at once
    with pytest.warns(ConvergenceWarning, match="No width .* n_clusters=3.* gives 4"):
        SupportVectorClustering(n_clusters=3).fit(corners)
    with pytest.warns(ConvergenceWarning, match="n_clusters=2, but sigma=5 gives 1"):
        SupportVectorClustering(5, n_clusters=2).fit(corners)


def test_scalable_labels_agree_with_the_exact_ones():
    X, _ = make_moons(5000, noise=0.05, random_state=0)
    exact = SupportVectorClustering(0.12).fit(X)
    scalable = SupportVectorClustering(0.12, max_exact_rows=500).fit(X)
    assert (exact.exact_, scalable.exact_, exact.n_clusters_) == (True, False, 2)
    assert adjusted_rand_score(exact.labels_, scalable.labels_) >= 0.99
    assert (scalable.decision_function(X) >= 0).all()


@pytest.mark.parametrize("nu", [None, 0.1])
def test_sphere_from_a_sample_marks_no_more_rows_than_allowed(nu):
    X = normal(1100, 10)
    model = SupportVectorClustering(0.9, nu=nu, outliers="mark", max_exact_rows=600).fit(X)
    assert (model.decision_function(X) < 0).mean() > 0.1
    assert (model.labels_ == -1).mean() == pytest.approx(nu or 0, abs=1e-3)


def test_weights_that_sum_to_one_leave_every_row_inside():
    model = SupportVectorClustering(2.5, outliers="mark")
    assert_array_equal(model.fit_predict(BLOBS, sample_weight=np.full(80, 1 / 80)), groups(2, 40))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigma": 0}, "sigma must be a finite number > 0"),
        ({"sigma": np.nan}, "sigma must be"),
        ({"C": -1}, "C must be a finite number > 0"),
        ({"C": 0.001}, "C must be at least 0.0125"),
        ({"nu": 1.5}, "nu must be"),
        ({"nu": 0.1, "C": 0.5}, "C or nu, not both"),
        ({"outliers": "drop"}, "outliers must be one of"),
        ({"max_exact_rows": 10**6}, "max_exact_rows must be .* <= 20000"),
    ],
)
def test_illegal_parameter_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        SupportVectorClustering(**options).fit(BLOBS)
