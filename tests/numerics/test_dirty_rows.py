import numpy as np
import pytest
from scipy import sparse

from kernelclust._criterion.rare_groups import rare_groups
from kernelclust._numerics.canonical import distinct_in_order
from kernelclust._numerics.wild_values import wild_bounds
from tests.inputs import normal


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_distinct_rows_come_in_one_order(form):
    X = (normal(400, 6) > 0).astype(float)
    shuffled = X[np.random.default_rng(1).permutation(400)]
    (rows, counts), (others, _) = distinct_in_order(form(X)), distinct_in_order(form(shuffled))
    assert np.array_equal(X[rows], shuffled[others])
    assert len(rows) == len(np.unique(X, axis=0))
    assert counts.tolist() == [(row == X).all(axis=1).sum() for row in X[rows]]


def test_typos_are_bounded_and_a_rare_group_is_not():
    X = normal(2000, 3)
    X[:20, 0] *= 100
    X[:20, 1] += 50
    low, high = wild_bounds(X, X)
    assert -3 < low[0] < high[0] < 3
    assert np.isinf([low[1:], high[1:]]).all()


@pytest.mark.parametrize(("size", "distance"), [(0, 0), (5, 300), (20, 200), (300, 12)])
def test_rare_groups(size, distance):
    X = normal(20_000, 5)
    X[:size, 0] += distance
    labels = rare_groups(X, np.arange(len(X))).labels(X)
    assert np.array_equal(labels + 1, np.arange(len(X)) < size)
