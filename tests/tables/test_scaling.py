import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from kernelclust import TablePreparer
from tests.inputs import groups, normal

RNG = np.random.default_rng(0)
PIXELS = load_digits().data[:400]
COUNTS = RNG.poisson(20 / np.arange(1, 801), (400, 800))
SHARED = {
    "pixels": PIXELS,
    "components": PCA(20).fit_transform(PIXELS),
    "word counts": COUNTS,
    "embeddings": (normal(400, 96) + normal(1, 96, seed=1)) / 10,
    "integers that never repeat": RNG.integers(10**8, 10**9, (400, 80)),
}


def found(truth, X):
    labels = KMeans(len(set(truth)), n_init=5, random_state=0).fit_predict(X)
    return adjusted_rand_score(truth, labels)


@pytest.mark.parametrize("kind", SHARED)
def test_a_shared_scale_is_kept(kind):
    X = SHARED[kind]
    np.testing.assert_array_equal(TablePreparer().fit_transform(X), X[:, X.std(axis=0) > 0])


@pytest.mark.parametrize("kind", ["pixels", "components", "embeddings"])
def test_other_columns_beside_a_shared_scale_are_brought_to_it(kind):
    block = SHARED[kind][:, SHARED[kind].std(axis=0) > 0]
    table = pd.DataFrame(SHARED[kind]).assign(income=RNG.normal(5e4, 1e4, 400), row=np.arange(400))
    X = TablePreparer().fit_transform(table)
    np.testing.assert_array_equal(X[:, :-1], block)
    assert X[:, -1].var() == pytest.approx(block.var(axis=0).mean())


def test_a_measurement_beside_components_is_told_by_its_mean():
    block = SHARED["components"] / 5
    X = np.c_[block, RNG.normal(40, 8, 400), np.exp(10 + normal(400))]
    features = TablePreparer().fit_transform(X)
    np.testing.assert_array_equal(features[:, :20], block)
    np.testing.assert_allclose(features[:, 20:].var(axis=0), block.var(axis=0).mean())


def test_a_sparse_matrix_is_prepared_as_its_dense_form():
    prepared = [TablePreparer().fit_transform(X) for X in (COUNTS, sparse.csr_array(COUNTS))]
    np.testing.assert_array_equal(*prepared)


@pytest.mark.parametrize(
    "X",
    [load_breast_cancer().data, normal(200, 2) * [1, 3], normal(200, 90) * np.logspace(0, 5, 90)],
)
def test_unlike_units_and_narrow_tables_are_standardised(X):
    np.testing.assert_allclose(TablePreparer().fit_transform(X).std(axis=0), 1)


def test_segments_of_skewed_amounts_are_found():
    truth = RNG.choice(4, 3000, p=[0.4, 0.3, 0.2, 0.1])
    medians = np.array([[200, 1.5, 40], [30, 3, 150], [90, 8, 600], [8, 25, 4000]])
    amounts = medians[truth] * np.exp(0.35 * normal(3000, 3))
    amounts[:, :2] = amounts[:, :2].round().clip(1)
    preparer = TablePreparer().fit(amounts)
    assert "logged" in preparer.columns_[2].action
    assert found(truth, preparer.transform(amounts)) > 0.93
    assert found(truth, TablePreparer(scale="standard").fit_transform(amounts)) < 0.85
    assert np.isfinite(preparer.transform(-amounts)).all()


@pytest.mark.parametrize("n_far", [1, 30, 300])
def test_typos_or_a_far_group_are_no_reason_for_logs(n_far):
    X = 10 + normal(3000, 2)
    X[:n_far] += 50
    assert "logged" not in TablePreparer().fit(X).columns_[0].action


@pytest.mark.parametrize("n_columns", [4, 32])
def test_cells_a_hundred_times_too_large_do_not_merge_groups(n_columns):
    truth = groups(4, 500)
    X = 20 + normal(2000, n_columns) + 8 * np.tile(np.eye(4), n_columns // 4)[truth]
    wild = RNG.random(X.shape) < 0.01
    X[wild] *= 100
    labels = KMeans(4, n_init=5, random_state=0).fit_predict(TablePreparer().fit_transform(X))
    sound = ~wild.any(axis=1)
    assert adjusted_rand_score(truth[sound], labels[sound]) > 0.99


def test_counts_of_rare_events_are_logged_and_keep_their_tail():
    counts = RNG.negative_binomial(0.05, 0.3, (5000, 3))
    X = TablePreparer().fit_transform(counts)
    logs = np.log1p(counts)
    np.testing.assert_allclose(X, (logs - logs.mean(axis=0)) / logs.std(axis=0))


def test_a_rare_far_group_is_not_capped():
    X = normal(100_100, 2)
    X[:100, 0] += 50
    assert TablePreparer().fit_transform(X)[:100, 0].min() > 20


def test_the_order_of_the_rows_changes_nothing():
    n_rows = 30_000
    table = pd.DataFrame(np.exp(normal(n_rows, 3))).assign(kind=RNG.choice(list("abc"), n_rows))
    table = table.mask(RNG.random(table.shape) < 0.05)
    first, second = (
        TablePreparer().fit(each) for each in (table, table.sample(frac=1, random_state=0))
    )
    np.testing.assert_allclose(first.transform(table), second.transform(table), atol=1e-9)
