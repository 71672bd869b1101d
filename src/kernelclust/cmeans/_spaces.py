"""Spaces: the data made ready for the loop, in input space or in a kernel's feature space."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kernelclust._numerics.coreset import Sample, coreset, draw_sample, merge_duplicates
from kernelclust._numerics.embeddings import (
    InputSpace,
    KernelColumns,
    PrecomputedColumns,
    kernel_dtype,
)
from kernelclust._numerics.graph_kernel import graph_rows
from kernelclust._numerics.kernels import Kernel
from kernelclust._numerics.lowrank import LowRank, approximate
from kernelclust._numerics.objects import are_objects
from kernelclust._numerics.row_sources import embed
from kernelclust._numerics.rows import STORE_BYTES, Embedding, Reducible, Rows
from kernelclust._utils.arrays import Floats, Ints, Matrix
from kernelclust.cmeans._centres import Assigned
from kernelclust.cmeans._geometry import Euclidean, FeatureSpace, Geometry
from kernelclust.cmeans._graph_starts import GraphStarts
from kernelclust.cmeans._noise import without_outliers
from kernelclust.cmeans._rules import Rule

SAMPLE_ROWS = 3000  # also the most rows for which rank="auto" is exact
EXACT_ROWS = 100_000
GRAPH_ROWS = 20_000
_SMALL_ROWS = 500  # up to here float32 would save no time
_KERNEL_BYTES = 2**31  # an exact kernel matrix past this size is recomputed in tiles
_MOST_DIRECTIONS_NEEDED = 256  # more clusters than this share directions, and still lie apart


def capacity(n_clusters: int) -> int:
    """The number of clusters that a space is built for: rounded up, so that many k share it."""
    return max(10, int(np.ceil(10 * 1.5 ** np.ceil(np.log(n_clusters / 10) / np.log(1.5)))))


def sample_size(n_clusters: int) -> int:
    return max(SAMPLE_ROWS, 20 * capacity(n_clusters))


@dataclass(frozen=True)
class Space:
    """Restarts run on `small`, the geometry of the sample. The winner is polished on `large`.

    They are one object where the sample is all rows, or all that a narrow or graph kernel solves.
    """

    sample: Sample
    small: Geometry
    large: Geometry
    rows: Reducible  # all rows, embedded as the fitted model will embed them
    embedding: Embedding
    rank: int | None = None
    trace_left_out: float = 0.0
    affinity: Matrix | None = None  # of the graph kernel
    sigma: float | None = None
    # For a number of clusters. None where clusters are convex, so that k-means++ finds them.
    graph_starts: Callable[[int], GraphStarts | None] | None = None

    @property
    def is_radial(self) -> bool:
        """Whether this is the feature space of a kernel that falls with distance."""
        columns = (
            self.embedding.landmarks if isinstance(self.embedding, LowRank) else self.embedding
        )
        return isinstance(columns, KernelColumns) and columns.kernel.is_radial

    @property
    def in_memory(self) -> Geometry:
        """Rows in memory that share the coordinates of `large`."""
        return self.large if isinstance(self.large, FeatureSpace) else self.small

    def objective(self, rule: Rule, centres: Floats, assigned: Assigned) -> Floats:
        """Of `large`. Labelling `rows` gave it already, if they are the same."""
        return assigned.cost if self.rows is self.large.source else self.large.cost(centres, rule)

    def lift(self, centres: Floats) -> Floats:
        """Centres of `small` as centres of `large`."""
        if self.in_memory is self.small:
            return centres
        weights = np.zeros((*centres.shape[:2], len(self.large.rows)))
        weights[..., self.sample.indices] = self.small.vectors(centres)
        return self.large.means(weights)


def input_space(X: Matrix, weights: Floats | None, sample: Sample, geometry: Geometry) -> Space:
    sampled = len(sample) < X.shape[0]
    embedding = InputSpace.around(sample.X, sampled and geometry.allows_float32(sample.X))
    small = geometry.on(Rows(sample.X, embedding, sample.weights).stored(np.inf))
    is_mapped = isinstance(X, np.memmap) or isinstance(getattr(X, "base", None), np.memmap)
    budget = 1 if is_mapped else STORE_BYTES  # a memory map is moved anew on each pass, not copied
    large = geometry.on(embed(X, embedding, weights, budget)) if sampled else small
    return Space(sample, small, large, large.source, embedding, rank=X.shape[1])


def is_exact(rank: int | str | None, n_rows: int) -> bool:
    return rank is None or (rank == "auto" and n_rows <= SAMPLE_ROWS)


def feature_space(
    X: Matrix,
    weights: Floats | None,
    sample: Sample,
    kernel: Kernel,
    rank: int | str | None,
    n_clusters: int,
) -> Space:
    """Exact for `rank=None` and for small data; otherwise low rank, unless the kernel is narrow."""
    sampled = len(sample) < X.shape[0]
    if kernel.name == "linear" and not isinstance(rank, int):
        return input_space(X, weights, sample, Euclidean())
    single = sampled or (X.dtype == np.float32 and len(sample) > _SMALL_ROWS)
    dtype = kernel_dtype(kernel, sample.X) if single else "float64"
    if is_exact(rank, X.shape[0]):
        small = exact_geometry(kernel, sample.X, sample.weights, dtype)
        large = exact_geometry(kernel, X.copy(), weights, dtype) if sampled else small
        return Space(sample, small, large, large.rows, large.rows.embedding, rank=X.shape[0])

    wanted = rank if isinstance(rank, int) else None
    n_needed = min(capacity(n_clusters), _MOST_DIRECTIONS_NEEDED)
    fit = approximate(kernel, sample.X, sample.weights, wanted, n_needed, dtype)
    # Objects are costly to compare, and each would have to meet the whole sample.
    if wanted or not fit.is_narrow or are_objects(X):
        space = mapped_space(X, weights, sample, fit.embedding)
        return replace(space, trace_left_out=fit.trace_left_out)
    # No few directions hold a narrow kernel: solve the sample exactly and assign the rest.
    small = exact_geometry(kernel, sample.X, sample.weights, dtype)
    columns = small.rows.embedding
    rows = embed(X, columns, weights, 0)
    return Space(sample, small, small, rows, columns, len(sample), fit.trace_left_out)


def mapped_space(X: Matrix, weights: Floats | None, sample: Sample, embedding: Embedding) -> Space:
    """A feature space of a few coordinates, which are computed for each row."""
    features, budget = embedding(sample.X[:1])[0], STORE_BYTES // 2
    small = Euclidean().on(Rows(sample.X, embedding, sample.weights).stored(np.inf))
    if len(sample) == X.shape[0]:
        large, rows = small, small.source
    elif X.shape[0] * features.nbytes <= budget:
        rows = embed(X, embedding, weights)
        large = Euclidean().on(rows)
    else:
        # Features cost far more than a pass over them, so polish on as many as can be kept.
        row_bytes = features.nbytes + sample.X.size // len(sample) * sample.X.dtype.itemsize
        indices, kept_weights = coreset(X, weights, budget // row_bytes)
        large = Euclidean().on(embed(X[indices], embedding, kept_weights))
        rows = embed(X, embedding, weights, 0)
    return Space(sample, small, large, rows, embedding, features.size)


def exact_geometry(kernel: Kernel, X: Matrix, weights: Floats | None, dtype: str) -> FeatureSpace:
    embedding = KernelColumns(kernel, X, dtype)
    return FeatureSpace().on(
        Rows(X, embedding, weights, norms=kernel.diagonal(X)).stored(_KERNEL_BYTES)
    )


def precomputed_space(
    K: Matrix, weights: Floats | None, n_clusters: int, has_outliers: bool
) -> Space:
    """Rows of no weight stay in, as columns that the rows to be predicted will have."""
    diagonal = np.array(K.diagonal(), dtype=np.float64)
    constant = float(diagonal[0]) if np.ptp(diagonal) <= 1e-7 * abs(diagonal[0]) else None
    weights = np.ones(len(diagonal)) if weights is None else weights
    kept = np.flatnonzero(weights)

    def geometry(indices: Ints) -> FeatureSpace:
        embedding = PrecomputedColumns(indices, constant)
        gram = K if len(indices) == len(diagonal) else K[np.ix_(indices, indices)]
        return FeatureSpace().on(
            Rows(gram, embedding, weights[indices], 0, gram, diagonal[indices])
        )

    large = geometry(kept)
    places = Sample(None, weights[kept], kept).pilot(sample_size(n_clusters))
    small = large if len(places) == len(kept) else geometry(kept[places])
    sample = Sample(None, small.weights, places)
    if has_outliers:
        sample = without_outliers(sample, small.from_rows, n_clusters)
        small = small if len(sample) == len(places) else geometry(kept[sample.indices])
    embedding = large.rows.embedding
    rows = Rows(K, embedding, norms=diagonal)
    starts = partial(GraphStarts.of_geometry, small, sample)
    return Space(sample, small, large, rows, embedding, len(kept), graph_starts=starts)


def graph_space(X: Matrix, weights: Floats | None, n_neighbours: int, exact: bool) -> Space:
    sample = draw_sample(X, weights, X.shape[0] if exact else GRAPH_ROWS)
    # Copies of a row must be one node, or a new copy could not say whose entries it has.
    first, totals = merge_duplicates(sample.X, sample.weights)
    sample = Sample(sample.X[first], totals, sample.indices[first])
    nodes, affinity = graph_rows(sample.X, sample.weights, n_neighbours)
    geometry = FeatureSpace().on(nodes)
    rows = nodes if len(sample) == X.shape[0] else embed(X, nodes.embedding, weights, 0)
    return Space(sample, geometry, geometry, rows, nodes.embedding, len(sample), 0.0, affinity)
