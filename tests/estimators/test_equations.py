"""The engine against a plain transcription of the equations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import pairwise_kernels
from threadpoolctl import threadpool_limits

from kernelclust import FuzzyCMeans, KernelFuzzyCMeans, KernelKMeans
from kernelclust._numerics import embeddings, rows
from kernelclust._numerics.kernels import Kernel
from kernelclust.cmeans._kernel_metric import KernelMetric
from kernelclust.cmeans._rules import Hard
from tests import oracles
from tests.estimators.methods import every_method, feature_methods
from tests.inputs import groups, normal

X = normal(120, 3) + 2.5 * normal(3, 3, seed=3)[groups(3, 40)]
START = X[[0, 1, 2]] + 0.1
WEIGHTS = np.random.default_rng(1).uniform(0.2, 3, len(X))
SIGMA = 2.5
FUZZY_RULES = [{"m": 2}, {"m": 1.4}, {"lam": 0.2}]
CASES = [(space, rule) for space in ("input", "metric", "feature") for rule in FUZZY_RULES]
CASES += [("input", {}), ("feature", {})]
cut_short = pytest.mark.filterwarnings(
    "ignore::kernelclust.CollapseWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)


def estimator(space, rule, **options):
    if not rule:
        options |= {"kernel": "linear"} if space == "input" else {"sigma": SIGMA}
        return KernelKMeans(3, **options)
    options |= rule | {"membership": "power" if "m" in rule else "entropy"}
    if space == "input":
        return FuzzyCMeans(3, **options)
    return KernelFuzzyCMeans(3, space=space, sigma=SIGMA, **options)


def transcribed(space, rule, n_iter, tol=0):
    start = START
    if space == "feature":  # points become centres there by a first update
        start, n_iter = (
            oracles.memberships(2 - 2 * oracles.gaussian(X, START, SIGMA), **rule),
            n_iter + 1,
        )
    return oracles.fit(
        X, start, space=space, sigma=SIGMA, weights=WEIGHTS, max_iter=n_iter, tol=tol, **rule
    )


@cut_short
@pytest.mark.parametrize("n_iter", [1, 6])
@pytest.mark.parametrize(("space", "rule"), CASES, ids=str)
def test_each_step_is_the_equations(space, rule, n_iter):
    model = estimator(space, rule, init=START, max_iter=n_iter, tol=0, accelerate=False)
    model.fit(X, sample_weight=WEIGHTS)
    u, d = transcribed(space, rule, n_iter)
    assert_allclose(model.transform(X) ** 2, d, atol=1e-10)
    assert_allclose(model.objective_, oracles.objective(u, d, weights=WEIGHTS, **rule), rtol=1e-10)
    assert_array_equal(model.labels_, u.argmax(axis=1))
    assert_array_equal(model.labels_, model.predict(X))
    if rule:
        assert_allclose(model.memberships_, u, atol=1e-10)


def test_hard_rule_with_kernelised_metric_is_the_equations():
    embedded = rows.Rows(X, embeddings.InputSpace(None, "float64", 3), WEIGHTS).stored()
    geometry = KernelMetric(SIGMA).on(embedded)
    centres = geometry.step(START[None], Hard()).centres
    assert_allclose(geometry.distances(centres)[0].T, transcribed("metric", {}, 1)[1], atol=1e-12)


@pytest.mark.parametrize(("space", "rule"), CASES, ids=str)
def test_acceleration_reaches_the_same_optimum(space, rule):
    model = estimator(space, rule, init=START, tol=1e-9).fit(X, sample_weight=WEIGHTS)
    u, d = transcribed(space, rule, 5000, tol=1e-11)
    assert_allclose(model.objective_, oracles.objective(u, d, weights=WEIGHTS, **rule), rtol=1e-9)


@cut_short
@pytest.mark.parametrize("accelerate", [False, True])
@pytest.mark.parametrize(("space", "rule"), CASES, ids=str)
def test_objective_never_rises(space, rule, accelerate):
    data = normal(200, 3, seed=5) * 2
    objectives = [
        estimator(space, rule, init=data[:3], max_iter=n, tol=0, accelerate=accelerate)
        .fit(data)
        .objective_
        for n in range(1, 30)
    ]
    assert np.diff(objectives).max() <= 1e-10 * abs(objectives[0])
    assert objectives[-1] < objectives[0]


@pytest.mark.parametrize("kernel", ["linear", lambda A, B: A @ B.T], ids=["named", "callable"])
@pytest.mark.parametrize("rank", [None, 3])
def test_linear_kernel_is_input_space(kernel, rank):
    options = {"m": 1.6, "init": X[::40], "tol": 1e-10}
    plain = FuzzyCMeans(3, **options).fit(X)
    kernelised = KernelFuzzyCMeans(3, kernel=kernel, rank=rank, **options).fit(X)
    assert_allclose(kernelised.memberships_, plain.memberships_, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rbf", {"gamma": 1 / 8}),
        ("laplacian", {"gamma": 1 / 2}),
        ("polynomial", {"gamma": 1 / 4, "degree": 3, "coef0": 1}),
        ("linear", {}),
        ("cosine", {}),
    ],
)
def test_kernels_match_their_formulas(name, options):
    kernel = Kernel(name, sigma=2)
    assert_allclose(kernel(X, START), pairwise_kernels(X, START, name, **options), atol=1e-12)
    assert_allclose(kernel.diagonal(X), pairwise_kernels(X, X, name, **options).diagonal())


@feature_methods
def test_full_rank_is_exact(method):
    exact = method(3, sigma=SIGMA, rank=None, tol=1e-9, random_state=0).fit(X)
    full = method(3, sigma=SIGMA, rank=len(X), tol=1e-9, random_state=0).fit(X)
    assert_allclose(full.transform(X + 0.1), exact.transform(X + 0.1), atol=1e-4)
    assert exact.trace_left_out_ == 0
    assert full.trace_left_out_ < 1e-8


LARGE = normal(9000, 5) + 2 * normal(4, 5, seed=1)[groups(4, 2250)]


@every_method
def test_thread_count_changes_nothing(method):
    with threadpool_limits(1):
        one = method(4, random_state=0).fit(LARGE)
    with threadpool_limits(2):
        two = method(4, random_state=0).fit(LARGE)
    assert one.objective_ == two.objective_
    assert_array_equal(one.transform(LARGE), two.transform(LARGE))


@every_method
def test_block_size_changes_only_rounding(method, monkeypatch):
    usual = method(4, random_state=0).fit(LARGE)
    monkeypatch.setattr(rows, "PASS_CELLS", 5000)
    monkeypatch.setattr(embeddings, "BLOCK_CELLS", 3000)
    small = method(4, random_state=0).fit(LARGE)
    assert_allclose(small.objective_, usual.objective_, rtol=1e-5)
    assert_allclose(small.transform(LARGE), usual.transform(LARGE), atol=1e-3)
