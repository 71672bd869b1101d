"""What `fit_method` hands back works on the user's own rows, and `compare` tries the same fit."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.cluster import Birch, KMeans
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture, GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_info

from kernelclust import ConsensusClustering, Method, compare, datasets, fit_method, stability
from kernelclust._utils.labels import renumber
from kernelclust.selection import all_methods
from tests.inputs import groups, normal

IRIS, SPECIES = datasets.load("iris")
BLOBS = normal(200, 2) + 15 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[groups(4, 50)]
NAMES = [method.name for method in all_methods()]
OWN = [KMeans(), GaussianMixture(), Birch(), make_pipeline(StandardScaler(), KMeans())]


@pytest.mark.parametrize("X", [IRIS, IRIS.astype(np.float32), IRIS + 1e9], ids=["", "32", "far"])
@pytest.mark.parametrize("method", [*NAMES, *OWN, BayesianGaussianMixture(n_components=9)], ids=str)
def test_the_fitted_estimator_gives_the_labels(method, X):
    fit = fit_method(method, X, 3)
    if hasattr(fit.estimator, "predict"):
        assert_array_equal(fit.estimator.predict(X), fit.labels)
    assert_array_equal(getattr(fit.estimator, "labels_", fit.labels), fit.labels)


def test_centres_and_components_are_in_the_users_units_and_numbers():
    fit = fit_method("K-means", IRIS, 3)
    means = [IRIS[fit.labels == cluster].mean(axis=0) for cluster in range(3)]
    assert_allclose(fit.estimator.cluster_centers_, means)
    for kind in ("full", "tied", "diag", "spherical"):
        fit = fit_method("Gaussian-mixture", IRIS, 3, covariance_type=kind)
        assert_allclose(fit.estimator.means_[0], IRIS[fit.labels == 0].mean(axis=0), atol=0.05)
        memberships = fit.predictor.memberships(IRIS)
        assert_allclose(fit.estimator.predict_proba(IRIS), memberships, atol=1e-9)


def test_a_wrapped_estimator_can_be_cloned_and_fitted_again():
    fit = fit_method("Divisive", BLOBS + 1e9, 4)
    assert_array_equal(clone(fit.estimator).fit_predict(BLOBS), fit.labels)
    assert fit.estimator.estimator_.n_clusters == 4


@pytest.mark.parametrize(
    "name", ["K-means", "Mini-batch-K-means", "Divisive", "Gaussian-mixture", "Dirichlet-process"]
)
def test_a_named_method_is_numbered_alike_on_any_seed(name):
    for seed in range(3):
        assert_array_equal(fit_method(name, BLOBS, 4, random_state=seed).labels, groups(4, 50))


def test_the_numbers_follow_all_rows_and_not_the_sample():
    X = np.random.default_rng(0).permutation(normal(30_000, 2) + 15 * groups(4, 7500)[:, None])
    fit = fit_method("Gaussian-mixture", X, 4, random_state=1)
    assert fit.n_fitted < len(X)
    assert_array_equal(fit.labels, renumber(fit.labels))
    assert_array_equal(fit.estimator.predict(X), fit.labels)


def test_a_users_estimator_keeps_its_own_numbers():
    fit = fit_method(KMeans(4, init=BLOBS[::-50]), BLOBS)
    assert_array_equal(fit.labels, 3 - groups(4, 50))


def test_the_note_on_a_range_says_whether_the_method_needs_a_number():
    assert fit_method("Ward", BLOBS, range(3, 6)).notes[0].startswith("Ward needs a number")
    assert fit_method("DBSCAN", BLOBS, range(3, 6)).notes[0].startswith("DBSCAN aims at a number")


def test_a_mixture_is_fitted_with_one_blas_thread(monkeypatch):
    counts, fit_predict = set(), GaussianMixture.fit_predict

    def watched(self, X):
        counts.update(
            each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"
        )
        return fit_predict(self, X)

    monkeypatch.setattr(GaussianMixture, "fit_predict", watched)
    fit_method("Gaussian-mixture", IRIS, 3)
    assert counts <= {1}


def test_a_parameter_may_be_called_method():
    assert fit_method("K-medoids", IRIS, 3, method="pam").estimator.method == "pam"


@pytest.mark.parametrize("name", NAMES)
def test_each_default_fit_is_among_the_settings(name):
    X, y = make_moons(200, noise=0.08, random_state=0)
    score = adjusted_rand_score(y, fit_method(name, X, 2).labels)
    assert np.isclose(compare(X, y, methods=name, repeats=2).runs["ari"], score).any()


def test_kernel_k_means_does_as_well_in_a_comparison_as_alone():
    X, y = make_moons(400, noise=0.08, random_state=0)
    best = compare(X, y, methods="Kernel-K-means").table.iloc[0]
    assert (best["parameters"], best["ari"] > 0.95) == ("default", True)


def test_a_default_that_the_grid_holds_is_not_run_twice():
    own = Method("own", KMeans(tol=0.1), {"tol": [0.2]})
    settings = compare(IRIS, SPECIES, methods=["Ward", "CURE", own], repeats=1).settings
    assert list(settings.query("parameters == 'default'")["method"]) == ["own"]


def test_scikit_learn_may_be_set_to_give_frames():
    def results():
        return (
            compare(IRIS, SPECIES, methods="all", repeats=1).runs["ari"],
            stability(make_pipeline(StandardScaler(), KMeans(3)), IRIS, n_repeats=2).per_row,
            ConsensusClustering(3, n_partitions=4, random_state=0).fit_predict(IRIS),
            *(fit_method(name, IRIS, 3).labels for name in NAMES),
        )

    expected = results()
    with sklearn.config_context(transform_output="pandas"):
        assert_array_equal(np.concatenate(results()), np.concatenate(expected))
