"""From any metric to Euclidean coordinates, on which every method works unchanged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias, cast

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.special import boxcox
from sklearn.preprocessing import normalize

from kernelclust._numerics.dissimilarity import Metric, check_distances
from kernelclust._numerics.predictors import Predictor
from kernelclust._utils.arrays import Floats, Ints, Matrix, dense, with_int32_indices
from kernelclust._utils.parameters import parameter
from kernelclust._utils.sampling import generator, some_rows
from kernelclust._utils.threads import row_slices, serial_blas

MetricLike: TypeAlias = str | Callable[..., float]

OF_ROWS = ("auto", "euclidean")
OF_PAIRS = ("precomputed", "similarity")
METRICS = (*OF_ROWS, "cosine", "correlation", "manhattan", "jaccard", *OF_PAIRS)
_LANDMARKS = 1000
_FEW_LANDMARKS = 200  # where each is dear, as for a Python function
_MOST_NEGATIVE = 0.25  # eigenvalue, as a share of the largest
_MOST_DIMENSIONS = 100
_MOST_EDGES = 30  # of a node, but for ties
_BLUR = 1.5  # edges
_MOST_PAIRED_ROWS = 5000
_BLOCK_ROWS = 4096
_LEAST_SUSPECT_ROWS = 8  # fewer rows of 0 and 1 can be symmetric by chance
_ROUNDING = 1e-5


@dataclass(frozen=True, eq=False)
class UnitRows:
    """Between rows of unit length, `|x - y|^2 = 2 (1 - cosine)`; if centred, `2 (1 - r)`."""

    centred: bool
    holds_rows = False

    def __call__(self, X: Matrix) -> Matrix:
        if self.centred:
            X = dense(X)
            X = X - X.mean(axis=1, keepdims=True)
        return normalize(X)


@dataclass(frozen=True)
class Decay:
    """How a similarity s falls with distance: `d^2 = (-boxcox(s / top, exponent))^power`.

    Exponent 1 is a kernel's own feature space. With 0 the two powers undo the Gaussian and the
    Laplacian kernel, and with -1 they undo `1 / (1 + d^2)` and `1 / (1 + d)`.
    """

    exponent: int
    power: int
    top: float
    floor: float  # stands in for a similarity that was rounded to 0

    def squared_distances(self, similarities: Floats) -> Floats:
        if self.exponent == 1:
            return -2 * similarities  # but for a term of each row alone, which centring removes
        shares = np.maximum(similarities, self.floor) / self.top
        return np.asarray((-boxcox(shares, self.exponent)) ** self.power)


@dataclass(frozen=True, eq=False)
class ClassicalScaling:
    """A row's place from its distances or similarities to landmarks (de Silva and Tenenbaum, 2004).

    Without a metric, a row holds those to all training rows, and `landmarks` are their numbers.
    """

    metric: Metric | None
    landmarks: Matrix
    decay: Decay | None  # None for distances
    means: Floats
    axes: Floats

    @property
    def holds_rows(self) -> bool:
        return self.metric is not None

    def __call__(self, X: Matrix) -> Floats:
        return np.concatenate([self._placed(X[at]) for at in row_slices(X.shape[0], _BLOCK_ROWS)])

    def _placed(self, X: Matrix) -> Floats:
        values = self.metric(X, self.landmarks) if self.metric else X[:, self.landmarks]
        return np.asarray((_products(values, self.decay) - self.means) @ self.axes)


@dataclass(frozen=True, eq=False)
class GraphLayout:
    """A node lies at the mean of its neighbours' `positions`, weighted by its affinities."""

    positions: Floats
    holds_rows = False

    def __call__(self, X: Matrix) -> Floats:
        return np.asarray(normalize(_strongest_edges(X), norm="l1") @ self.positions)


Coordinates: TypeAlias = UnitRows | ClassicalScaling | GraphLayout


@dataclass(frozen=True)
class InCoordinates:
    """A predictor that was fitted on coordinates."""

    coordinates: Coordinates
    rule: Predictor

    @property
    def holds_rows(self) -> bool:
        return self.coordinates.holds_rows or self.rule.holds_rows

    def labels(self, X: Matrix) -> Ints:
        return self.rule.labels(self.coordinates(X))

    def memberships(self, X: Matrix) -> Floats | None:
        return self.rule.memberships(self.coordinates(X))

    def confidence(self, X: Matrix) -> Floats | None:
        has_own = hasattr(self.rule, "confidence")
        return cast(Any, self.rule).confidence(self.coordinates(X)) if has_own else None


@dataclass(frozen=True, eq=False)
class MetricSpace:
    """The user's `X` under a metric, and `rows` whose Euclidean distances stand for it."""

    X: Matrix
    metric: MetricLike
    coordinates: Coordinates | None
    rows: Matrix

    @classmethod
    def of(cls, X: Matrix, metric: MetricLike) -> "MetricSpace":
        check_metric(metric)
        if metric == "auto":
            check_not_pairs(X)
        if metric in OF_ROWS:
            return cls(X, metric, None, X)
        with serial_blas():
            coordinates = _fit_coordinates(X, metric)
            return cls(X, metric, coordinates, coordinates(X))

    @property
    def is_graph(self) -> bool:
        return isinstance(self.coordinates, GraphLayout)

    @cached_property
    def distances(self) -> Floats | None:
        """Between all rows, where the coordinates only approximate them and they fit in memory."""
        if self.metric == "precomputed":
            return dense(self.X)
        metric = self.coordinates.metric if isinstance(self.coordinates, ClassicalScaling) else None
        if metric is None or self.X.shape[0] > _MOST_PAIRED_ROWS:
            return None
        distances = metric(self.X, self.X)
        np.fill_diagonal(distances, 0)
        return distances

    @cached_property
    def tested_rows(self) -> Matrix:
        """The rows in which to look for evidence of clusters, without artefacts of the map."""
        if self.metric == "jaccard":  # the test knows yes/no items, but not once they are rotated
            return (self.X != 0).astype(np.float64)
        if not self.is_graph:
            return self.rows
        # Nodes that share their paths clump. A graph tells no position finer than an edge.
        edges = _strongest_edges(self.X).tocoo()
        heads, tails = some_rows(np.column_stack(edges.coords), _BLOCK_ROWS).T
        blur = _BLUR * (self.rows[heads] - self.rows[tails]).std(axis=0)
        return self.rows + blur * generator(0).standard_normal(self.rows.shape)

    def subset(self, rows: Ints) -> "MetricSpace":
        if len(rows) == self.X.shape[0]:
            return self
        X = self.X[np.ix_(rows, rows)] if self.metric in OF_PAIRS else self.X[rows]
        return replace(self, X=X, rows=X if self.coordinates is None else self.rows[rows])

    def predictor(self, rule: Predictor) -> Predictor:
        """A predictor for `rows` as one for `X`."""
        return rule if self.coordinates is None else InCoordinates(self.coordinates, rule)


def check_metric(metric: object) -> None:
    if not (callable(metric) or (isinstance(metric, str) and metric in METRICS)):
        raise ValueError(
            f"{parameter('metric')} must be one of {', '.join(map(repr, METRICS))}, or in Python "
            f"a function of two rows; got {metric!r:.80}."
        )


def check_not_pairs(X: Matrix) -> None:
    """Refuse as rows what must be a matrix of rows against rows. A diagonal one may be either."""
    n_rows = X.shape[0]
    if X.shape[1] != n_rows or n_rows < _LEAST_SUSPECT_ROWS or not _is_symmetric(X):
        return
    if (X != 0).sum() > np.count_nonzero(X.diagonal()) and X.max() > X.min():
        raise ValueError(
            f"This {n_rows:,} x {n_rows:,} matrix is symmetric, so it seems to compare rows with "
            f"rows. Give {parameter('metric', 'precomputed')} if it holds distances, "
            f"{parameter('metric', 'similarity')} if it holds a kernel or a graph's affinities, "
            f"or {parameter('metric', 'euclidean')} if it is a table of features."
        )


def _is_symmetric(X: Matrix) -> bool:
    if not sparse.issparse(X):
        some = some_rows(np.arange(len(X)), _LANDMARKS)
        X = X[np.ix_(some, some)]
    return bool(abs(X - X.T).max() <= _ROUNDING * abs(X).max())


def _fit_coordinates(X: Matrix, metric: MetricLike) -> Coordinates:
    if metric in ("cosine", "correlation"):
        return UnitRows(metric == "correlation")
    if metric not in OF_PAIRS:
        landmarks = some_rows(X, _FEW_LANDMARKS if callable(metric) else _LANDMARKS).copy()
        measure = Metric(metric)
        return _scaling(measure(landmarks, landmarks), None, landmarks, measure)

    numbers = some_rows(np.arange(X.shape[0]), _LANDMARKS)
    if metric == "precomputed":
        if sparse.issparse(X):
            raise ValueError(
                "A sparse matrix lacks most distances. Give them all, or give a graph's "
                f"affinities with {parameter('metric', 'similarity')}."
            )
        check_distances(X)
        return _scaling(X[np.ix_(numbers, numbers)], None, numbers)

    if X.shape[0] != X.shape[1]:
        raise ValueError(
            f"Similarities must be square, but this matrix is {X.shape[0]} x {X.shape[1]}. For a "
            "table of features, name a metric such as 'cosine'."
        )
    block = dense(X[np.ix_(numbers, numbers)])
    is_sparse, no_diagonal = np.mean(block == 0) > 0.5, not X.diagonal().any()
    if no_diagonal and np.mean(block == 0) < 2 / len(block) and _is_dissimilarity(block):
        raise ValueError(
            "These values rise as rows grow less alike. If they are distances, give "
            f"{parameter('metric', 'precomputed')}."
        )
    if X.min() >= 0 and (is_sparse or no_diagonal):
        return _graph_layout(X)
    if not _is_symmetric(block):
        raise ValueError("A kernel must be symmetric, but this matrix is not.")
    return _scaling(block, _flattest_decay(block), numbers)


def _flattest_decay(kernel: Floats) -> Decay:
    """The reading of a kernel that needs the fewest dimensions, of those that are near Euclidean.

    A radial kernel rolls flat data up in its feature space, where the tails of one group pile up
    as if they were another.
    """
    top = float(kernel.max())
    floor = max(float(kernel.min(where=kernel > 0, initial=top)), 1e-300 * top)
    forms = [(1, 1)]
    if kernel.min() >= 0 and np.ptp(kernel.diagonal()) <= _ROUNDING * top:
        forms += [(0, 1), (0, 2)] + [(-1, 1), (-1, 2)] * (floor > _ROUNDING * top)
    some = some_rows(np.arange(len(kernel)), _FEW_LANDMARKS)

    def dimensions(decay: Decay) -> float:
        values = linalg.eigvalsh(_centred(_products(kernel[np.ix_(some, some)], decay)))
        is_euclidean = -values[0] < _MOST_NEGATIVE * values[-1]
        return float(np.sqrt(abs(values) / values[-1]).sum()) if is_euclidean else np.inf

    return min((Decay(*form, top, floor) for form in forms), key=dimensions)


def _products(values: Matrix, decay: Decay | None) -> Floats:
    """`-d^2 / 2`, which once centred are inner products."""
    values = dense(values).astype(np.float64)
    return -(decay.squared_distances(values) if decay else values**2) / 2


def _centred(products: Floats) -> Floats:
    products = products - products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    return np.asarray((products + products.T) / 2)


def _is_dissimilarity(block: Floats) -> bool:
    """Centred distances have negative eigenvalues where centred affinities have positive ones."""
    values = linalg.eigvalsh(_centred(block.astype(np.float64)))
    return bool(values[-1] < -values[0] / 2)


def _scaling(
    block: Floats, decay: Decay | None, landmarks: Matrix, metric: Metric | None = None
) -> ClassicalScaling:
    products = _products(block, decay)
    values, vectors = linalg.eigh(_centred(products), driver="evd")
    largest = max(values[-1], np.finfo(float).tiny)
    # Positive eigenvalues of the size of the negative ones are error too (Sibson, 1979).
    error = max(-values[0], largest * 100 * np.finfo(block.dtype).eps)
    kept = np.flatnonzero(values > min(error, largest / 10))[::-1][:_MOST_DIMENSIONS]
    axes = vectors[:, kept] / np.sqrt(values[kept]) if len(kept) else np.zeros((len(block), 1))
    means = products.mean(axis=0)
    return ClassicalScaling(metric, landmarks, decay, means, axes - axes.mean(axis=0))


def _strongest_edges(affinity: Matrix) -> Matrix:
    blocks = []
    for rows in row_slices(affinity.shape[0], _BLOCK_ROWS):
        edges = sparse.csr_array(affinity[rows], dtype=np.float64, copy=True)
        for node in np.flatnonzero(np.diff(edges.indptr) > _MOST_EDGES):
            weights = edges.data[edges.indptr[node] : edges.indptr[node + 1]]
            weights[weights < np.partition(weights, -_MOST_EDGES)[-_MOST_EDGES]] = 0
        edges.eliminate_zeros()
        blocks.append(edges)
    return sparse.vstack(blocks, format="csr")


def _graph_layout(affinity: Matrix) -> GraphLayout:
    """Classical scaling of the shortest paths (Isomap). A weak edge is long, as in a Gaussian."""
    lengths = with_int32_indices(_strongest_edges(affinity))
    if lengths.nnz <= np.count_nonzero(lengths.diagonal()):
        raise ValueError("No two rows have any similarity, so there is nothing to cluster by.")
    lengths.data = np.sqrt(1 + np.log(lengths.data.max()) - np.log(lengths.data))
    components = connected_components(lengths, directed=False)[1]
    _, firsts, sizes = np.unique(components, return_index=True, return_counts=True)
    largest = firsts[np.argsort(-sizes, kind="stable")[:_MOST_DIMENSIONS]]
    numbers = np.union1d(some_rows(np.arange(len(components)), _FEW_LANDMARKS), largest)
    paths = dijkstra(lengths, directed=False, indices=numbers).T
    paths[np.isinf(paths)] = 2 * paths.max(where=np.isfinite(paths), initial=1)
    return GraphLayout(_scaling(paths[numbers], None, np.arange(len(numbers)))(paths))
