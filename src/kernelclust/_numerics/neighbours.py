"""Nearest neighbours."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from kernelclust._numerics.distances import squared_norms
from kernelclust._numerics.embeddings import InputSpace
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, with_int32_indices
from kernelclust._utils.jit import jit
from kernelclust._utils.sampling import some_rows
from kernelclust._utils.threads import parallel_map, row_slices

_Search: TypeAlias = Callable[[Matrix], tuple[Floats, Ints]]

_TREE_COLUMNS = 7  # past this a k-d tree visits most leaves, and matrix products are faster
_TREE_QUERIES = 4096
_PRODUCT_QUERIES = 256
_PRODUCT_ROWS = 2048  # so that a tile of products stays in the cache
_LANES = 128
_MOST_INSERTED = 500  # neighbours; keeping more in order costs more than sorting all rows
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
    if not queries.shape[0]:
        return _none_found(0, k)
    small = not sparse.issparse(X) and X.shape[0] * queries.shape[0] <= _SMALL_SEARCH
    if metric != "euclidean":
        measure = partial(pairwise_distances, Y=with_int32_indices(X), metric=metric, **params)
        search, size = _sorting_search(measure, k), _PRODUCT_QUERIES
    elif k > _MOST_INSERTED and not sparse.issparse(X):
        search, size = _sorting_search(lambda rows: cdist(dense(rows), X), k), _PRODUCT_QUERIES
    elif X.shape[1] <= _TREE_COLUMNS or (small and X.shape[1] <= 8 * _TREE_COLUMNS):
        search, size = _tree_search(X, k), _TREE_QUERIES
    elif sparse.issparse(X):
        search, size = _sparse_search(X, k), _PRODUCT_QUERIES
    else:
        search, size = _product_search(X, queries, k), _PRODUCT_QUERIES
    distances, indices = _none_found(queries.shape[0], k)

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


def _sorting_search(measure: Callable[[Matrix], Floats], k: int) -> _Search:
    def search(queries: Matrix) -> tuple[Floats, Ints]:
        distances = measure(with_int32_indices(queries))
        indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
        return np.take_along_axis(distances, indices, 1), indices

    return search


def _sparse_search(X: Matrix, k: int) -> _Search:
    rows = sparse.csr_array(X, dtype=np.float64)
    norms, no_columns = squared_norms(rows), np.empty((X.shape[0], 0))
    tiles = [(tile, -2 * rows[tile].T) for tile in row_slices(X.shape[0], _PRODUCT_ROWS)]

    def search(queries: Matrix) -> tuple[Floats, Ints]:
        queries = sparse.csr_array(queries, dtype=np.float64)
        squares, indices = _none_found(queries.shape[0], k)
        unused = np.zeros(len(squares))
        for tile, columns in tiles:
            costs = np.add(dense(queries @ columns), norms[tile], order="C")
            _keep_nearest(costs, tile.start, no_columns, no_columns, unused, 0.0, squares, indices)
        # Differences, unlike products, give a copy of the query a distance of exactly 0.
        squares = np.column_stack([squared_norms(rows[found] - queries) for found in indices.T])
        order = np.argsort(squares, axis=1, kind="stable")
        return np.sqrt(np.take_along_axis(squares, order, 1)), np.take_along_axis(indices, order, 1)

    return search


def _product_search(X: Floats, all_queries: Matrix, k: int) -> _Search:
    """Products give a lower bound on each distance. Only the few pairs that pass are measured."""
    rows = np.ascontiguousarray(X, np.float64)
    # Products lose the digits that rows share. The median ignores far outliers.
    probe = some_rows(rows, 127)
    centre = np.median(probe, axis=0)
    reach = max(max(float(each.max()), -float(each.min())) for each in (rows, all_queries))
    dtype = "float64"
    if reach < 1e15:
        dtype = InputSpace.around((probe - centre).astype(np.float32), allow_float32=True).dtype
    error = (rows.shape[1] + 8) * float(np.finfo(dtype).eps)  # as a share of |row|^2 + |query|^2

    def extended(points: Floats, factor: float, norm_column: int) -> Floats:
        """So that the product of a query and a row is |q|^2 + |r|^2 - 2 q.r, less the error."""
        points, result = points - centre, np.ones((len(points), len(centre) + 2), dtype)
        result[:, :-2], result[:, norm_column] = (
            factor * points,
            (1 - error) * squared_norms(points),
        )
        return result

    tiles = [(tile, extended(rows[tile], 1, -1).T) for tile in row_slices(len(X), _PRODUCT_ROWS)]

    def search(queries: Matrix) -> tuple[Floats, Ints]:
        queries = np.ascontiguousarray(dense(queries), np.float64)
        squares, indices = _none_found(len(queries), k)
        factors = extended(queries, -2, -2)
        norms = squared_norms(queries - centre)
        for tile, columns in tiles:
            _keep_nearest(
                factors @ columns, tile.start, queries, rows, norms, error, squares, indices
            )
        return np.sqrt(squares), indices

    return search


def _none_found(n_queries: int, k: int) -> tuple[Floats, Ints]:
    return np.full((n_queries, k), np.inf), np.zeros((n_queries, k), np.intp)


@jit
def _keep_nearest(
    bounds: Floats,
    first: int,
    queries: Floats,
    rows: Floats,
    norms: Floats,
    error: float,
    squares: Floats,
    indices: Ints,
) -> None:
    """Merge a tile of lower `bounds` into each query's sorted list of least squared distances.

    The rows are dealt into lanes. The least bound of each lane takes no branch to find, and rules
    out most lanes. Where `rows` has no columns, the bounds stand for the distances.
    """
    k, n_rows = squares.shape[1], bounds.shape[1]
    n_lanes = min(max(_LANES, 4 * k), n_rows)
    least = np.empty(n_lanes, bounds.dtype)
    for query in range(len(bounds)):
        cells, found, places = bounds[query], squares[query], indices[query]
        for lane in range(n_lanes):
            least[lane] = cells[lane]
        for start in range(n_lanes, n_rows, n_lanes):
            part = cells[start:]
            for lane in range(min(n_lanes, len(part))):
                least[lane] = part[lane] if part[lane] < least[lane] else least[lane]
        limit = found[-1]
        if _count_within(least, limit) > 2 * k:
            # A bound is at most 2 error (|q|^2 + |r|^2) too low, and |r|^2 <= 2 |q|^2 + 2 d^2.
            limit = min(limit, (_about_kth(least, k) + 6 * error * norms[query]) / (1 - 4 * error))
        for lane in range(n_lanes):
            if least[lane] > limit:
                continue
            for row in range(lane, n_rows, n_lanes):
                if cells[row] > limit:
                    continue
                square = 0.0 if rows.shape[1] else cells[row]
                for column in range(rows.shape[1]):
                    square += (rows[first + row, column] - queries[query, column]) ** 2
                _insert(found, places, square, first + row)
                limit = min(limit, found[-1])


@jit
def _count_within(values: Floats, limit: float) -> int:
    count = 0
    for place in range(len(values)):
        count += values[place] <= limit
    return count


@jit
def _about_kth(values: Floats, k: int) -> float:
    """A number that at least `k` of the values do not pass, and few more, by bisection."""
    low = high = float(values[0])
    for value in values:
        low, high = min(low, value), max(high, value)
    for _ in range(20):
        middle = (low + high) / 2
        count = _count_within(values, middle)
        low, high = (middle, high) if count < k else (low, middle)
        if k <= count <= k + k // 4:
            break
    return high


@jit
def _insert(squares: Floats, indices: Ints, square: float, index: int) -> None:
    """Of rows that are equally far, the earlier comes first."""
    place = len(squares)
    while place and (
        square < squares[place - 1] or (square == squares[place - 1] and index < indices[place - 1])
    ):
        place -= 1
        if place + 1 < len(squares):
            squares[place + 1], indices[place + 1] = squares[place], indices[place]
    if place < len(squares):
        squares[place], indices[place] = square, index
