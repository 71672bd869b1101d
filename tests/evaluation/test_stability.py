import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.compose import make_column_transformer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kernelclust import FuzzyCMeans, KernelKMeans, datasets, stability
from kernelclust.evaluation._perturbations import PERTURBATIONS, Trial, perturber
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal

IRIS, _ = datasets.load("iris")
OF_THE_DATA = ["subsample", "bootstrap", "noise", "normalisation", "features", "projection"]


class BySign(ClusterMixin, BaseEstimator):
    """Splits at zero; fails where the number of rows is a multiple of `fails_at`."""

    def __init__(self, fails_at=10**9):
        self.fails_at = fails_at

    def fit(self, X, y=None):
        if len(X) % self.fails_at == 0:
            raise RuntimeError("unlucky size")
        self.labels_ = self.predict(X)
        return self

    def predict(self, X):
        return np.where(X[:, 0] > 0, 7, 3)


def perturbed(perturbation, X=IRIS, estimator=None, n_trials=4):
    base = Trial.of(estimator or KMeans(3), X)
    perturb = perturber(base, perturbation)
    return [perturb(base, number, np.random.default_rng(number)) for number in range(n_trials)]


# R, fpc 2.2-10: clusterboot(x, B = 5000, bootmethod = b, subtuning = 120, k = 5, seed = 1,
# clustermethod = hclustCBI, method = "ward.D2", scaling = FALSE). By the size of the cluster,
# the mean and the standard deviation of its Jaccard similarities.
CLUSTERBOOT = {
    "bootstrap": {
        50: (0.9628, 0.117), 38: (0.8550, 0.113), 26: (0.8773, 0.120),
        24: (0.8648, 0.139), 12: (0.8871, 0.217),
    },
    "subsample": {
        50: (0.9890, 0.067), 38: (0.8967, 0.087), 26: (0.9121, 0.108),
        24: (0.9159, 0.083), 12: (0.9513, 0.128),
    },
}  # fmt: skip


@pytest.mark.parametrize("perturbation", CLUSTERBOOT)
def test_jaccard_agrees_with_clusterboot(perturbation):
    result = stability(AgglomerativeClustering(5), IRIS, perturbation, n_repeats=200)
    for size, jaccard in zip(np.bincount(result.labels), result.per_cluster, strict=True):
        mean, deviation = CLUSTERBOOT[perturbation][size]
        assert jaccard == pytest.approx(mean, abs=3 * deviation * np.sqrt(1 / 200 + 1 / 5000))


@pytest.mark.parametrize("perturbation", ["seed", *OF_THE_DATA])
@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix])
def test_real_clusters_are_stable_and_a_false_split_is_not(perturbation, container):
    X = container(WIDE_BLOBS)
    real = stability(KMeans(3, n_init=2), X, perturbation, n_repeats=4)
    assert real.agreement == real.per_cluster.min() == real.per_row.min() == 1
    assert stability(KMeans(7), X, perturbation, n_repeats=4).agreement < 0.85
    assert (container(WIDE_BLOBS) != X).sum() == 0


def test_the_perturbations_change_what_they_name():
    assert {len(trial.rows) for trial in perturbed({"subsample": 0.7})} == {105}
    assert all(80 < len(np.unique(trial.rows)) < 110 for trial in perturbed("bootstrap"))
    assert {trial.X.shape for trial in perturbed("features")} == {(150, 3)}
    assert {trial.X.shape for trial in perturbed("projection")} == {(150, 2)}
    assert {trial.estimator.n_clusters for trial in perturbed("n_clusters")} == {2, 4}
    assert {trial.estimator.tol for trial in perturbed({"parameter": {"tol": [1, 2]}})} == {1, 2}
    [both] = perturbed(["features", "subsample"], n_trials=1)
    assert (len(both.rows), both.X.shape[1]) == (120, 3)


def test_noise_follows_each_columns_spread_and_ignores_an_outlier():
    X = np.r_[normal(2000, 2) * [1, 100], [[1e6, 1e6]]]
    [trial] = perturbed("noise", X, n_trials=1)
    assert (trial.X - X).std(axis=0) == pytest.approx([0.1, 10], rel=0.1)


def test_normalisation_evens_the_columns_and_keeps_the_total_variance():
    X = np.c_[IRIS, np.full(150, 0.1)]
    standard, by_range, *_ = trials = perturbed("normalisation", X)
    assert np.ptp(standard.X[:, :4].std(axis=0)) < 1e-9
    assert np.ptp(np.ptp(by_range.X[:, :4], axis=0)) < 1e-9
    for trial in trials:
        assert trial.X.var(axis=0).sum() == pytest.approx(X.var(axis=0).sum())


def test_parameters_vary_around_the_values_that_the_fit_chose():
    fitted = KernelKMeans(2, random_state=0).fit(BLOBS)
    factors = [t.estimator.sigma / fitted.sigma_ for t in perturbed("parameter", BLOBS, fitted, 20)]
    assert 0.8 <= min(factors) < 0.9 and 1.1 < max(factors) <= 1.25
    assert stability(DBSCAN(1), RINGS, "parameter", n_repeats=5).agreement == 1


def test_the_weak_clusters_and_rows_are_told_apart():
    X = np.r_[0.1 * normal(60, 2) + 20, normal(120, 2, seed=1)]
    estimator = KMeans(3, n_init=2, random_state=3)
    result = stability(estimator, X)
    assert np.array_equal(result.labels, estimator.fit_predict(X))
    assert result.per_cluster[result.labels[0]] == result.per_row[:60].min() == 1
    assert np.sort(result.per_cluster)[1] < 0.9
    assert result.per_row[60:].min() < 0.7


@pytest.mark.parametrize(
    "estimator", [FuzzyCMeans(2, m=2), GaussianMixture(2, tol=1e-7, max_iter=1000)]
)
def test_confidence_uses_the_memberships(estimator):
    X = normal(200, 1) + 3 * groups(2, 100)[:, None]
    memberships = estimator.set_params(random_state=0).fit(X).predict_proba(X)
    result = stability(estimator, X, "seed", n_repeats=3)
    assert result.per_row == pytest.approx(memberships.max(axis=1), abs=0.03)


@pytest.mark.parametrize("estimator", [KMeans(1), DBSCAN(eps=100), DBSCAN(eps=1e-6)])
def test_one_cluster_never_wins(estimator):
    result = stability(estimator, BLOBS, n_repeats=3)
    assert result.agreement == 0
    assert not result.per_cluster.any() and not result.per_row.any()


def test_noise_earns_nothing():
    X = np.r_[BLOBS, 1000 * normal(20, 2, seed=1)]
    result = stability(DBSCAN(3), X, "seed", n_repeats=2)
    assert result.agreement == result.coverage == pytest.approx(0.8)
    assert result.per_row.tolist() == [1] * 80 + [0] * 20
    assert result.clusters.tolist() == [0, 1]


def test_left_out_rows_follow_the_estimators_own_rule():
    result = stability(BySign(), normal(60, 3), {"subsample": 0.2}, n_repeats=5)
    assert result.agreement == 1
    assert result.clusters.tolist() == [3, 7]


def test_a_failed_repeat_is_reported_and_not_scored():
    calls = []
    result = stability(BySign(2), normal(61, 3), progress=lambda *count: calls.append(count))
    assert set(result.failures) == {"RuntimeError: unlucky size"}
    assert len(result.failures) + len(result.per_repeat) == 20
    assert result.agreement == 1
    assert calls == [(done, 20) for done in range(1, 21)]
    with pytest.raises(ValueError, match=r"All 20 fits failed.*unlucky size"):
        stability(BySign(2), normal(61, 3), {"subsample": 0.49})


def test_given_labels_of_any_type_are_judged():
    labels = np.array(["b"] * 40 + ["c"] * 30 + ["a"] * 10)
    result = stability(KMeans(2), BLOBS, "seed", labels=labels, n_repeats=2)
    assert dict(zip(result.clusters, result.per_cluster, strict=True)) == {
        "a": 0.25,
        "b": 1,
        "c": 0.75,
    }


def test_precomputed_matrices_are_resampled_on_both_sides():
    distances = cdist(BLOBS, BLOBS)
    by_distance = AgglomerativeClustering(2, metric="precomputed", linkage="average")
    by_affinity = SpectralClustering(2, affinity="precomputed")
    assert stability(by_distance, distances, n_repeats=3).agreement == 1
    assert stability(by_affinity, np.exp(-distances), n_repeats=3).agreement == 1
    with pytest.raises(ValueError, match="precomputed"):
        stability(by_distance, distances, "noise")


def test_a_pipeline_may_start_from_a_raw_frame():
    frame = pd.DataFrame(BLOBS, columns=["a", "b"]).assign(note="text")
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["a", "b"])), KMeans(2))
    assert stability(pipeline, frame, "noise", n_repeats=3).agreement == 1


def test_workers_offset_and_the_global_generator_play_no_part():
    X, state = normal(300, 3), np.random.get_state()[1].copy()  # noqa: NPY002
    one, two, shifted = (
        stability(KMeans(4), rows, ["bootstrap", "noise"], n_repeats=12, n_jobs=n_jobs)
        for rows, n_jobs in [(X, 1), (X, 2), (X + 1e9, None)]
    )
    for other in (two, shifted):
        assert np.array_equal(one.per_row, other.per_row)
        assert np.array_equal(one.per_cluster, other.per_cluster)
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


@pytest.mark.parametrize(
    ("estimator", "perturbation", "cause"),
    [
        (KMeans(2), "jitter", ".*".join(PERTURBATIONS)),
        (KMeans(2), [], "a name, a list or a dict"),
        (KMeans(2), {"subsample": 80}, "share of rows"),
        (KMeans(2), {"seed": 3}, "no amount"),
        (KMeans(2), {"normalisation": "log"}, "standard"),
        (KMeans(2), {"parameter": {"widht": [1]}}, "no parameter 'widht'"),
        (KMeans(2), "parameter", "Name the values"),
        (FuzzyCMeans(2), {"parameter": {"m": [0.7]}}, "m must be"),
        (DBSCAN(), "n_clusters", "takes no number of clusters"),
        (StandardScaler(), "seed", "no scikit-learn clusterer"),
    ],
)
def test_a_bad_request_names_its_cause(estimator, perturbation, cause):
    with pytest.raises(ValueError, match=cause):
        stability(estimator, BLOBS, perturbation)
