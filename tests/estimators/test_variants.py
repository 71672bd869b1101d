"""The noise cluster, possibilistic memberships, and a covariance for each cluster."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans
from tests import oracles
from tests.estimators.test_contract import assert_refit_is_the_same
from tests.estimators.test_seams import assert_saved_model_agrees
from tests.inputs import BLOBS, groups, normal, same_partition

pytestmark = pytest.mark.filterwarnings("error")
SPACES = {
    "input": FuzzyCMeans,
    "metric": partial(KernelFuzzyCMeans, space="metric", sigma=4.0),
    "feature": partial(KernelFuzzyCMeans, sigma=4.0),
}
VARIANTS = {
    "noise": partial(FuzzyCMeans, noise=True),
    "entropy noise": partial(FuzzyCMeans, noise=True, membership="entropy"),
    "metric noise": partial(KernelFuzzyCMeans, noise=True, space="metric"),
    "feature noise": partial(KernelFuzzyCMeans, noise=True),
    "possibilistic": partial(FuzzyCMeans, membership="possibilistic"),
    "feature possibilistic": partial(KernelFuzzyCMeans, membership="possibilistic"),
    "diag": partial(FuzzyCMeans, covariance="diag"),
    "full": partial(FuzzyCMeans, covariance="full"),
    "all": partial(FuzzyCMeans, membership="possibilistic", noise=True, covariance="full"),
}
every_variant = pytest.mark.parametrize("make", VARIANTS.values(), ids=VARIANTS)
DIRTY = np.r_[normal(120, 3) + 4 * np.eye(3)[groups(3, 40)], 20 * normal(6, 3, seed=1)]
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(DIRTY))
EXACT = {"tol": 1e-10, "max_iter": 2000, "random_state": 0}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("rule", [{"m": 1.5}, {"lam": 0.2}], ids=["power", "entropy"])
def test_a_fit_with_noise_solves_the_equations(space, rule):
    membership = "power" if "m" in rule else "entropy"
    model = SPACES[space](3, noise=True, membership=membership, **rule, **EXACT)
    if space == "feature":
        model.set_params(tol=1e-5)  # a kernel of more rows than its sample is held in float32
    d = model.fit(DIRTY, sample_weight=WEIGHTS).transform(DIRTY) ** 2
    u = oracles.noise_memberships(d, model.noise_, **rule)
    assert_allclose(model.memberships_, u, atol=1e-6)
    pull = u ** rule.get("m", 1) * WEIGHTS[:, None]
    assert_allclose(oracles.distances_after_update(DIRTY, pull, d, space, 4.0), d, atol=1e-4)
    assert_array_equal(model.labels_, np.c_[u, 1 - u.sum(axis=1)].argmax(1).choose([0, 1, 2, -1]))
    assert_array_equal(model.labels_ == -1, np.arange(126) >= 120)


@pytest.mark.parametrize("space", SPACES)
def test_a_possibilistic_fit_solves_the_equations(space):
    model = SPACES[space](3, membership="possibilistic", m=1.7, **EXACT)
    if space == "feature":
        model.set_params(tol=1e-5)
    d = model.fit(DIRTY, sample_weight=WEIGHTS).transform(DIRTY) ** 2
    eta = model.predictor_.rule.scale
    t = oracles.typicalities(d, eta, 1.7)
    assert_allclose(model.memberships_, t, atol=1e-6)
    pull = t**1.7 * oracles.memberships(d) * WEIGHTS[:, None]
    assert_allclose(oracles.distances_after_update(DIRTY, pull, d, space, 4.0), d, atol=1e-4)
    cost = t.max(1) ** 1.7 * d.min(1) + eta * (1 - t.max(1)) ** 1.7
    assert model.objective_ == pytest.approx(cost @ WEIGHTS, rel=1e-5)
    assert t[120:].max() < 0.1


@pytest.mark.parametrize("covariance", ["diag", "full"])
def test_a_fit_with_covariances_solves_the_equations(covariance):
    X, weights = DIRTY[:120] @ normal(3, 3) + 100, WEIGHTS[:120]
    model = FuzzyCMeans(3, covariance=covariance, m=1.5, **EXACT).fit(X, sample_weight=weights)
    pull, ridge = model.memberships_**1.5 * weights[:, None], model.predictor_.geometry.ridge
    centres, covariances, d = oracles.gustafson_kessel(X, pull, ridge, covariance == "full")
    assert_allclose(model.cluster_centers_, centres, atol=1e-6)
    assert_allclose(model.covariances_, covariances, atol=1e-6)
    assert_allclose(model.memberships_, oracles.memberships(d, 1.5), atol=1e-6)
    assert model.objective_ == pytest.approx((pull * d).sum())


@pytest.mark.parametrize("name", [name for name in VARIANTS if "noise" in name])
@pytest.mark.parametrize("seed", range(2))
def test_wine_among_outliers(name, seed):
    X, kinds = load_wine(return_X_y=True)
    X = np.r_[scale(X), np.random.default_rng(seed).uniform(-10, 10, (44, 13))]
    labels = VARIANTS[name](3, random_state=seed).fit_predict(X)
    assert adjusted_rand_score(kinds, labels[:178]) > 0.88
    assert_array_equal(labels[178:], -1)


@pytest.mark.parametrize("seed", range(3))
def test_iris_and_crossed_ellipses_with_full_covariances(seed):
    X, species = load_iris(return_X_y=True)
    fit_predict = lambda k, X: FuzzyCMeans(k, covariance="full", random_state=seed).fit_predict(X)  # noqa: E731
    assert adjusted_rand_score(species, fit_predict(3, scale(X))) > 0.85
    cross = np.r_[normal(200, 2) * [10, 0.2], normal(200, 2, seed=1) * [0.2, 10]] @ normal(2, 2)
    assert adjusted_rand_score(groups(2, 200), fit_predict(2, cross)) > 0.85


def test_a_sparse_cluster_is_not_noise():
    X = np.r_[0.1 * normal(300, 2), normal(100, 2, seed=1) + 10, [[50, -50]]]
    labels = FuzzyCMeans(2, noise=True, random_state=0).fit_predict(X)
    assert_array_equal(labels, np.repeat([0, 1, -1], [300, 100, 1]))


def test_possibilistic_centres_stay_apart_beside_a_dense_cluster():
    X = np.r_[normal(600, 2), normal(200, 2, seed=1) + np.array([3.5, 0])]
    model = FuzzyCMeans(2, membership="possibilistic", m=2, random_state=0).fit(X)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), [0, 3.5], atol=0.5)


def test_noise_with_a_precomputed_kernel():
    K = oracles.gaussian(DIRTY, DIRTY, 4.0)
    model = KernelFuzzyCMeans(3, kernel="precomputed", noise=True, random_state=0).fit(K)
    assert_array_equal(model.labels_ == -1, np.arange(126) >= 120)
    assert_array_equal(model.predict(K), model.labels_)


@every_variant
def test_a_variant_predicts_saves_and_repeats(make, tmp_path):
    model = make(3, random_state=0).fit(DIRTY)
    assert_array_equal(model.predict(sparse.csr_array(DIRTY)), model.labels_)
    assert_saved_model_agrees(model, DIRTY, tmp_path)
    assert_refit_is_the_same(model, DIRTY)


@every_variant
def test_a_variant_runs_on_dask_and_in_batches(make):
    truth = np.arange(12_000) % 2
    X = normal(len(truth), 2) + 12 * truth[:, None]
    labels = make(2, random_state=0).fit_predict(X)
    assert adjusted_rand_score(truth, labels) > 0.99
    lazy = make(2, random_state=0).fit(da.from_array(X, chunks=5000)).labels_
    assert_array_equal(lazy.compute(), labels)
    model = make(2, random_state=0)
    for batch in np.split(X, 6):
        model.partial_fit(batch)
    assert adjusted_rand_score(truth, model.predict(X)) > 0.99


@every_variant
def test_a_variant_takes_degenerate_rows(make):
    copies = np.repeat(normal(3, 4), 20, axis=0)
    assert same_partition(groups(3, 20), make(3, random_state=0).fit_predict(copies))
    constant = np.c_[BLOBS, np.full(80, 7.0)]
    assert same_partition(groups(2, 40), make(2, random_state=0).fit_predict(constant))
    assert_array_equal(make(1).fit_predict(BLOBS[:40]), 0)
    assert_array_equal(make(3).fit_predict(BLOBS[:3]), [0, 1, 2])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FuzzyCMeans(2, noise=-1), "noise must be"),
        (FuzzyCMeans(2, noise="yes"), "noise must be"),
        (FuzzyCMeans(2, covariance="tied"), "covariance must be"),
        (FuzzyCMeans(2, covariance="full"), "at most 64 columns"),
        (KernelFuzzyCMeans(2, kernel="graph", noise=True), "cannot give a noise cluster"),
    ],
)
def test_what_cannot_work_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(normal(30, 65))
