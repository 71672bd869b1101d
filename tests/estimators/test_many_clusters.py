import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from kernelclust import FuzzyCMeans, KernelKMeans
from kernelclust._numerics.products import weighted_rows
from kernelclust.cmeans import _fitting
from tests.inputs import normal

both = pytest.mark.parametrize("method", [FuzzyCMeans, KernelKMeans])


def scatter(X, labels):
    return sum(X[labels == each].var(axis=0).sum() * (labels == each).sum() for each in set(labels))


@both
@pytest.mark.parametrize("seed", range(2))
def test_every_planted_group_is_found(method, seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(9000) % 300
    X = rng.normal(size=(9000, 10)) + 6 * rng.normal(size=(300, 10))[truth]
    assert adjusted_rand_score(truth, method(300, random_state=seed).fit_predict(X)) > 0.999


@both
@pytest.mark.parametrize("n_columns", [2, 16])
def test_clusters_without_groups_are_tight_after_few_updates(method, n_columns):
    X = normal(6000, n_columns)
    model = method(200, random_state=0).fit(X)
    assert model.converged_
    assert model.n_iter_ < 15
    assert scatter(X, model.labels_) < 1.02 * KMeans(200, random_state=0).fit(X).inertia_


def test_a_tolerance_of_zero_runs_to_the_end():
    X = normal(2000, 4)
    model = KernelKMeans(120, kernel="linear", tol=0, random_state=0).fit(X)
    means = [X[model.labels_ == each].mean(axis=0) for each in range(120)]
    assert_allclose(model.cluster_centers_, means, atol=1e-9)


def test_as_many_clusters_as_distinct_rows():
    X = normal(150, 3).repeat(np.arange(150) % 7 + 1, axis=0)
    assert scatter(X, FuzzyCMeans(150, random_state=0).fit_predict(X)) < 1e-20


@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 1e-4), (np.float64, 1e-12)])
def test_sums_that_skip_negligible_weights_equal_the_product(dtype, error):
    rows = normal(333, 40).astype(dtype)
    weights = (np.random.default_rng(0).random((120, 333)) ** 900).astype(dtype)
    assert_allclose(weighted_rows(weights, rows), weights.astype(float) @ rows, atol=error)


def test_the_polish_takes_a_coreset_alike_on_dask_and_all_rows_at_a_low_tolerance(monkeypatch):
    monkeypatch.setattr(_fitting, "_ROWS_PER_CLUSTER", 40)
    monkeypatch.setattr(_fitting, "_POLISH_ROWS", 0)
    X = normal(10_000, 3)
    model = FuzzyCMeans(100, m=1.2, random_state=0).fit(X)
    assert model.objective_ == pytest.approx(-model.score(X))
    on_dask = clone(model).fit(da.from_array(X, chunks=3000))
    assert_allclose(on_dask.cluster_centers_, model.cluster_centers_, atol=1e-6)
    assert clone(model).set_params(tol=5e-5).fit(X).objective_ < 0.99 * model.objective_
