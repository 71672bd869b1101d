"""Nearest neighbours."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances

from kernelclust._numerics.distances import squared_norms
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, with_int32_indices
from kernelclust._utils.jit import jit
from kernelclust._utils.threads import parallel_map, row_slices

_Search: TypeAlias = Callable[[Matrix], tuple[Floats, Ints]]

_TREE_COLUMNS = 7  # past this a k-d tree visits most leaves, and matrix products are faster
_TREE_QUERIES = 4096
_PRODUCT_QUERIES = 256
_PRODUCT_ROWS = 1024  # so that a tile of products stays in the cache
_SMALL_SEARCH = 300_000  # pairs; not worth compiling for


def nearest_neighbours(
    X: Matrix, queries: Matrix, k: int, metric: Any = "euclidean", **params: Any
) -> tuple[Floats, Ints]:
    """The `k` rows of `X` nearest to each query, nearest first.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_rows, n_columns)
    queries : array or sparse matrix of shape (n_queries, n_columns)
        A query that is a row of `X` finds that row, or a copy, at a distance of exactly 0.
    k : int
        Lowered to `n_rows` where there are fewer rows.
    metric, **params
        As in scikit-learn's `pairwise_distances`, such as `"minkowski", p=3`.

    Returns
    -------
    distances, indices : arrays of shape (n_queries, k)
    """
    k = min(k, X.shape[0])
    small = not sparse.issparse(X) and X.shape[0] * queries.shape[0] <= _SMALL_SEARCH
    if metric != "euclidean":
        search, size = _pairwise_search(X, k, metric, params), _PRODUCT_QUERIES
    elif X.shape[1] <= _TREE_COLUMNS or (small and X.shape[1] <= 8 * _TREE_COLUMNS):
        search, size = _tree_search(X, k), _TREE_QUERIES
    else:
        search, size = _product_search(X, k), _PRODUCT_QUERIES
    distances = np.empty((queries.shape[0], k))
    indices = np.empty((queries.shape[0], k), dtype=np.intp)

    def fill(block: slice) -> None:
        distances[block], indices[block] = search(queries[block])

    parallel_map(fill, row_slices(queries.shape[0], size))
    return distances, indices


def other_neighbours(X: Matrix, k: int) -> tuple[Floats, Ints]:
    """As `nearest_neighbours(X, X, k)`, but no row is its own neighbour."""
    distances, indices = nearest_neighbours(X, X, k + 1)
    own = indices == np.arange(len(indices))[:, None]
    own[~own.any(axis=1), -1] = True  # a row can be crowded out by its copies
    shape = (len(indices), indices.shape[1] - 1)
    return distances[~own].reshape(shape), indices[~own].reshape(shape)


def _tree_search(X: Matrix, k: int) -> _Search:
    tree = KDTree(dense(X))
    return lambda queries: tree.query(dense(queries), k=range(1, k + 1))


def _pairwise_search(X: Matrix, k: int, metric: Any, params: dict[str, Any]) -> _Search:
    X = with_int32_indices(X)

    def search(queries: Matrix) -> tuple[Floats, Ints]:
        distances = pairwise_distances(with_int32_indices(queries), X, metric, **params)
        indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(distances, indices, 1), indices

    return search


def _product_search(X: Matrix, k: int) -> _Search:
    if sparse.issparse(X):
        centre, rows = None, sparse.csr_array(X, dtype=np.float64)
    else:
        # Products lose the digits that rows share. The median ignores far outliers.
        centre = np.median(X[:: max(1, len(X) // 255)].astype(np.float64), axis=0)
        rows = X - centre
    half_norms = squared_norms(rows) / 2
    tiles = [(tile, rows[tile].T) for tile in row_slices(X.shape[0], _PRODUCT_ROWS)]

    def search(queries: Matrix) -> tuple[Floats, Ints]:
        if centre is None:
            queries = sparse.csr_array(queries, dtype=np.float64)
        else:
            queries = dense(queries) - centre
        costs = np.full((queries.shape[0], k), np.inf)
        indices = np.zeros(costs.shape, dtype=np.intp)
        for tile, columns in tiles:
            products = np.ascontiguousarray(dense(queries @ columns))
            _keep_nearest(products, half_norms[tile], tile.start, costs, indices)
        # Differences, unlike products, give a copy of the query a distance of exactly 0.
        distances = np.column_stack([squared_norms(rows[found] - queries) for found in indices.T])
        order = np.argsort(distances, axis=1, kind="stable")
        return np.sqrt(np.take_along_axis(distances, order, 1)), np.take_along_axis(
            indices, order, 1
        )

    return search


@jit
def _keep_nearest(
    products: Floats, half_norms: Floats, first: int, costs: Floats, indices: Ints
) -> None:
    """Merge a tile into each query's sorted list of its lowest costs so far."""
    last = costs.shape[1] - 1
    for query in range(products.shape[0]):
        worst = costs[query, last]
        for row in range(products.shape[1]):
            cost = half_norms[row] - products[query, row]
            if cost < worst:
                place = last
                while place > 0 and costs[query, place - 1] > cost:
                    costs[query, place] = costs[query, place - 1]
                    indices[query, place] = indices[query, place - 1]
                    place -= 1
                costs[query, place] = cost
                indices[query, place] = first + row
                worst = costs[query, last]
