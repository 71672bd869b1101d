import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from kernelclust._numerics.graphs import neighbour_graph, normalised_cut, spectral_embedding
from kernelclust._numerics.neighbours import nearest_neighbours, other_neighbours
from kernelclust._numerics.predictors import NeighbourVote
from tests.inputs import RINGS, groups, normal


@pytest.mark.parametrize("n_columns", [2, 20, 100])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, lambda X: X + 1e8])
def test_neighbours_equal_a_full_search(n_columns, form):
    X = normal(1100, n_columns)
    distances, indices = nearest_neighbours(form(X), form(X[:300]), 4)
    assert np.array_equal(indices, cdist(X[:300], X).argsort(axis=1)[:, :4])
    assert distances == pytest.approx(np.sort(cdist(X[:300], X), axis=1)[:, :4], abs=1e-6)
    assert not distances[:, 0].any()


@pytest.mark.parametrize("k", [1, 15, 700])
@pytest.mark.parametrize(
    "form",
    [
        np.round,
        lambda X: X * 1e-25,
        lambda X: X * 1e25,
        lambda X: X + 1e6 * (X[:, :1] > 0),
        lambda X: np.vstack([X, X[:40] * 1e-6 + X[0], np.full((1, 12), 1e12)])[::-1],
    ],
    ids=["ties", "tiny", "huge", "far groups", "near copies and an outlier"],
)
def test_neighbours_are_exact_where_float32_is_not(form, k):
    X = form(normal(4200, 12))
    exact = cdist(X[:100], X)
    distances, indices = nearest_neighbours(X, X[:100], k)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :k], rtol=1e-12)
    # From the outlier, which comes first, rounding decides the order.
    assert np.array_equal(indices[1:], exact.argsort(kind="stable")[1:, :k])


def test_no_row_is_its_own_neighbour_even_among_copies():
    _, indices = other_neighbours(np.repeat(normal(3, 2), 10, axis=0), 4)
    assert not (indices == np.arange(30)[:, None]).any()


def test_a_training_row_keeps_its_label_against_its_neighbours():
    labels = np.random.default_rng(0).integers(-1, 3, len(RINGS))
    assert np.array_equal(NeighbourVote(RINGS, labels).labels(RINGS), labels)


@pytest.mark.parametrize(
    "X", [RINGS, normal(300, 2), normal(300, 30)], ids=["apart", "flat", "wide"]
)
def test_embedding_holds_the_leading_eigenvalues(X):
    affinity = neighbour_graph(X)[1].toarray()
    roots = np.sqrt(affinity.sum(axis=1))
    operator = affinity / np.outer(roots, roots)
    vectors = spectral_embedding(sparse.csr_array(affinity), 5)
    found = np.diag(vectors.T @ operator @ vectors)
    assert found == pytest.approx(np.linalg.eigvalsh(operator)[:-6:-1], abs=1e-4)


def test_normalised_cut_by_hand():
    path = sparse.diags_array([[3.0, 1, 2]] * 2, offsets=[1, -1])
    assert normalised_cut(path, groups(2, 2)) == pytest.approx(1 / 7 + 1 / 5)


def test_another_metric():
    X = np.random.default_rng(0).normal(size=(300, 9))
    distances, indices = nearest_neighbours(X, X[:20], 4, "minkowski", p=3)
    exact = (np.abs(X[:20, None] - X) ** 3).sum(axis=2) ** (1 / 3)
    np.testing.assert_allclose(distances, np.sort(exact)[:, :4])
    np.testing.assert_array_equal(indices, np.argsort(exact)[:, :4])
