import csv
import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kernelclust import FuzzyCMeans, KernelKMeans, compare, datasets
from kernelclust.evaluation._ranks import friedman_test, ranking
from tests.inputs import BLOBS, RINGS, WIDE_BLOBS, groups, normal

IRIS, SPECIES = datasets.load("iris")
QUICK = {"methods": ["FCM-II-fs", "FCM-I", "K-means"], "repeats": 3}


class Broken(ClusterMixin, BaseEstimator):
    def fit(self, X, y=None):
        raise RuntimeError("out of order")


@pytest.fixture(scope="module")
def iris():
    return compare("iris")


def test_iris_gives_the_papers_table_with_a_kernel_method_ahead(iris):
    table = iris.table.set_index("method")
    assert len(table) == 8
    assert table.index[0].endswith("-fs")
    assert table["errors"].iloc[0] <= 11.5  # the paper's FCM-II-fs
    assert (table["ari"] >= table["free_ari"]).all()
    assert table.loc["SVC", "n_clusters"] == 3


def test_the_table_summarises_the_runs(iris):
    best = iris.table.iloc[0]
    runs = iris.runs.query("method == @best.method and parameters == @best.parameters")
    assert len(runs) == 20
    assert (runs["nmi"].mean(), runs["nmi"].std()) == pytest.approx((best["nmi"], best["nmi_sd"]))
    kept = adjusted_rand_score(SPECIES, iris.partitions[best["method"]])
    assert kept == pytest.approx(runs.loc[runs["objective"].idxmin(), "ari"])
    assert kept == pytest.approx(best["best_run_ari"])
    assert (iris.runs["seconds"] > 0).all()


def test_labels_never_reach_the_label_free_choice():
    shuffled = np.random.default_rng(0).permutation(SPECIES)
    results = [compare(IRIS, y, n_clusters=range(2, 5), **QUICK) for y in (None, SPECIES, shuffled)]
    blind = results[0].table.set_index("method").sort_index()
    for result in results[1:]:
        table = result.table.set_index("method").sort_index()
        assert list(table["free_parameters"]) == list(blind["parameters"])
        assert list(table["criterion"]) == list(blind["criterion"])
        pd.testing.assert_frame_equal(result.free_partitions, results[0].partitions)


def test_without_labels_the_kernel_method_wins_on_rings():
    result = compare(RINGS, n_clusters=2, methods=["K-means", "kernel-k-means"], repeats=5)
    assert list(result.table["method"]) == ["Kernel-K-means", "K-means"]
    assert adjusted_rand_score(groups(2, 200), result.partitions["Kernel-K-means"]) == 1


@pytest.mark.parametrize("n_clusters", [None, range(2, 8)])
def test_the_number_of_clusters_is_found_without_labels(n_clusters):
    X = normal(200, 2) + 15 * np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[groups(4, 50)]
    table = compare(X, n_clusters=n_clusters, methods="k-means", repeats=3).table
    assert table.loc[0, "n_clusters"] == 4


def test_grids_follow_the_units():
    plain, scaled = (compare(IRIS * unit, SPECIES, **QUICK).runs for unit in (1, 2.0**-20))
    np.testing.assert_allclose(scaled["param_sigma"], plain["param_sigma"] * 2.0**-20)
    np.testing.assert_allclose(scaled["ari"], plain["ari"])


def test_one_failing_method_costs_only_its_own_settings():
    X, y = normal(12, 300), groups(3, 4)
    options = {"n_clusters": [*range(2, 12), 13], "repeats": 2}
    result = compare(X, y, methods=["FCM-I", Broken(), "K-means"], **options)
    failed = result.table.iloc[-1]
    assert failed["error"] == "RuntimeError: out of order"
    assert failed[["ari", "rank", "free_ari", "criterion"]].isna().all()
    assert "out of order" in result.to_markdown()
    assert set(result.runs.query("method == 'FCM-I' and error != ''")["k"]) == {13}
    alone = compare(X, y, methods=["FCM-I", "K-means"], **options).table
    for column in ("method", "ari", "free_ari", "criterion"):
        assert list(result.table[column][:2]) == list(alone[column])


@pytest.mark.parametrize("y", [None, groups(2, 40)])
def test_a_comparison_in_which_everything_fails_says_why(y):
    result = compare(BLOBS, y, n_clusters=2, methods=[Broken()])
    assert "out of order" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grids": {"fcm-i": {"fuzz": [2]}}}, "FCM-I has no parameter 'fuzz'; it has .*lam"),
        ({"grids": {"FCM-I": {"m": [2, 0.7]}}}, "FCM-I: m must be .* > 1"),
        ({"grids": {"FCM-I-fs": {"sigma": [np.nan]}}}, "sigma must be"),
        ({"grids": {"FCM-I": {"m": []}}}, "no values for m"),
        ({"grids": {"FCM-I": [2, 3]}}, "must map each parameter"),
        ({"grids": {"Ward": {"linkage": ["ward"]}}}, "grid for 'Ward'"),
        ({"methods": [(KMeans(), {"k": [2]})]}, "no parameter 'k'"),
        ({"grids": {"K-means": {"random_state": [1, 2]}}}, "cannot be swept"),
        ({"methods": [FuzzyCMeans(m=1)]}, "m must be"),
        ({"methods": [KMeans]}, "no scikit-learn clusterer"),
        ({"methods": [KernelKMeans(kernel="precomputed")]}, "precomputed"),
        ({"methods": []}, "empty"),
        ({"n_clusters": 81}, "80 distinct rows"),
        ({"n_clusters": 2.5}, "n_clusters must be"),
        ({"repeats": 0}, "repeats must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"distances": ["chess"]}, "'euclidean' or 'manhattan'"),
        ({"distances": ["manhattan"]}, "None of these methods"),
        ({"y": [1, 2, 3]}, "80 rows"),
        ({"y": np.ones(80)}, "1 class"),
        ({"y": np.arange(80)}, "80 distinct values"),
        ({"X": np.full((80, 2), np.nan)}, "NaN"),
    ],
)
def test_a_mistake_is_refused_before_any_work(options, message):
    calls = []
    with pytest.raises(ValueError, match=message):
        compare(**{"X": BLOBS, "y": groups(2, 40), **options}, progress=lambda *a: calls.append(a))
    assert not calls


def test_a_users_estimator_and_grid_join_the_sweep():
    own = (KMeans(n_init=1), {"init": ["random", "k-means++"]})
    result = compare(
        IRIS, SPECIES, methods={"mine": own, "fuzzy": "FCM-I"}, grids={"fuzzy": {"m": 2.4}}
    )
    assert list(result.settings["parameters"]) == ["init=random", "init=k-means++", "m=2.4"]
    assert result.table.set_index("method").loc["fuzzy", "errors"] == 15
    assert result.runs.query("parameters == 'init=random'")["errors"].nunique() > 1


def test_distances_are_swept_where_a_method_allows_them():
    methods = ["K-medoids", "DBSCAN", "HDBSCAN", "Agglomerative", "Ward"]
    result = compare("glass", methods=methods, distances=["euclidean", "Manhattan", 3], repeats=1)
    assert set(result.runs["error"]) == {""}
    scores = result.runs.pivot_table("nmi", "method", "param_minkowski_p")
    assert scores.shape == (4, 3)
    assert (scores.nunique(axis=1) == 3).all()


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_dbscans_radii_follow_a_metric_from_the_users_grid(metric):
    table = compare(1e4 * WIDE_BLOBS, groups(3, 30), methods=("dbscan", {"metric": metric})).table
    assert table.loc[0, "ari"] == 1


def test_large_data_is_compared_on_one_sample_and_unlabelled_rows_are_not_scored():
    truth = groups(2, 100_000)
    X, y = normal(200_000, 2) + 12 * truth[:, None], np.where(np.arange(200_000) % 3, truth, np.nan)
    result = compare(X, y, methods=["K-means", "Ward"], repeats=2)
    assert list(result.table["ari"]) == [1, 1]
    assert "sample of 1,000 of 200,000 rows" in " ".join(result.notes)
    assert "not scored" in " ".join(result.notes)
    partition = result.partitions.loc["data", "Ward"]
    assert adjusted_rand_score(truth[partition.index], partition) == 1


def test_a_class_that_the_sample_misses_is_mentioned():
    y = np.r_[groups(2, 50_000), 2]
    result = compare(normal(len(y), 1), y, methods="k-means", repeats=1, max_rows=100)
    assert "no row of 1 rare class" in " ".join(result.notes)


def test_classes_coded_minus_one_and_one_are_two_classes():
    table = compare(BLOBS, 2 * groups(2, 40) - 1, methods="k-means", repeats=1).table
    assert (table.loc[0, "n_clusters"], table.loc[0, "ari"]) == (2, 1)


def test_a_collapsed_setting_is_passed_over_or_else_named():
    chosen = compare("iris", methods="FCM-II", grids={"FCM-II": {"lam": [5.4, 0.1]}}, repeats=3)
    assert list(chosen.settings["collapsed"]) == [True, False]
    assert chosen.table.loc[0, "parameters"] == "lam=0.1"
    forced = compare("iris", methods="FCM-II", grids={"FCM-II": {"lam": [100]}}, repeats=3)
    assert "collapsed" in forced.table.loc[0, "note"]


class MostlyNoise(ClusterMixin, BaseEstimator):
    """Keeps the tenth of the rows that is easiest to cluster."""

    def fit(self, X, y=None):
        gaps = KMeans(2, init=[[0, 0], [10, 10]]).fit_transform(X)
        easy = gaps.min(axis=1) < np.quantile(gaps.min(axis=1), 0.1)
        self.labels_ = np.where(easy, gaps.argmin(axis=1), -1)
        return self


def test_calling_most_rows_noise_loses_and_shows_in_the_coverage():
    X = np.r_[BLOBS, np.random.default_rng(0).uniform(-5, 15, (14, 2))]
    table = compare(X, n_clusters=2, methods=[MostlyNoise(), "hdbscan", "k-means"]).table
    assert table["method"].iloc[-1] == "MostlyNoise"
    assert table["coverage"].iloc[-1] == pytest.approx(0.1, abs=0.01)


def test_a_far_outlier_does_not_spoil_the_grids():
    X, y = np.r_[BLOBS, [[1e6, 1e6]]], [*groups(2, 40), 2]
    table = compare(X, y, methods=["paper", "model"], repeats=3).table
    assert set(table["free_ari"]) == {1}


def test_a_kernel_in_the_users_grid_gets_values_that_suit_it():
    grids = {"FCM-II-fs": {"kernel": ["laplacian", "linear", "graph"]}}
    settings = compare(1e3 * IRIS, SPECIES, methods=list(grids), grids=grids, repeats=2).settings
    assert list(settings["param_kernel"]) == ["laplacian"] * 18 + ["linear", "graph"]
    assert settings.groupby("param_kernel")["ari"].max().min() > 0.7


def test_a_gap_is_within_noise_up_to_twice_its_standard_error():
    means, deviations = pd.Series([0.8, 0.79, 0.79, 0.8]), pd.Series([0, 0.03, 0.02, 0])
    marks = ranking(means, deviations, pd.Series([20, 20, 20, 1]))
    assert list(marks["rank"]) == [1, 3, 3, 1]
    assert list(marks["within_noise"]) == [True, True, False, True]


def test_erratic_runs_lift_no_method_past_a_better_one():
    marks = ranking(pd.Series([0.6, 0.8, 0.7]), pd.Series([0.5, 0, 0]), pd.Series([4, 4, 4]))
    assert list(marks["within_noise"]) == [False, True, False]


def test_several_data_sets_give_mean_ranks_and_friedmans_test():
    methods = ["K-means", "Ward", "FCM-I", Broken()]
    result = compare(["iris", "glass", "lung", "ecoli"], methods=methods, repeats=2)
    scores = result.table.pivot(index="dataset", columns="method", values="ari").dropna(axis=1)
    expected = stats.friedmanchisquare(*scores.to_numpy().T)
    assert (result.friedman.statistic, result.friedman.p_value) == pytest.approx(tuple(expected))
    mean_ranks = scores.rank(axis=1, ascending=False).mean()
    assert result.mean_ranks["rank"].to_dict() == mean_ranks.to_dict()
    assert "Friedman" in result.to_markdown()


def test_friedmans_test_allows_for_ties_and_gives_nemenyis_difference():
    values = np.random.default_rng(0).integers(3, size=(14, 4))
    test = friedman_test(pd.DataFrame(values).rank(axis=1))
    assert test.p_value == pytest.approx(stats.friedmanchisquare(*values.T).pvalue)
    assert test.critical_difference == pytest.approx(1.25, abs=0.01)  # Demsar (2006)


def test_users_text_stays_text_in_every_export(tmp_path):
    name = "=1+1 | <b>[x](y) \\input{z}\n50% & _$"
    result = compare(BLOBS, groups(2, 40), methods={name: "k-means"}, repeats=2)
    cell = next(csv.DictReader(io.StringIO(result.to_csv())))["method"]
    assert cell.endswith(name)
    assert not cell.startswith("=")
    assert r"=1+1 \| \<b\>\[x\](y) \\input{z} 50% \& \_\$" in result.to_markdown()
    latex = result.to_latex(tmp_path / "table.tex")
    assert r"\textbar{} \textless{}b\textgreater{}{[}x{]}(y) \textbackslash{}input\{z\}" in latex
    assert r"50\% \& \_\$" in latex
    assert (tmp_path / "table.tex").read_text(encoding="utf-8") == latex
