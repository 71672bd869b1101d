"""What holds for every estimator, on data that Hypothesis draws from a fixed seed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.validation import has_fit_parameter
from threadpoolctl import threadpool_limits

from kernelclust import CURE, AutoCluster, KMedoids, SupportVectorClustering
from tests.estimators.methods import METHODS, fuzzy_methods, with_fuzziness

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
quick = settings(max_examples=6, derandomize=True, deadline=None, database=None)
ESTIMATORS = METHODS | {
    "SVC": lambda k, **options: SupportVectorClustering(n_clusters=k, **options),
    "KMedoids": KMedoids,
    "CURE": CURE,
    "AutoCluster": AutoCluster,
}
WEIGHTED = [
    name for name, make in ESTIMATORS.items() if has_fit_parameter(make(2), "sample_weight")
]
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)


@st.composite
def problems(draw):
    """Groups that may overlap, and their number."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    k, n_rows, n_columns = (
        draw(st.integers(2, 4)),
        draw(st.integers(30, 90)),
        draw(st.integers(1, 6)),
    )
    centres = draw(st.sampled_from([2, 8])) * rng.normal(size=(k, n_columns))
    return rng.normal(size=(n_rows, n_columns)) + centres[np.arange(n_rows) % k], k


def fit(name, X, k, **arguments):
    return ESTIMATORS[name](k, random_state=0).fit(X, **arguments)


def assert_same_result(first, second, rows=slice(None), atol=1e-4):
    assert_array_equal(first.labels_[rows], second.labels_)
    if hasattr(first, "memberships_"):
        assert_allclose(first.memberships_[rows], second.memberships_, atol=atol)


@fuzzy_methods
@quick
@given(problems(), st.floats(-6, 2), st.integers(0, 3))
def test_memberships_are_finite_and_sum_to_one(method, problem, log_fuzziness, decimals):
    X, k = problem
    model = method(k, random_state=0)
    with_fuzziness(model, m=min(1 + 10**log_fuzziness, 10), lam=10**log_fuzziness)
    model.fit(X.round(decimals))
    for memberships in (model.memberships_, model.predict_proba(1e6 * X)):
        assert memberships.min() >= 0
        assert_allclose(memberships.sum(axis=1), 1)


@every_estimator
@quick
@given(problems(), st.floats(-8, 8), st.floats(-1e5, 1e5))
def test_units_offset_and_column_order_change_nothing(name, problem, log_scale, offset):
    X, k = problem
    assert_same_result(fit(name, X, k), fit(name, (X[:, ::-1] + offset) * 10**log_scale, k))


@every_estimator
@quick
@given(problems())
def test_threads_change_nothing_and_the_input_is_untouched(name, problem):
    X, k = problem
    original = X.copy()
    with threadpool_limits(1):
        serial = fit(name, X, k)
    with threadpool_limits(2):
        threaded = fit(name, X, k)
    assert_same_result(serial, threaded, atol=0)
    assert_array_equal(threaded.predict(X), threaded.labels_)
    assert_array_equal(X, original)


@pytest.mark.parametrize("name", WEIGHTED)
@quick
@given(problems(), st.integers(2, 5))
def test_a_weight_of_zero_is_a_dropped_row(name, problem, every):
    X, k = problem
    kept = np.arange(len(X)) % every > 0
    X[~kept] *= 50
    weighted = fit(name, X, k, sample_weight=kept.astype(float))
    assert_same_result(weighted, fit(name, X[kept], k), kept)
